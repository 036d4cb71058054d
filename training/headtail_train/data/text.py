"""Cuts examples into the sentences, words and pieces that the engine would see."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from tokenizers import PreTokenizedString, normalizers, pre_tokenizers

from .clean import cleaned, is_clean
from .corpus import Example, Span
from .normalize import recased, respell

_ASCII_WORD = re.compile(r"[A-Za-z0-9]+|[!-~]")
_SPACE = re.compile(r"\s")
_NO_SPACE_BEFORE, _NO_SPACE_AFTER = set(".,;:!?%)]-/'"), set("([$-/'#@")
_STOP = re.compile(r"[.!?]+[\"'’”)\]]*(?= +[\"'‘“(\[]?(\w))|\n")
_ABBREVIATION = re.compile(r"(?:\b(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|St|Figs?|No|vs|al|ca|approx))\.$")


class Word(NamedTuple):
    text: str
    start: int
    end: int
    spaced: bool = True  # white space came before it


@dataclass
class Sentence:
    """What the encoder takes at once. `entities` count words."""

    words: list[Word]
    pieces: list[int]  # with the pieces that start and end a sentence
    piece_counts: list[int]  # one for each word
    entities: list[Span] = field(default_factory=list)
    unreachable: int = 0  # gold entities that start or end within a word, and so can only be missed
    marked: Sequence[str] = ()  # the types that its corpus marks; none stands for all


class Tokenizer:
    """Every kind of tokenizer has BERT's words. The subclasses in tokenizers.py split a word into pieces."""

    def __init__(
        self, settings: dict[str, Any], spelling: Iterable[str], start_piece: int, end_piece: int, mask_piece: int
    ) -> None:
        lower = bool(settings.get("do_lower_case", True))
        strip = settings.get("strip_accents")
        chinese = bool(settings.get("tokenize_chinese_chars", True))
        self.spelling = list(spelling)
        self.settings = {
            "do_lower_case": lower,
            "strip_accents": lower if strip is None else bool(strip),
            "tokenize_chinese_chars": chinese,
        }
        self.start_piece, self.end_piece, self.mask_piece = start_piece, end_piece, mask_piece
        self._normalizer = normalizers.BertNormalizer(True, chinese, self.settings["strip_accents"], lower)
        self._known: dict[tuple[str, bool], list[int]] = {}

    def _split(self, word: str, spaced: bool) -> list[int]:
        raise NotImplementedError

    def _whole_word_id(self, word: str) -> int | None:
        """The piece that is all of `word`, after a space."""
        raise NotImplementedError

    def words(self, text: str) -> list[Word]:
        """BERT's words of the cleaned text, normalised, with their offsets in `text`."""
        if is_clean(text):
            return self._spaced_words(text)
        clean, origins = cleaned(text)
        words = self._spaced_words(clean)
        return [word._replace(start=origins[word.start][0], end=origins[word.end - 1][1]) for word in words]

    def _spaced_words(self, text: str) -> list[Word]:
        words = self._words(text)
        for index in range(1, len(words)):
            if not _SPACE.search(text, words[index - 1].end, words[index].start):
                words[index] = words[index]._replace(spaced=False)
        return words

    def _words(self, text: str) -> list[Word]:
        if text.isascii() and text.replace("\n", " ").isprintable():
            plain = text.lower() if self.settings["do_lower_case"] else text
            return [Word(match[0], *match.span()) for match in _ASCII_WORD.finditer(plain)]
        spelt = respell(text, self.spelling)
        origins = [index for index, letters in enumerate(spelt) for _ in letters]
        cut = PreTokenizedString("".join(spelt))
        cut.normalize(self._normalizer.normalize)
        pre_tokenizers.BertPreTokenizer().pre_tokenize(cut)
        splits = cut.get_splits(offset_referential="original", offset_type="char")
        return [Word(word, origins[start], origins[end - 1] + 1) for word, (start, end), _ in splits]

    def pieces(self, word: str, spaced: bool = True) -> list[int]:
        if (word, spaced) not in self._known:
            self._known[word, spaced] = self._split(word, spaced)
        return self._known[word, spaced]

    def sentence(self, words: list[Word]) -> Sentence:
        """The first word is read as if a space came before it, so that a name has the same pieces there."""
        texts = [word.text for word in words]
        if "capitals" in self.spelling:
            texts = recased(texts, self._whole_word_id)
        each = [self.pieces(text, index == 0 or words[index].spaced) for index, text in enumerate(texts)]
        pieces = [self.start_piece, *(piece for word in each for piece in word), self.end_piece]
        return Sentence(words, pieces, [len(word) for word in each])

    def sentences(self, example: Example, most_pieces: int, *, detokenize: bool = False) -> list[Sentence]:
        """Raw text is cut at its stops, and anything that is still too long between entities.

        With `detokenize`, an example of tokens loses the spaces that running text does not have around punctuation.
        """
        text, entities = example.as_text()
        words = self.words(text)
        if detokenize and example.tokens is not None:
            words = _detokenized(words)
        if not words:
            return []
        starts = [word.start for word in words]
        spans, unreachable = _word_spans(text, words, entities)
        joined = {gap for span in spans if span.score >= 0.5 for gap in range(span.start + 1, span.end)}
        stops = set() if example.tokens is not None else {bisect_left(starts, stop) for stop in _stops(text)} - joined
        # Any word may come to start a sentence, and then has a space.
        counts = [max(len(self.pieces(word.text, word.spaced)), len(self.pieces(word.text))) for word in words]
        sentences, heads = [], [span.start for span in spans]
        for first, last in _parts(counts, stops, joined, most_pieces - 2):
            sentence = self.sentence(words[first:last])
            for span in spans[bisect_left(heads, first) : bisect_left(heads, last)]:
                if span.end <= last:
                    sentence.entities.append(span._replace(start=span.start - first, end=span.end - first))
                else:
                    sentence.unreachable += 1
            sentences.append(sentence)
        sentences[0].unreachable += unreachable
        return sentences


def _detokenized(words: list[Word]) -> list[Word]:
    result = words[:1]
    for before, word in pairwise(words):
        joined = before.text in _NO_SPACE_AFTER or word.text in _NO_SPACE_BEFORE
        result.append(word._replace(spaced=False) if joined else word)
    return result


def _word_spans(text: str, words: list[Word], entities: list[Span]) -> tuple[list[Span], int]:
    starts, ends = [word.start for word in words], [word.end for word in words]
    spans = []
    for entity in entities:
        first, last = bisect_right(ends, entity.start), bisect_left(starts, entity.end)
        if first < last and starts[first] >= entity.start and ends[last - 1] <= entity.end:
            spans.append(entity._replace(start=first, end=last))
    return sorted(spans), len(entities) - len(spans)


def _stops(text: str) -> Iterator[int]:
    """A rough cut is enough to learn from. The engine has the careful one."""
    for match in _STOP.finditer(text):
        before = text[max(0, match.end() - 8) : match.end()]
        if match[0] == "\n" or not (match[1].islower() or _ABBREVIATION.search(before)):
            yield match.end()


def _parts(counts: list[int], stops: set[int], joined: set[int], most: int) -> Iterator[tuple[int, int]]:
    first = 0
    while first < len(counts):
        last, size = first + 1, counts[first]
        while last < len(counts) and last not in stops and size + counts[last] <= most:
            size += counts[last]
            last += 1
        last = next((gap for gap in range(last, first, -1) if gap not in joined), last)
        yield first, last
        first = last
