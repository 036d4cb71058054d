<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:t="http://purl.org/atompub/tombstones/1.0">
  <title>News of monocytes</title>
  <id>tag:example.org,2025:feed</id>
  <updated>2025-01-31T09:30:00Z</updated>
  <t:deleted-entry ref="tag:example.org,2025:0" when="2025-01-31T09:00:00Z"/>
  <entry>
    <id>tag:example.org,2025:1</id>
    <title>A study of IL-2</title>
    <updated>2025-01-31T09:30:00Z</updated>
    <source><title>Other monocytes</title></source>
    <summary type="html">&lt;b&gt;STAT3&lt;/b&gt; binds.</summary>
    <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>IL-4 binds.</p></div></content>
  </entry>
  <entry>
    <id>tag:example.org,2025:2</id>
    <title>STAT3 binds.</title>
    <updated>2025-01-31T09:31:00Z</updated>
    <content type="image/png">monocytes</content>
  </entry>
</feed>
