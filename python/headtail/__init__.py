"""Nested named entities and their identifiers.

>>> import headtail
>>> tagger = headtail.Tagger("genia-small")
>>> [entity.text for entity in tagger.tag("The IL-2 gene is active.").entities]
['IL-2 gene', 'IL-2']
"""

from headtail._library import Error, lib
from headtail._models import shipped_models
from headtail._records import Text, Tokens
from headtail._results import Abbreviation, Concept, Entity, Result, Sentence
from headtail._tagger import Tagger

__version__: str = lib.ht_version().decode()

__all__ = [
    "Abbreviation",
    "Concept",
    "Entity",
    "Error",
    "Result",
    "Sentence",
    "Tagger",
    "Text",
    "Tokens",
    "shipped_models",
]
