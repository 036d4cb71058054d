"""How a word becomes pieces: by WordPiece, byte-level BPE or Unigram. engine/tokenizers does the same."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import tokenizers
from tokenizers import models, pre_tokenizers

from ..errors import InputError
from .text import Tokenizer, Word

_LONGEST_WORD = 100  # characters
# For each kind of model, the steps of a tokenizer.json that the engine has.
_NORMALIZERS = {"WordPiece": {"BertNormalizer"}, "BPE": set(), "Unigram": {"Precompiled", "Replace", "Strip"}}
_PRE_TOKENIZERS = {"WordPiece": {"BertPreTokenizer"}, "BPE": {"ByteLevel"}, "Unigram": {"Metaspace", "WhitespaceSplit"}}


class WordPieceTokenizer(Tokenizer):
    """`settings` is a tokenizer_config.json."""

    def __init__(self, vocabulary: list[str], settings: dict[str, Any], spelling: Iterable[str] = ()) -> None:
        self.vocabulary = vocabulary
        self.ids = {piece: index for index, piece in enumerate(vocabulary)}
        for special in ("[CLS]", "[SEP]", "[UNK]"):
            if special not in self.ids:
                raise InputError(f"the vocabulary has no {special}")
        mask = self.ids.get("[MASK]", self.ids["[UNK]"])
        super().__init__(settings, spelling, self.ids["[CLS]"], self.ids["[SEP]"], mask)
        self._model = models.WordPiece(self.ids, unk_token="[UNK]")

    def _split(self, word: str, spaced: bool) -> list[int]:
        return [token.id for token in self._model.tokenize(word)]

    def _whole_word_id(self, word: str) -> int | None:
        return self.ids.get(word)


class SubwordTokenizer(Tokenizer):
    """BPE or Unigram, whose pieces differ with the space before a word. `json_file` is what `loaded` was read from."""

    def __init__(self, json_file: bytes, loaded: tokenizers.Tokenizer, spelling: Iterable[str] = ()) -> None:
        self.json_file = json_file
        self._model, self._normalizer = loaded.model, loaded.normalizer
        self._byte_level = pre_tokenizers.ByteLevel(add_prefix_space=False)
        ends, unknown = loaded.encode("").ids, loaded.token_to_id("<unk>")
        if len(ends) != 2 or unknown is None:
            raise InputError("the tokenizer must have <unk>, and put one piece before a sentence and one after it")
        self._unknown: int = unknown
        mask = loaded.token_to_id("<mask>")
        super().__init__({"do_lower_case": False}, spelling, ends[0], ends[1], unknown if mask is None else mask)

    def _words(self, text: str) -> list[Word]:
        """A very long word becomes several. Their offsets are approximate if respelling changed its length."""
        words = []
        for word in super()._words(text):
            for first in range(0, len(word.text), _LONGEST_WORD):
                last = first + _LONGEST_WORD
                end = word.end if last >= len(word.text) else min(word.start + last, word.end)
                words.append(Word(word.text[first:last], min(word.start + first, end - 1), end))
        return words

    def _pre_tokenize(self, text: str) -> list[str]:
        if isinstance(self._model, models.BPE):
            return [part for part, _ in self._byte_level.pre_tokenize_str(text)]
        return re.findall("▁[^▁]*|[^▁]+", re.sub(r"\s+", "▁", text.rstrip()))

    def _split(self, word: str, spaced: bool) -> list[int]:
        if self._normalizer:
            word = self._normalizer.normalize_str(word)
        parts = self._pre_tokenize(" " + word if spaced else word)
        return [token.id for part in parts for token in self._model.tokenize(part)] or [self._unknown]

    def _whole_word_id(self, word: str) -> int | None:
        piece: int | None = self._model.token_to_id("".join(self._pre_tokenize(" " + word)))
        return piece


def parse_tokenizer(json_file: bytes, source: str, spelling: Iterable[str] = ()) -> Tokenizer:
    """Refuses a step that the engine lacks, so that no time is spent on a model that would not run."""
    try:
        loaded = tokenizers.Tokenizer.from_buffer(json_file)
    except Exception as error:  # The library raises nothing narrower.
        raise InputError(f"{source}: {error}") from None
    kind = type(loaded.model).__name__
    if kind not in _NORMALIZERS:
        raise InputError(f"{source} is a {kind} tokenizer; headtail runs {', '.join(_NORMALIZERS)}")
    for step, known in ((loaded.normalizer, _NORMALIZERS), (loaded.pre_tokenizer, _PRE_TOKENIZERS)):
        names = set(_step_names(json.loads(step.__getstate__()))) if step else set()
        if unknown := names - known[kind]:
            raise InputError(f"{source} has the step {min(unknown)}, which headtail does not run with {kind}")
    if added := [token.content for token in loaded.get_added_tokens_decoder().values() if not token.special]:
        raise InputError(f"{source} has added tokens, such as {added[0]!r}; the trainer takes encoders without them")
    loaded.no_padding()
    if kind == "WordPiece":
        return _wordpiece(loaded, spelling)
    return SubwordTokenizer(json_file, loaded, spelling)


def _step_names(step: dict[str, Any]) -> Iterator[str]:
    if step["type"] != "Sequence":
        yield step["type"]
    for inner in step.get("normalizers", []) + step.get("pretokenizers", []):
        yield from _step_names(inner)


def _wordpiece(loaded: tokenizers.Tokenizer, spelling: Iterable[str]) -> WordPieceTokenizer:
    stated = json.loads(loaded.normalizer.__getstate__()) if loaded.normalizer else {}
    settings = {
        "do_lower_case": stated.get("lowercase", False),
        "strip_accents": stated.get("strip_accents"),
        "tokenize_chinese_chars": stated.get("handle_chinese_chars", False),
    }
    # A piece that stood twice in the original vocabulary leaves an id unused.
    pieces = {index: piece for piece, index in loaded.get_vocab().items()}
    vocabulary = [pieces.get(index, f"[unused-{index}]") for index in range(max(pieces, default=-1) + 1)]
    return WordPieceTokenizer(vocabulary, settings, spelling)
