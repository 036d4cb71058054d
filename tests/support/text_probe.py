"""Calls engine/text through tests/text/probe.c. Offsets come back in code points, as Python counts them."""

import itertools
import struct
import subprocess
from typing import NamedTuple

from support.program import BUILD

PROBE = BUILD / "tests" / "text_probe"


class Word(NamedTuple):
    start: int
    end: int
    pieces: list[int]


def request(texts):
    return b"".join(struct.pack("=I", len(text)) + text for text in map(str.encode, texts))


def _ask(texts, *arguments):
    done = subprocess.run([PROBE, *arguments], input=request(texts), stdout=subprocess.PIPE, check=True)
    return zip(texts, (list(map(int, line.split())) for line in done.stdout.splitlines()), strict=True)


def _code_points(text):
    """Maps byte offsets to code points. One inside a character is a KeyError."""
    if text.isascii():
        return range(len(text) + 1)
    starts = itertools.accumulate((len(character.encode()) for character in text), initial=0)
    return {byte: index for index, byte in enumerate(starts)}


def words(texts, vocabulary, *options):
    for text, numbers in _ask(texts, "words", vocabulary, *options):
        index, found, at = _code_points(text), [], 0
        while at < len(numbers):
            start, end, count = numbers[at : at + 3]
            found.append(Word(index[start], index[end], numbers[at + 3 : at + 3 + count]))
            at += 3 + count
        yield found


def sentences(texts, *options):
    for text, numbers in _ask(texts, "sentences", *options):
        index = _code_points(text)
        yield [(index[start], index[end]) for start, end in zip(numbers[::2], numbers[1::2], strict=True)]


def plain(texts):
    for _, numbers in _ask(texts, "plain"):
        yield bytes(numbers[::3]).decode()


def cleaned(texts):
    for _, numbers in _ask(texts, "cleaned"):
        yield bytes(numbers).decode()
