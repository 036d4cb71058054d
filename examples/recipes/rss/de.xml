<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0">
  <channel>
    <title>Erfundene Nachrichten</title>
    <language>de</language>
    <item>
      <guid isPermaLink="false">de-1</guid>
      <pubDate>Thu, 06 Mar 2025 10:10:00 +0100</pubDate>
      <title>Die Zinsen bleiben gleich</title>
      <description>&lt;p&gt;Die Europäische Zentralbank hat ihren Leitzins am Donnerstag nicht geändert.&lt;/p&gt;</description>
    </item>
    <item>
      <guid isPermaLink="false">de-2</guid>
      <pubDate>Thu, 06 Mar 2025 10:45:00 +0100</pubDate>
      <title>Autobauer erwartet mehr Gewinn</title>
      <description>&lt;p&gt;Der Konzern Volkswagen hat seine Prognose erhöht.&lt;/p&gt;</description>
    </item>
  </channel>
</rss>
