<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:media="http://search.yahoo.com/mrss/">
  <channel>
    <title>News of monocytes</title>
    <link>https://example.org/</link>
    <description>All about monocytes</description>
    <item>
      <title>A study of IL-2</title>
      <guid isPermaLink="false">story-1</guid>
      <pubDate>Fri, 31 Jan 2025 09:30:00 GMT</pubDate>
      <description>&lt;p&gt;&lt;a href="/monocytes"&gt;STAT3&lt;/a&gt; binds.&lt;/p&gt;</description>
      <content:encoded><![CDATA[<p>IL-4 binds.</p><aside>More on monocytes</aside>]]></content:encoded>
      <media:title>A picture of monocytes</media:title>
    </item>
    <item>
      <title>STAT3 binds.</title>
      <link>https://example.org/?story=2&amp;page=1</link>
    </item>
  </channel>
</rss>
