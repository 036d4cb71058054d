"""What every reader needs: numbered lines, and errors that carry one."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

Line = tuple[int, str]


class LineError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@contextmanager
def at_line(line: int) -> Iterator[None]:
    """Gives a ValueError the line that it is about."""
    try:
        yield
    except ValueError as error:
        raise LineError(line, str(error)) from None


def numbered(text: str) -> Iterator[Line]:
    """Not str.splitlines, which also cuts at characters that corpora hold as tokens, such as U+0085."""
    return enumerate(re.split("\r\n|\r|\n", text), 1)


def blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """The runs of lines between blank ones."""
    block: list[Line] = []
    for number, line in lines:
        if line.strip(" \t"):
            block.append((number, line))
        elif block:
            yield block
            block = []
    if block:
        yield block


def whole_number(text: str) -> int:
    if not text.strip().isdecimal():
        raise ValueError(f"{text[:40]!r} is not an offset")
    return int(text)
