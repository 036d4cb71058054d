<?xml version="1.0" encoding="UTF-8"?>
<newsMessage xmlns="http://iptc.org/std/nar/2006-10-01/">
  <header><sent>2025-01-31T09:30:00Z</sent><sender>monocytes</sender></header>
  <itemSet>
    <newsItem guid="urn:newsml:example.org:20250131:1" version="2" standard="NewsML-G2" standardversion="2.34" xml:lang="en">
      <itemMeta><itemClass qcode="ninat:text"/><provider qcode="nprov:example"/><versionCreated>2025-01-31T09:30:00Z</versionCreated><pubStatus qcode="stat:usable"/></itemMeta>
      <contentMeta><slugline>monocytes</slugline><headline>A study of IL-2</headline></contentMeta>
      <contentSet>
        <inlineXML contenttype="application/xhtml+xml">
          <html xmlns="http://www.w3.org/1999/xhtml"><head><title>On monocytes</title></head><body><p>STAT3 binds.</p></body></html>
        </inlineXML>
      </contentSet>
    </newsItem>
    <newsItem guid="urn:newsml:example.org:20250131:2" version="1" standard="NewsML-G2" standardversion="2.34">
      <itemMeta><itemClass qcode="ninat:text"/><provider qcode="nprov:example"/><versionCreated>2025-01-31T09:31:00Z</versionCreated></itemMeta>
      <contentMeta><headline>STAT3 binds.</headline></contentMeta>
      <contentSet><inlineData contenttype="text/plain">IL-4 binds.</inlineData></contentSet>
    </newsItem>
    <newsItem guid="urn:newsml:example.org:20250130:9" version="3" standard="NewsML-G2" standardversion="2.34">
      <itemMeta><itemClass qcode="ninat:text"/><provider qcode="nprov:example"/><versionCreated>2025-01-31T09:32:00Z</versionCreated><pubStatus qcode="stat:canceled"/></itemMeta>
    </newsItem>
  </itemSet>
</newsMessage>
