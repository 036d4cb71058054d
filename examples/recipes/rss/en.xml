<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0">
  <channel>
    <title>Invented news</title>
    <language>en</language>
    <item>
      <guid isPermaLink="false">en-1</guid>
      <pubDate>Thu, 06 Mar 2025 09:05:00 GMT</pubDate>
      <title>Rates stay where they are</title>
      <description>&lt;p&gt;The European Central Bank left its rate unchanged on Thursday.&lt;/p&gt;</description>
    </item>
    <item>
      <guid isPermaLink="false">en-2</guid>
      <pubDate>Thu, 06 Mar 2025 09:40:00 GMT</pubDate>
      <title>A better year for cars</title>
      <description>&lt;p&gt;Shares in Volkswagen rose after the company raised its forecast.&lt;/p&gt;</description>
    </item>
    <item>
      <guid isPermaLink="false">en-3</guid>
      <pubDate>Thu, 06 Mar 2025 10:15:00 GMT</pubDate>
      <title>Measles cases double</title>
      <description>&lt;p&gt;The World Health Organization called for more vaccination.&lt;/p&gt;</description>
    </item>
  </channel>
</rss>
