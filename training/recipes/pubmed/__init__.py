"""The measurements of the pubmed model."""
