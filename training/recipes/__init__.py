"""The training data and the measurements of the `news` and `pubmed` models. See docs/feeds.md."""
