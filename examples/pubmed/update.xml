<?xml version="1.0" encoding="utf-8"?>
<!-- An invented article, in the form of PubMed's update files. -->
<PubmedArticleSet>
  <PubmedArticle>
    <MedlineCitation Status="MEDLINE" Owner="NLM">
      <PMID Version="1">90000001</PMID>
      <Article PubModel="Print">
        <ArticleTitle>Melanoma in a child with adenosine deaminase deficiency.</ArticleTitle>
        <Abstract><AbstractText>The biopsy showed the Val600Glu mutation of BRAF.</AbstractText></Abstract>
      </Article>
    </MedlineCitation>
  </PubmedArticle>
</PubmedArticleSet>
