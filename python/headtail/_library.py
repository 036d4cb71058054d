"""The part of headtail.h that the binding uses. The names are the header's, and a test compares the layouts."""

import ctypes
import os
from collections.abc import Callable, Sequence
from ctypes import POINTER, Structure, c_bool, c_char, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p
from ctypes import c_int32 as i32
from ctypes import c_uint32 as u32
from pathlib import Path
from types import SimpleNamespace
from typing import Any

StrPath = str | os.PathLike[str]

# The enumerations, each in the order of its values.
STATUSES = ("ok", "usage", "model", "device", "memory", "encoding", "too_large", "numeric", "cancelled", "dictionary")
DECODERS = ("auto", "htlinker", "hit", "both")
PRECISIONS = ("auto", "fp32", "bf16", "fp16", "int8")
MARKUPS = ("none", "html", "escaped-html")
NEWLINES = ("wrap", "break")
HT_DICTIONARY_COPY, HT_DICTIONARY_EXACT = 1, 2


class Error(Exception):
    """A failure of the library or of a download. `status` is its kind, such as "usage", "model" or "dictionary"."""

    def __init__(self, message: str, status: str = "usage") -> None:
        super().__init__(message)
        self.status = status


class ht_error(Structure):
    _fields_ = (("status", c_int), ("message", c_char * 512))

    def exception(self) -> Error:
        return Error(self.message.decode(errors="replace"), STATUSES[self.status])


class ht_string(Structure):
    _fields_ = (("data", POINTER(c_char)), ("length", c_size_t))

    @classmethod
    def of(cls, data: bytes) -> "ht_string":
        """The caller keeps `data` alive."""
        return cls(ctypes.cast(c_char_p(data), POINTER(c_char)), len(data))

    def __bytes__(self) -> bytes:
        return bytes(self.data[: self.length])

    def __str__(self) -> str:
        return str(self.data[: self.length], "utf-8")


class ht_model_info(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("description", c_char_p),
        ("types", POINTER(c_char_p)),
        ("type_count", c_size_t),
        ("has_htlinker", c_bool),
        ("has_hit", c_bool),
        ("default_decoder", c_int),
        ("layers", c_int),
        ("hidden", c_int),
        ("intermediate", c_int),
        ("max_pieces", c_int),
        ("base_id", c_char_p),
        ("base_revision", c_char_p),
        ("base_sha256", c_char_p),
        ("base_bytes", c_uint64),
        ("needs_base", c_bool),
    )


class ht_record(Structure):
    _fields_ = (
        ("parts", POINTER(ht_string)),
        ("part_count", c_size_t),
        ("tokens", c_bool),
        ("offsets", c_int),
        ("markup", c_int),
        ("newlines", c_int),
        ("max_result_bytes", c_size_t),
        ("entity_bytes", c_size_t),
        ("trace", c_bool),
        ("context", c_void_p),
    )


class ht_record_options(Structure):
    _fields_ = (("size", c_size_t), ("skip", POINTER(c_char_p)), ("skip_count", c_size_t))


class ht_entity(Structure):
    _fields_ = (
        ("type", c_char_p),
        ("text", ht_string),
        ("name", ht_string),
        ("field", u32),
        ("start", u32),
        ("end", u32),
        ("byte_start", u32),
        ("byte_end", u32),
        ("token_start", i32),
        ("token_end", i32),
        ("sentence", u32),
        ("score", c_float),
        ("parent", i32),
        ("depth", u32),
    )


class ht_sentence(Structure):
    _fields_ = (("field", u32), ("start", u32), ("end", u32))


class ht_result(Structure):
    _fields_ = (
        ("context", c_void_p),
        ("lane", c_uint64),
        ("error", ht_error),
        ("fields", POINTER(ht_string)),
        ("field_count", c_size_t),
        ("entities", POINTER(ht_entity)),
        ("entity_count", c_size_t),
        ("sentences", POINTER(ht_sentence)),
        ("sentence_count", c_size_t),
        ("traces", c_void_p),
        ("trace_count", c_size_t),
    )


class ht_engine_options(Structure):
    _fields_ = (
        ("device", c_char_p),
        ("precision", c_int),
        ("decoder", c_int),
        ("threads", c_int),
        ("batch_pieces", c_int),
        ("threshold", c_float),
        ("min_score", c_float),
        ("types", POINTER(c_char_p)),
        ("type_count", c_size_t),
        ("module", c_char_p),
    )


class ht_engine_config(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("options", ht_engine_options),
        ("outermost", c_bool),
        ("time_algorithms", c_bool),
        ("cache_bytes", c_size_t),
    )


class ht_engine_info(Structure):
    _fields_ = (
        ("model", c_char_p),
        ("device", c_char_p),
        ("reason", c_char_p),
        ("gpu", c_bool),
        ("precision", c_int),
        ("decoder", c_int),
        ("threads", c_int),
        ("batch_pieces", c_int),
    )


