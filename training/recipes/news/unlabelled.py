"""Chooses the unlabelled news that is worth a teacher's time."""

import random
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..common.labelled import read_rows

_SHORTEST, _LONGEST = 30, 700  # characters
_CAPITALISED = re.compile(r"(?<=[^.] )[A-Z]\w+")
_SEEN_ENOUGH = 2


def paragraphs(paths: Iterable[Path]) -> list[str]:
    """In one fixed shuffle, and only those that bring a name which is still rare."""
    lines = (line for path in paths for row in read_rows(path) for line in row["text"].splitlines())
    unique = [line for line in dict.fromkeys(lines) if _SHORTEST <= len(line) <= _LONGEST]
    random.Random(1).shuffle(unique)
    seen: Counter[str] = Counter()
    chosen = []
    for line in unique:
        words = _CAPITALISED.findall(line)
        if any(seen[word] < _SEEN_ENOUGH for word in words):
            chosen.append(line)
            seen.update(words)
    return chosen
