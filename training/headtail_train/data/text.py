"""Cuts examples into the sentences, words and pieces that the engine would see."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tokenizers import PreTokenizedString, models, normalizers, pre_tokenizers

from ..errors import InputError
from .corpus import Example, Span
from .normalize import recased, respell

_ASCII_WORD = re.compile(r"[A-Za-z0-9]+|[!-~]")
_STOP = re.compile(r"[.!?]+[\"'’”)\]]*(?= +[\"'‘“(\[]?(\w))|\n")
_ABBREVIATION = re.compile(r"(?:\b(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|St|Figs?|No|vs|al|ca|approx))\.$")


class Word(NamedTuple):
    text: str
    start: int
    end: int


@dataclass
class Sentence:
    """What the encoder takes at once. `entities` count words."""

    words: list[Word]
    pieces: list[int]  # with [CLS] and [SEP]
    piece_counts: list[int]  # one for each word
    entities: list[Span] = field(default_factory=list)
    unreachable: int = 0  # gold entities that start or end within a word, and so can only be missed


class Tokenizer:
    def __init__(self, vocabulary: list[str], settings: dict[str, Any], spelling: Iterable[str] = ()) -> None:
        lower = bool(settings.get("do_lower_case", True))
        strip = settings.get("strip_accents")
        chinese = bool(settings.get("tokenize_chinese_chars", True))
        self.vocabulary = vocabulary
        self.spelling = list(spelling)
        self.settings = {
            "do_lower_case": lower,
            "strip_accents": lower if strip is None else bool(strip),
            "tokenize_chinese_chars": chinese,
        }
        self.ids = {piece: index for index, piece in enumerate(vocabulary)}
        for special in ("[CLS]", "[SEP]", "[UNK]"):
            if special not in self.ids:
                raise InputError(f"vocab.txt has no {special}")
        self.mask_piece = self.ids.get("[MASK]", self.ids["[UNK]"])
        self._normalizer = normalizers.BertNormalizer(True, chinese, self.settings["strip_accents"], lower)
        self._wordpiece = models.WordPiece(self.ids, unk_token="[UNK]")
        self._known: dict[str, list[int]] = {}

    def words(self, text: str) -> list[Word]:
        """BERT's words, normalised, with their offsets in `text`."""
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

    def pieces(self, word: str) -> list[int]:
        if word not in self._known:
            self._known[word] = [token.id for token in self._wordpiece.tokenize(word)]
        return self._known[word]

    def sentence(self, words: list[Word]) -> Sentence:
        texts = [word.text for word in words]
        each = [self.pieces(text) for text in (recased(texts, self.ids) if "capitals" in self.spelling else texts)]
        pieces = [self.ids["[CLS]"], *(piece for word in each for piece in word), self.ids["[SEP]"]]
        return Sentence(words, pieces, [len(word) for word in each])

    def sentences(self, example: Example, most_pieces: int) -> list[Sentence]:
        """Raw text is cut at its stops, and anything that is still too long between entities."""
        text, entities = example.as_text()
        words = self.words(text)
        if not words:
            return []
        starts = [word.start for word in words]
        spans, unreachable = _word_spans(text, words, entities)
        joined = {gap for span in spans if span.score >= 0.5 for gap in range(span.start + 1, span.end)}
        stops = set() if example.tokens is not None else {bisect_left(starts, stop) for stop in _stops(text)} - joined
        counts = [len(self.pieces(word.text)) for word in words]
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
