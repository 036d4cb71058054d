"""Recent news, labelled by two teachers: spaCy's en_core_web_trf, which is flat, and the first news model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..common import words
from ..common.abstracts import sentences_of
from ..common.labelled import Labelled, Row, Span, outermost, spans_of
from ..common.scoring import Case, tag

FIRST_MODEL = "news@e67bf7a6"

# The score of a name that only one teacher sees. The first model misses most events and products.
_SPACY_ALONE, _SPACY_ALONE_EVENT_OR_MISC, _FIRST_ALONE = 0.55, 0.9, 0.4
_LEAST_AGREEMENTS = 3


@dataclass(frozen=True)
class Paragraph:
    text: str
    scores: dict[Span, float]

    def row(self, identifier: str) -> Row:
        entities = [span._asdict() | {"score": score} for span, score in sorted(self.scores.items())]
        return {"id": identifier, "text": self.text, "entities": entities}

    def sure_sentences(self, above: float = _SPACY_ALONE) -> Iterator[Labelled]:
        """Those in which no name is in doubt."""
        marked = (s if score > above else s._replace(type="") for s, score in sorted(self.scores.items()))
        sentences = sentences_of({"text": self.text, "entities": [span._asdict() for span in marked]})
        return (sentence for sentence in sentences if all(span.type for span in sentence.spans))


def merged(text: str, spacy: Sequence[Span], first: Sequence[Span], known: dict[str, str]) -> dict[Span, float]:
    """`known` has the names on which the teachers often agree. It settles a doubt about one of those."""
    scores = {}
    inner = set(first) - set(outermost(first))
    for span in {*spacy, *first}:
        name = text[span.start : span.end]
        is_within = any(map(span.inside, spacy))
        rivals = [other.type for other in (*spacy, *first) if other[:2] == span[:2] and other != span]
        if span in spacy and span in first:
            scores[span] = 1.0
        elif name.lower() in words.GENERIC | words.PARTS_OF_NAMES or known.get(name) in rivals:
            continue
        elif (is_within and span in inner) or (known.get(name) == span.type and _fits(span, (*spacy, *first))):
            scores[span] = 1.0
        elif span in spacy:
            scores[span] = _SPACY_ALONE_EVENT_OR_MISC if span.type in ("EVENT", "MISC") and not rivals else _SPACY_ALONE
        else:
            scores[span] = 1.0 if _is_fuller_name(text, span, spacy) else _FIRST_ALONE
    sure = [span for span, score in scores.items() if score == 1]
    return {span: score for span, score in scores.items() if score == 1 or not _is_part(span, sure)}


def _is_fuller_name(text: str, span: Span, spacy: Sequence[Span]) -> bool:
    """spaCy reads "United States Navy" as two names, where one holds the other here."""
    parts = [other for other in spacy if other.inside(span)]
    if span.type != "ORG" or len(parts) != 2:
        return False
    owner, body = sorted(parts)
    return (owner.start, body.end, body.type) == span and text[owner.end : body.start] == " "


def _is_part(span: Span, names: Sequence[Span]) -> bool:
    """Of a name of its own type, as a surname is, and "York" in "New York"."""
    return any(span.inside(other) and span.type == other.type for other in names)


def _fits(span: Span, names: Sequence[Span]) -> bool:
    return not any(map(span.crosses, names)) and not _is_part(span, names)


def paragraphs(rows: Sequence[Row], program: Path) -> list[Paragraph]:
    """`rows` are what label_with_spacy.py wrote."""
    firsts = tag(program, FIRST_MODEL, [Case({"text": row["text"]}, ()) for row in rows])
    views = [(row["text"], spans_of(row), first) for row, first in zip(rows, firsts, strict=True)]
    agreed = Counter((text[s.start : s.end], s.type) for text, spacy, first in views for s in spacy if s in first)
    known = {name: kind for (name, kind), count in reversed(agreed.most_common()) if count >= _LEAST_AGREEMENTS}
    return [Paragraph(text, merged(text, spacy, first, known)) for text, spacy, first in views]
