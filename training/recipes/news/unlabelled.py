"""Chooses the unlabelled news that is worth a teacher's time."""

import re
from collections.abc import Iterable
from pathlib import Path

from ..common.labelled import read_rows
from ..common.selection import with_rare_keys

_SHORTEST, _LONGEST = 30, 700  # characters
_CAPITALISED = re.compile(r"(?<=[^.] )[A-Z]\w+")


def files(corpora: Path) -> list[Path]:
    names = ("wikinews-2019-2020", "wikipedia-current-events", "us-congress-press")
    return [corpora / f"raw/{name}.jsonl.gz" for name in names]


def paragraphs(paths: Iterable[Path], seen_enough: int = 2) -> list[str]:
    """In one fixed shuffle, and only those that bring a name which has been seen fewer than `seen_enough` times."""
    lines = (line for path in paths for row in read_rows(path) for line in row["text"].splitlines())
    unique = [line for line in dict.fromkeys(lines) if _SHORTEST <= len(line) <= _LONGEST]
    return with_rare_keys(unique, _CAPITALISED.findall, seen_enough)
