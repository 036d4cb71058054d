"""English corpora with flat labels, in the news model's types."""

from collections.abc import Iterator
from itertools import accumulate, chain
from pathlib import Path

from ..common.labelled import Labelled, Span, read_rows, spans_of
from .names import CORE_TYPES

_MARKS = ("@", "#")
_WNUT_TYPES = {
    "person": "PER",
    "location": "LOC",
    "group": "ORG",
    "corporation": "ORG",
    "product": "MISC",
    "creative-work": "MISC",
}


def _sentences(path: Path) -> Iterator[Labelled]:
    return (Labelled(tuple(row["tokens"]), tuple(spans_of(row))) for row in read_rows(path))


def wikipedia(corpora: Path) -> Iterator[Labelled]:
    """WikiGold's MISC is mostly nationalities, which are no names here."""
    for sentence in _sentences(corpora / "wikigold/all.jsonl.gz"):
        yield Labelled(sentence.tokens, tuple(span for span in sentence.spans if span.type in CORE_TYPES))


def _without_marks(sentence: Labelled) -> Labelled:
    """The corpus makes the "@" or "#" before a name an entity of its own, or a part of the name."""
    parts = [[token[0], token[1:]] if token[0] in _MARKS and token[1:] else [token] for token in sentence.tokens]
    starts, tokens = [0, *accumulate(map(len, parts))], tuple(chain.from_iterable(parts))
    spans = (Span(starts[s.start] + (parts[s.start][0] in _MARKS), starts[s.end], s.type) for s in sentence.spans)
    return Labelled(tokens, tuple(span for span in spans if span.start < span.end))


def tweets(corpora: Path) -> Iterator[Labelled]:
    """The Broad Twitter Corpus marks handles and hashtags. Addresses are dropped, since they are many pieces."""
    for sentence in map(_without_marks, _sentences(corpora / "btc/all.jsonl.gz")):
        end = next((at for at, token in enumerate(sentence.tokens) if token.startswith("http")), len(sentence.tokens))
        kept = sentence.cut(0, end)
        if kept.spans:
            yield kept


def posts_about_products(corpora: Path) -> Iterator[Labelled]:
    """WNUT does not mark handles and hashtags, so a post with one is left out."""
    for sentence in _sentences(corpora / "wnut17/train.jsonl.gz"):
        if sentence.spans and not any(token.startswith((*_MARKS, "http")) for token in sentence.tokens):
            yield Labelled(
                sentence.tokens, tuple(span._replace(type=_WNUT_TYPES[span.type]) for span in sentence.spans)
            )
