"""The data of news-multilingual."""
