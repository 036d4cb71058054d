<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0">
  <channel>
    <title>Noticias inventadas</title>
    <language>es</language>
    <item>
      <guid isPermaLink="false">es-1</guid>
      <pubDate>Thu, 06 Mar 2025 10:20:00 +0100</pubDate>
      <title>Los tipos no cambian</title>
      <description>&lt;p&gt;El Banco Central Europeo mantuvo los tipos este jueves.&lt;/p&gt;</description>
    </item>
    <item>
      <guid isPermaLink="false">es-2</guid>
      <pubDate>Thu, 06 Mar 2025 11:30:00 +0100</pubDate>
      <title>Se duplican los casos de sarampión</title>
      <description>&lt;p&gt;La Organización Mundial de la Salud pidió más vacunas.&lt;/p&gt;</description>
    </item>
  </channel>
</rss>
