"""Lu and Roth's format for GENIA and ACE: a line of tokens, one of part-of-speech tags, one of `start,end type|...`."""

import re
from pathlib import Path

from ..corpus import Example, Span, checked_spans
from .lines import at_line, blocks, numbered

# ACE's files also give the span of the mention's head word, as a third and fourth number.
_MENTION = re.compile(r"(\d+),(\d+)(?:,\d+,\d+)? (?:G#)?(\S+)")


def fits(lines: list[str]) -> bool:
    return any(_MENTION.fullmatch(line.strip().partition("|")[0]) for line in lines)


def read(text: str, _: Path) -> list[Example]:
    examples = []
    for block in blocks(numbered(text)):
        tokens = block[0][1].split()
        number, last = block[-1]
        with at_line(block[min(3, len(block) - 1)][0]):
            if len(block) > 3:
                raise ValueError("a sentence has at most three lines, and then a blank one")
        has_mentions = len(block) == 3 or (len(block) == 2 and fits([last]))
        with at_line(number):
            spans = [_span(mention) for mention in last.strip().split("|")] if has_mentions else []
            examples.append(Example(tokens, entities=checked_spans(spans, len(tokens))))
    return examples


def _span(mention: str) -> Span:
    if match := _MENTION.fullmatch(mention):
        return Span(int(match[1]), int(match[2]), match[3])
    raise ValueError(f"{mention[:40]!r} is not a mention, such as '6,9 protein'")
