"""Names with marks: hashtags, handles and trademark signs."""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from ..common import restyle
from ..common.labelled import Labelled, Row, Span, outermost
from .patterns import Patterns

_MARKS = {"PER": "@@#", "ORG": "@@#", "LOC": "#", "EVENT": "#", "MISC": "#"}
_NO_SPACE_AFTER, _NO_SPACE_BEFORE = set("#@©"), {*"®™,.", "'s"}


def _as_tag(name: Labelled, kind: str, chance: random.Random) -> Labelled:
    word = "".join(filter(str.isalnum, "".join(name.tokens)))
    return Labelled((chance.choice(_MARKS[kind]), chance.choice((word, word.lower()))), (Span(1, 2, kind),))


def as_post(sentence: Labelled, patterns: Patterns, chance: random.Random) -> Labelled:
    """Some names become tags, and more tags follow, of which not all are names."""
    for span in reversed(outermost(sentence.spans)):
        if span.end - span.start <= 3 and chance.random() < 0.5:
            tag = _as_tag(sentence.cut(span.start, span.end), span.type, chance)
            sentence = restyle.with_name(sentence, span, tag)
    for _ in range(chance.randint(0, 3)):
        name = patterns.make("tag", chance)
        sentence += (
            _as_tag(name, outermost(name.spans)[0].type, chance) if name.spans else Labelled(("#", *name.tokens))
        )
    return sentence


def with_trademarks(sentence: Labelled, chance: random.Random) -> Labelled:
    for span in reversed(outermost(sentence.spans)):
        if span.type in ("ORG", "MISC") and chance.random() < 0.7:
            name, sign = sentence.cut(span.start, span.end), Labelled((chance.choice("®®™™©"),))
            sentence = restyle.with_name(sentence, span, sign + name if sign.tokens == ("©",) else name + sign)
    return sentence


def as_typed(sentence: Labelled, identifier: str) -> Row:
    """As a text in which a mark touches its word, which changes that word's pieces."""
    tokens = sentence.tokens
    gaps = ["" if left in _NO_SPACE_AFTER or right in _NO_SPACE_BEFORE else " " for left, right in pairwise(tokens)]
    parts = [token + gap for token, gap in zip(tokens, [*gaps, ""], strict=True)]
    starts = [0, *accumulate(map(len, parts))]
    spans = (Span(starts[s.start], starts[s.end - 1] + len(tokens[s.end - 1]), s.type) for s in sentence.spans)
    return {"id": identifier, "text": "".join(parts), "entities": [span._asdict() for span in spans]}


def rows(sentences: Sequence[Labelled], posts: int, trademarks: int) -> Iterator[Row]:
    """Made from `sentences` and from patterns in turn."""
    patterns, chance = Patterns.newswire(), random.Random(0)
    for index in range(posts + trademarks):
        sentence = (
            chance.choice(sentences) if index % 2 else restyle.in_sentence_case(patterns.make("headline", chance))
        )
        marked = as_post(sentence, patterns, chance) if index < posts else with_trademarks(sentence, chance)
        yield as_typed(marked, f"marks-{index}")
