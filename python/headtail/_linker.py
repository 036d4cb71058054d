"""From the files of dictionaries and watch lists to a linker."""

import itertools
import os
import warnings
from contextlib import ExitStack
from ctypes import sizeof

from headtail import _library
from headtail._library import StrPath, c_strings, call, lib

_MOST_LISTED = 8


def _open_dictionary(paths: list[StrPath], flags: int, cleanup: ExitStack) -> int | None:
    if not paths:
        return None
    options = _library.ht_dictionary_options(sizeof(_library.ht_dictionary_options), flags=flags)
    files = c_strings([os.path.expanduser(path) for path in paths])
    handle: int = call(lib.ht_dictionary_open, files, len(files), options)
    cleanup.callback(lib.ht_dictionary_free, handle)
    return handle


def _warn_of_unused_types(dictionary: int, model_types: list[str]) -> None:
    entry_types = itertools.takewhile(
        lambda name: name is not None, (lib.ht_dictionary_type(dictionary, index) for index in itertools.count())
    )
    unused = [name for name in entry_types if not any(lib.ht_type_links(name, own.encode()) for own in model_types)]
    if unused:
        listed = ", ".join(repr(name.decode(errors="replace")) for name in unused[:_MOST_LISTED])
        reason = f"the model finds only {', '.join(model_types)}"
        warnings.warn(f"the dictionaries' entries of type {listed} link nothing, since {reason}", stacklevel=4)


def open_linker(
    model: int, model_types: list[str], dictionaries: list[StrPath], watch: list[StrPath], cleanup: ExitStack
) -> int:
    """Returns an ht_linker, which `cleanup` frees."""
    dictionary = _open_dictionary(dictionaries, 0, cleanup)
    if dictionary:
        _warn_of_unused_types(dictionary, model_types)
    options = _library.ht_linker_options(
        size=sizeof(_library.ht_linker_options),
        dictionary=dictionary,
        watch=_open_dictionary(watch, _library.HT_DICTIONARY_COPY | _library.HT_DICTIONARY_EXACT, cleanup),
        model=model,
    )
    handle: int = call(lib.ht_linker_new, options)
    cleanup.callback(lib.ht_linker_free, handle)
    return handle
