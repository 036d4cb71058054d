"""The same sentence as a news desk might set it. Names keep their tokens' places."""

from collections.abc import Callable

from . import words
from .labelled import Labelled, Span


def _respelt(sentence: Labelled, spell: Callable[[str], str]) -> Labelled:
    return Labelled(tuple(map(spell, sentence.tokens)), sentence.spans)


def _with_capital(token: str) -> str:
    return token[0].upper() + token[1:] if token.islower() and token[0].isalpha() and token != "n't" else token


def in_capitals(sentence: Labelled) -> Labelled:
    return _respelt(sentence, str.upper)


def in_lower_case(sentence: Labelled) -> Labelled:
    return _respelt(sentence, str.lower)


def in_sentence_case(sentence: Labelled) -> Labelled:
    return Labelled((_with_capital(sentence.tokens[0]), *sentence.tokens[1:]), sentence.spans)


def in_title_case(sentence: Labelled) -> Labelled:
    return in_sentence_case(_respelt(sentence, lambda t: t if t in words.SMALL_IN_HEADLINES else _with_capital(t)))


def in_start_case(sentence: Labelled) -> Labelled:
    """Every Word With A Capital."""
    return _respelt(sentence, _with_capital)


def without_full_stop(sentence: Labelled) -> Labelled:
    length = len(sentence.tokens)
    in_name = any(span.end == length for span in sentence.spans)
    return sentence.cut(0, length - 1) if length > 1 and sentence.tokens[-1] == "." and not in_name else sentence


def with_name(sentence: Labelled, old: Span, new: Labelled) -> Labelled:
    """Replaces an outermost name, and the names within it."""
    return sentence.cut(0, old.start) + new + sentence.cut(old.end, len(sentence.tokens))
