<?xml version="1.0" encoding="utf-8"?>
<!-- Invented articles, in the form of PubMed's update files. -->
<PubmedArticleSet>
  <PubmedArticle>
    <MedlineCitation Status="MEDLINE" Owner="NLM">
      <PMID Version="1">90000011</PMID>
      <Article PubModel="Print">
        <ArticleTitle>Olaparib in ovarian cancer.</ArticleTitle>
        <Abstract><AbstractText>Tumours with a <i>BRCA1</i> mutation responded longest.</AbstractText></Abstract>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation Status="MEDLINE" Owner="NLM">
      <PMID Version="1">90000012</PMID>
      <Article PubModel="Print">
        <ArticleTitle>Screening for breast cancer.</ArticleTitle>
        <Abstract><AbstractText>Earlier scans found smaller lesions.</AbstractText></Abstract>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation Status="MEDLINE" Owner="NLM">
      <PMID Version="1">90000013</PMID>
      <Article PubModel="Print">
        <ArticleTitle>Metformin in type 2 diabetes (T2D).</ArticleTitle>
        <Abstract><AbstractText>The drug remains the first choice in T2D.</AbstractText></Abstract>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
</PubmedArticleSet>
