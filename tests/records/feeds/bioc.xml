<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE collection SYSTEM "BioC.dtd">
<collection>
  <source>Invented</source><date>20250131</date><key>sample.key</key>
  <document>
    <id>d1</id>
    <passage><infon key="section_type">TITLE</infon><infon key="type">front</infon><offset>0</offset><text>A study of IL-2</text>
      <annotation id="1"><infon key="type">Cell</infon><location offset="0" length="9"/><text>monocytes</text></annotation>
    </passage>
    <passage><infon key="section_type">REF</infon><infon key="type">ref</infon><offset>16</offset><text>On monocytes.</text></passage>
  </document>
  <document>
    <id>d2</id>
    <passage><offset>0</offset><sentence><offset>0</offset><text>STAT3 binds.</text></sentence><sentence><offset>13</offset><text>IL-4 binds.</text></sentence></passage>
  </document>
</collection>
