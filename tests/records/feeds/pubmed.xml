<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle, 1st January 2025//EN" "https://dtd.nlm.nih.gov/ncbi/pubmed/out/pubmed_250101.dtd">
<PubmedArticleSet>
  <PubmedArticle>
    <MedlineCitation Status="MEDLINE" Owner="NLM">
      <PMID Version="1">101</PMID>
      <Article PubModel="Print">
        <Journal><JournalIssue CitedMedium="Print"><PubDate><Year>2024</Year></PubDate></JournalIssue><Title>Annals of monocytes</Title></Journal>
        <ArticleTitle>A study of <i>IL</i>-2 at 37 &#xb0;C.</ArticleTitle>
        <Abstract>
          <AbstractText Label="AIM" NlmCategory="OBJECTIVE">Café &amp; tea. STAT3 binds.</AbstractText>
          <AbstractText Label="RESULTS" NlmCategory="RESULTS">IL-4 binds.</AbstractText>
          <CopyrightInformation>The monocytes press.</CopyrightInformation>
        </Abstract>
        <Language>eng</Language>
      </Article>
      <CommentsCorrectionsList><CommentsCorrections RefType="CommentIn"><RefSource>monocytes</RefSource><PMID Version="1">999</PMID></CommentsCorrections></CommentsCorrectionsList>
    </MedlineCitation>
    <PubmedData><ReferenceList><Reference><Citation>On monocytes.</Citation></Reference></ReferenceList></PubmedData>
  </PubmedArticle>
  <PubmedArticle>
    <MedlineCitation Status="Publisher" Owner="NLM">
      <PMID Version="1">102</PMID>
      <Article PubModel="Print"><ArticleTitle>STAT3 binds.</ArticleTitle></Article>
    </MedlineCitation>
  </PubmedArticle>
  <PubmedBookArticle>
    <BookDocument>
      <PMID Version="1">103</PMID>
      <Book><BookTitle book="notes">Notes</BookTitle></Book>
      <ArticleTitle book="notes" part="one">IL-4 binds.</ArticleTitle>
    </BookDocument>
  </PubmedBookArticle>
  <DeleteCitation>
    <PMID Version="1">102</PMID>
    <PMID Version="1">7</PMID>
  </DeleteCitation>
</PubmedArticleSet>
