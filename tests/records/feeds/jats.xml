<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE article PUBLIC "-//NLM//DTD JATS (Z39.96) Journal Archiving and Interchange DTD v1.3 20210610//EN" "JATS-archivearticle1-3.dtd">
<article xmlns:xlink="http://www.w3.org/1999/xlink" article-type="research-article">
  <front>
    <journal-meta><journal-title-group><journal-title>Annals of monocytes</journal-title></journal-title-group></journal-meta>
    <article-meta>
      <article-id pub-id-type="pmid">101</article-id>
      <article-id pub-id-type="pmc">PMC55</article-id>
      <title-group><article-title>A study of <italic>IL-2</italic></article-title></title-group>
      <aff id="a1">Institute of monocytes</aff>
      <abstract><p>STAT3 binds.</p></abstract>
    </article-meta>
  </front>
  <body>
    <sec>
      <title>Results</title>
      <p>A study of&nbsp;IL-4<xref ref-type="bibr" rid="r1">1</xref>.</p>
      <ref-list><ref id="r2"><mixed-citation>On monocytes.</mixed-citation></ref></ref-list>
    </sec>
  </body>
  <back><ref-list><ref id="r1"><element-citation><article-title>On monocytes</article-title></element-citation></ref></ref-list></back>
  <floats-group><fig id="f1"><label>Figure 1</label><caption><p>IL-2 binds.</p></caption></fig></floats-group>
</article>