class ht_dictionary_options(Structure):
    _fields_ = (("size", c_size_t), ("type", c_char_p), ("flags", c_uint64))


class ht_linker_options(Structure):
    _fields_ = (("size", c_size_t), ("dictionary", c_void_p), ("watch", c_void_p), ("model", c_void_p))


class ht_concept(Structure):
    _fields_ = (
        ("ids", POINTER(c_char_p)),
        ("id_count", c_size_t),
        ("name", ht_string),
        ("type", c_char_p),
        ("count", u32),
        ("watched", c_bool),
    )


class ht_abbreviation(Structure):
    _fields_ = (("short_form", ht_string), ("long_form", ht_string))


_error, _result = POINTER(ht_error), POINTER(ht_result)

# Each function's return type, and then its parameters. These may take long, so they release the GIL.
_SLOW: dict[str, tuple[Any, ...]] = {
    "ht_model_open": (c_void_p, c_char_p, _error),
    "ht_model_check": (c_bool, c_char_p, _error),
    "ht_model_set_base": (c_bool, c_void_p, c_char_p, _error),
    "ht_model_set_base_tokenizer": (c_bool, c_void_p, c_char_p, _error),
    "ht_model_id": (c_char_p, c_void_p, _error),
    "ht_model_free": (None, c_void_p),
    "ht_engine_new_with": (c_void_p, c_void_p, POINTER(ht_engine_config), _error),
    "ht_engine_free": (None, c_void_p),
    "ht_dictionary_open": (c_void_p, POINTER(c_char_p), c_size_t, POINTER(ht_dictionary_options), _error),
    "ht_dictionary_free": (None, c_void_p),
    "ht_linker_new": (c_void_p, POINTER(ht_linker_options), _error),
    "ht_linker_free": (None, c_void_p),
    "ht_link": (c_bool, c_void_p, _result, _error),
}
# These return at once. They keep the GIL, because getting it back from a busy thread takes milliseconds.
_QUICK: dict[str, tuple[Any, ...]] = {
    "ht_version": (c_char_p,),
    "ht_model_describe": (POINTER(ht_model_info), c_void_p),
    "ht_model_base_tokenizer": (c_char_p, c_void_p),
    "ht_engine_describe": (POINTER(ht_engine_info), c_void_p),
    "ht_engine_language": (c_char_p, c_void_p),
    "ht_engine_submit_with": (c_bool, c_void_p, c_uint64, POINTER(ht_record), POINTER(ht_record_options), _error),
    "ht_engine_poll": (c_size_t, c_void_p, POINTER(_result), c_size_t),
    "ht_engine_descriptor": (c_int, c_void_p),
    "ht_engine_cancel": (None, c_void_p, c_uint64),
    "ht_looks_like_markup": (c_bool, ht_string),
    "ht_looks_like_escaped_markup": (c_bool, ht_string),
    "ht_looks_like_other_language": (c_bool, POINTER(ht_string), c_size_t),
    "ht_dictionary_type": (c_char_p, c_void_p, c_size_t),
    "ht_type_links": (c_bool, c_char_p, c_char_p),
    "ht_result_concept": (POINTER(ht_concept), _result, c_size_t),
    "ht_result_abbreviation": (POINTER(ht_abbreviation), _result, c_size_t),
    "ht_result_entity_concept": (c_size_t, _result, c_size_t),
    "ht_result_plain_text": (ht_string, _result, c_size_t),
    "ht_result_plain_offset": (c_size_t, _result, c_size_t, c_size_t),
    "ht_result_free": (None, _result),
}


def _load() -> SimpleNamespace:
    path = Path(__file__).with_name("libheadtail.so")
    if not path.exists():
        raise ImportError(f"{path.parent} is headtail's source. Run `pip install ./python`, and leave that folder")
    functions = {}
    for library, signatures in (ctypes.CDLL(str(path)), _SLOW), (ctypes.PyDLL(str(path)), _QUICK):
        for name, (returns, *parameters) in signatures.items():
            function = functions[name] = library[name]
            function.restype, function.argtypes = returns, parameters
    return SimpleNamespace(**functions)


lib = _load()


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function whose last parameter is an ht_error, and raises that if it fails."""
    error = ht_error()
    value = function(*arguments, error)
    if not value:
        raise error.exception()
    return value


def c_string(text: StrPath) -> bytes:
    data = os.fsencode(text)
    if b"\0" in data:
        raise Error(f"{text!r} has a NUL in it")
    return data


def c_strings(texts: Sequence[StrPath]) -> ctypes.Array[c_char_p]:
    return (c_char_p * len(texts))(*map(c_string, texts))


def c_choice(name: str, value: str, choices: Sequence[str]) -> int:
    if value not in choices:
        raise Error(f"{name} takes one of {', '.join(choices)}; not {value!r}")
    return choices.index(value)
