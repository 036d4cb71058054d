"""The data and the measurements of the news model."""
