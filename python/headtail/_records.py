"""From what the caller passes to the library's records."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from ctypes import Array, sizeof
from dataclasses import dataclass

from headtail import _library
from headtail._library import StrPath, c_choice, c_strings, ht_record, ht_record_options, ht_string, lib

# After the first records, a sample is enough to tell their language.
_FIRST_RECORDS, _SAMPLED_ONE_IN = 100, 16


class Tokens(list[str]):
    """One sentence that is already split. Its entities also get `token_start` and `token_end`."""


Text = str | Mapping[str, str | None] | Tokens
"""One record: a text, several fields of text by their names, or a sentence's tokens."""


@dataclass(slots=True)
class Record:
    fields: dict[str, str]
    parts: list[bytes]  # `struct` points into these.
    struct: ht_record


def _fields_of(text: Text) -> dict[str, str]:
    if isinstance(text, str):
        return {"text": text}
    if isinstance(text, Tokens):
        return {"tokens": " ".join(text)}
    if isinstance(text, Mapping):
        fields = {name: value for name, value in text.items() if value is not None}
        for name, value in fields.items():
            if not isinstance(value, str):
                raise TypeError(f"the field {name!r} must be a str or None, not {type(value).__name__}")
        return fields
    if isinstance(text, list | tuple):
        raise TypeError("a list is not a text: pass several texts to tag_all, or a sentence's words as Tokens(...)")
    raise TypeError(f"a text must be a str, a mapping of fields or Tokens, not {type(text).__name__}")


class RecordReader:
    """Holds the settings that say how text is read."""

    def __init__(self, markup: str, newlines: str, skip: Sequence[StrPath]) -> None:
        self._markup = c_choice("markup", markup, _library.MARKUPS)
        self._newlines = c_choice("newlines", newlines, _library.NEWLINES)
        self.options = ht_record_options(sizeof(ht_record_options), c_strings(skip), len(skip))
        self._may_warn_of_markup = markup != "escaped-html"
        self.expects_english = False
        self._count = 0

    def read(self, text: Text) -> Record:
        fields = _fields_of(text)
        parts = [part.encode() for part in (text if isinstance(text, Tokens) else fields.values())]
        strings = (ht_string * len(parts))(*map(ht_string.of, parts))
        if isinstance(text, Tokens):
            return Record(fields, parts, ht_record(strings, len(parts), tokens=True))
        if self._may_warn_of_markup and any(b"<" in part or b"&" in part for part in parts):
            self._warn_of_markup(strings[:])
        self._count += 1
        if self.expects_english and (self._count <= _FIRST_RECORDS or self._count % _SAMPLED_ONE_IN == 0):
            self._warn_of_language(strings)
        return Record(fields, parts, ht_record(strings, len(parts), markup=self._markup, newlines=self._newlines))

    def _warn_of_markup(self, strings: Iterable[ht_string]) -> None:
        for string in strings:
            if lib.ht_looks_like_escaped_markup(string):
                setting = "escaped-html"
            elif not self._markup and lib.ht_looks_like_markup(string):
                setting = "html"
            else:
                continue
            self._may_warn_of_markup = False
            advice = f'Tagger(..., markup="{setting}") reads it as a reader sees it'
            warnings.warn(f"some text looks like markup, and its tags are being read as words; {advice}", stacklevel=1)
            return

    def _warn_of_language(self, strings: Array[ht_string]) -> None:
        if lib.ht_looks_like_other_language(strings, len(strings)):
            self.expects_english = False
            problem = "some text seems not to be in English, the only language that this model knows"
            warnings.warn(f'{problem}; Tagger("news-multilingual") reads others', stacklevel=1)
