"""The class that users call."""

import os
import weakref
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from ctypes import sizeof
from queue import Empty
from typing import Literal

from headtail import _library
from headtail._engine import Engine, Reply
from headtail._library import Error, StrPath, c_choice, c_string, c_strings, call, lib
from headtail._linker import open_linker
from headtail._models import open_model
from headtail._records import RecordReader, Text, Tokens
from headtail._results import Result

# A piece is about four bytes of text, so tag_all reads some eight batches ahead for each thread, as the program does.
_TEXT_BYTES_PER_PIECE = 32
# A CPU's batches are small, and the engine must have work while results gather.
_LEAST_BYTES_PER_THREAD = 16 << 10
# What a record counts for besides its text, so that empty ones are bounded too.
_RECORD_BYTES = 16
_SIGNAL_CHECK_SECONDS = 0.1


def _listed(items: StrPath | Iterable[StrPath]) -> list[StrPath]:
    """A single name is not a list of its letters."""
    return [items] if isinstance(items, str | os.PathLike) else list(items)


def _check_range(name: str, value: float, most: float) -> None:
    """ctypes would wrap a number that does not fit."""
    if not 0 <= value <= most:
        raise Error(f"{name} takes a number from 0 to {most}; not {value!r}")


def _wait_for(reply: Reply) -> Result:
    """Waits in short turns: a signal that comes just before a wait, or goes to another thread, does not end it."""
    while True:
        try:
            outcome = reply.get(timeout=_SIGNAL_CHECK_SECONDS)
        except Empty:
            continue
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


class Tagger:
    """Finds nested entities. Any number of threads may use one tagger, and their texts share batches.

    `model` is a shipped name, a folder or a Hugging Face id, with "@HASH" after it if no other weights will do.
    The other arguments are the program's keys of the same names, with the same defaults.
    """

    model: str
    """NAME@HASH."""
    types: list[str]
    """All the types of entity that the model has."""
    device: str
    """In words, such as "CPU (avx512-vnni)"."""

    def __init__(
        self,
        model: StrPath = "genia-small",
        *,
        dictionaries: StrPath | Iterable[StrPath] = (),
        watch: StrPath | Iterable[StrPath] = (),
        concepts: bool = False,
        markup: Literal["none", "html", "escaped-html"] = "none",
        skip: str | Iterable[str] = (),
        newlines: Literal["wrap", "break"] = "wrap",
        types: str | Iterable[str] = (),
        min_score: float = 0,
        outermost: bool = False,
        threshold: float = 0,
        decoder: Literal["auto", "htlinker", "hit", "both"] = "auto",
        device: str = "auto",
        precision: Literal["auto", "fp32", "bf16", "fp16", "int8"] = "auto",
        threads: int = 0,
        cache: int = 32 << 20,
        module: StrPath | None = None,
    ) -> None:
        _check_range("min_score", min_score, 1)
        _check_range("threshold", threshold, 1)
        _check_range("threads", threads, 256)
        _check_range("cache", cache, 64 << 30)
        self._reader = RecordReader(markup, newlines, _listed(skip))
        kept_types = c_strings(_listed(types))
        options = _library.ht_engine_options(
            device=c_string(device),
            precision=c_choice("precision", precision, _library.PRECISIONS),
            decoder=c_choice("decoder", decoder, _library.DECODERS),
            threads=threads,
            threshold=threshold,
            min_score=min_score,
            types=kept_types,
            type_count=len(kept_types),
            module=c_string(module) if module else None,
        )
        config = _library.ht_engine_config(sizeof(_library.ht_engine_config), options, outermost, cache_bytes=cache)
        dictionary_files, watch_files = _listed(dictionaries), _listed(watch)

        with ExitStack() as cleanup:
            opened = open_model(model, cleanup)
            model_info = lib.ht_model_describe(opened).contents
            self.types = [name.decode() for name in model_info.types[: model_info.type_count]]
            linker = None
            if concepts or dictionary_files or watch_files:
                linker = open_linker(opened, self.types, dictionary_files, watch_files, cleanup)
            handle = call(lib.ht_engine_new_with, opened, config)
            cleanup.callback(lib.ht_engine_free, handle)
            self._engine = Engine(handle, linker, self.types, cleanup)
        weakref.finalize(self, self._engine.close)

        engine_info = lib.ht_engine_describe(handle).contents
        self.model = self._engine.model
        self.device = engine_info.device.decode()
        self._reader.expects_english = lib.ht_engine_language(handle) == b"en"
        bytes_per_thread = max(_TEXT_BYTES_PER_PIECE * engine_info.batch_pieces, _LEAST_BYTES_PER_THREAD)
        self._read_ahead_bytes = bytes_per_thread * engine_info.threads

    def tag(self, text: Text) -> Result:
        """Tags one record. For many, `tag_all` is faster."""
        with closing(self._tag_in_order(iter([text]))) as results:
            return next(results)

    def tag_all(self, texts: Iterable[Text]) -> Generator[Result, None, None]:
        """Yields a result for each text, in order.

        It reads only as far ahead as keeps the engine full, so `texts` may be larger than memory. A text that cannot
        be tagged raises its error in its turn. Closing the generator, or dropping it, stops the work.
        """
        if isinstance(texts, str | Mapping | Tokens):
            raise TypeError("tag_all takes several texts; pass one to tag")
        if hasattr(texts, "columns"):
            raise TypeError("a data frame would give its columns' names; pass the column that holds the texts")
        return self._tag_in_order(iter(texts))

    def _tag_in_order(self, texts: Iterator[Text]) -> Generator[Result, None, None]:
        lane = self._engine.new_lane()
        window: deque[tuple[Reply, int]] = deque()
        window_bytes = 0
        try:
            while True:
                reply = Reply()
                try:
                    record = self._reader.read(next(texts))
                    self._engine.submit(lane, record, self._reader.options, reply)
                except StopIteration:
                    break
                except Exception as error:  # It waits its turn, so that the results before it are not lost.
                    reply.put(error)
                    window.append((reply, 0))
                    break
                size = _RECORD_BYTES + sum(map(len, record.parts))
                window.append((reply, size))
                window_bytes += size
                # The oldest text does not count, so that the engine has work while it finishes a long one.
                while window and (window_bytes - window[0][1] >= self._read_ahead_bytes or not window[0][0].empty()):
                    reply, size = window.popleft()
                    window_bytes -= size
                    yield _wait_for(reply)
            while window:
                yield _wait_for(window.popleft()[0])
        finally:
            self._engine.cancel(lane)

    def close(self) -> None:
        """Stops the threads and frees the model. That also happens when the tagger is collected."""
        self._engine.close()

    def __enter__(self) -> "Tagger":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a Tagger cannot be pickled or copied: make one in each process")

    def __repr__(self) -> str:
        return f"<Tagger {self.model} on {self.device}>"
