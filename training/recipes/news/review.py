"""A second opinion on derived names.

The corpus knows types and boundaries better than the teacher, a flat model, does. But it misses names, and the rules
misread some phrases. So the teacher settles a few kinds of doubt, and a sentence with any other is not trained on.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from ..common import words
from ..common.labelled import Labelled, Span, outermost
from .names import CORE_TYPES, Rules, is_capitalised, is_people, is_title

Gazetteer = dict[tuple[str, ...], str]


def gazetteer(sentences: Iterable[tuple[Labelled, list[Span]]]) -> Gazetteer:
    """The names on which corpus and teacher agree, each with its commonest type."""
    counts = Counter(
        (sentence.tokens[span.start : span.end], span.type)
        for sentence, taught in sentences
        for span in sentence.spans
        if span in taught and span.type in CORE_TYPES
    )
    return {name: kind for (name, kind), _ in reversed(counts.most_common())}


def reviewed(sentence: Labelled, taught: Sequence[Span], known: Gazetteer, rules: Rules) -> Labelled | None:
    """None: the sentence stays in doubt."""
    tokens = sentence.tokens
    spans = set(sentence.spans)
    for name in outermost(sentence.spans):
        seen = [span for span in taught if span.overlaps(name)]
        text = tokens[name.start : name.end]
        if _is_description(text, name.type, seen, rules):
            spans.remove(name)
        elif _is_doubtful(tokens, name, seen) and known.get(text) != name.type:
            return None
        elif seen and name.type in ("ORG", "MISC") and _is_known_as(text, name, seen[0], known):
            # A country that plays football is still a country, and YouTube is still a company.
            spans = spans - {name} | {name._replace(type=seen[0].type)}
    missed = (span for span in taught if span.type in CORE_TYPES and not any(map(span.overlaps, spans)))
    if not all(_is_no_name(token) for span in missed for token in tokens[span.start : span.end]):
        return None
    return with_known_inner_names(Labelled(tokens, tuple(sorted(spans))), known)


def with_known_inner_names(sentence: Labelled, known: Gazetteer) -> Labelled:
    """GUM marks [Cleveland] in "Cleveland State University" but not in "City of Cleveland"."""
    spans = list(sentence.spans)
    for outer in outermost(spans):
        parts = [(start, end) for start in range(outer.start, outer.end) for end in range(start + 1, outer.end + 1)]
        for start, end in sorted(parts, key=lambda part: part[0] - part[1]):
            inner = Span(start, end, known.get(sentence.tokens[start:end], ""))
            taken = any(inner.overlaps(span) for span in spans if span != outer)
            if inner.inside(outer) and not taken and _can_hold(sentence.tokens, outer, inner):
                spans.append(inner)
    return Labelled(sentence.tokens, tuple(sorted(spans)))


def _can_hold(tokens: Sequence[str], outer: Span, inner: Span) -> bool:
    if outer.type == "PER" or not inner.type:
        return False
    if inner.type != "LOC":
        return inner.end - inner.start > 1 and inner.type != outer.type
    # New York is not named after what "York" means elsewhere in the text, nor South Africa after Africa.
    return outer.type != "LOC" or tokens[inner.start - 1] == "of" or outer.end - inner.end > 1


def _is_known_as(text: tuple[str, ...], name: Span, seen: Span, known: Gazetteer) -> bool:
    known_as = known.get(text) or (known.get(text[-1:]) if text[0].lower() in words.GENERIC else None)
    return seen[:2] == name[:2] and known_as == seen.type != "PER"


def is_fully_named(sentence: Labelled) -> bool:
    """Every capital within the sentence is accounted for. LitBank does not mark "a New York regiment"."""
    named = {index for span in sentence.spans for index in range(span.start, span.end)}
    return all(index in named or _is_no_name(token) for index, token in enumerate(sentence.tokens) if index)


def _is_no_name(token: str) -> bool:
    lower = token.lower()
    return not is_capitalised(token) or lower in words.ARTICLES | words.GENERIC or is_title(token) or is_people(token)


def _is_description(text: Sequence[str], kind: str, seen: Sequence[Span], rules: Rules) -> bool:
    if kind == "PER":
        return len(text) == 1 and text[0].endswith("s") and [span.type for span in seen] == ["MISC"]
    return kind == "MISC" and not seen and all(map(rules.is_common, text))


def _is_doubtful(tokens: Sequence[str], name: Span, seen: Sequence[Span]) -> bool:
    if not seen:
        return name.type in ("PER", "MISC")
    beyond = [*tokens[seen[0].start : name.start], *tokens[name.end : seen[-1].end]]
    if not all(map(_is_no_name, beyond)):
        return True
    kinds = {span.type for span in seen}
    if name.type == "MISC":
        return seen[0].start > name.start or seen[-1].end < name.end or kinds <= {"PER", "LOC"}
    return name.type == "PER" and "PER" not in kinds and name.end - name.start == 1
