<?xml version="1.0" encoding="utf-8"?>
<!-- Invented articles, in the form of PubMed's update files. -->
<PubmedArticleSet>
  <PubmedArticle>
    <MedlineCitation Status="MEDLINE" Owner="NLM">
      <PMID Version="1">90000012</PMID>
      <Article PubModel="Print">
        <ArticleTitle>Screening for breast cancer.</ArticleTitle>
        <Abstract><AbstractText>Earlier scans found smaller lesions in carriers of a <i>BRCA1</i> mutation.</AbstractText></Abstract>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <DeleteCitation>
    <PMID Version="1">90000013</PMID>
  </DeleteCitation>
</PubmedArticleSet>
