"""A running engine that any number of threads and iterators share.

The library has one queue of results. A collector thread empties it, and hands each result to whoever submitted its
record. Callers only ever wait in Python, so Ctrl-C reaches them, and it never interrupts the collector.
"""

import itertools
import os
import select
import threading
import time
from contextlib import ExitStack
from ctypes import POINTER
from queue import SimpleQueue
from typing import Any

from headtail._library import Error, call, ht_record_options, ht_result, lib
from headtail._records import Record
from headtail._results import Result, add_links, read_result

_RESULTS_PER_POLL = 1024
_LEAST_BACKLOG = 32
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.001, 0.04  # Seconds.
_CLOSED = "the tagger is closed"

Reply = SimpleQueue[Result | Exception]
"""Gets exactly one item."""


class Engine:
    def __init__(self, handle: int, linker: int | None, types: list[str], cleanup: ExitStack) -> None:
        """`cleanup` frees the handles. Once the collector has started, it takes that over."""
        self.model: str = lib.ht_engine_describe(handle).contents.model.decode()
        self._handle, self._linker = handle, linker
        self._types = tuple(types)
        self._process = os.getpid()
        self._numbers = itertools.count(1)
        self._pending: dict[int, tuple[dict[str, str], Reply]] = {}
        # Guards `_closed`. It is reentrant, because the garbage collector may close an iterator at any point.
        self._lock = threading.RLock()
        self._closed = False
        self._stop = os.eventfd(0)
        cleanup.callback(os.close, self._stop)
        self._collector = threading.Thread(target=self._run, name="headtail collector", daemon=True)
        with self._lock:
            self._collector.start()
            self._cleanup = cleanup.pop_all()

    def new_lane(self) -> int:
        return next(self._numbers)

    def submit(self, lane: int, record: Record, options: ht_record_options, reply: Reply) -> None:
        if os.getpid() != self._process:
            raise Error("a tagger's threads do not survive a fork: make a Tagger in each process")
        with self._lock:
            if self._closed:
                raise Error(_CLOSED)
            number = record.struct.context = next(self._numbers)
            self._pending[number] = record.fields, reply
            try:
                call(lib.ht_engine_submit_with, self._handle, lane, record.struct, options)
            except Error:
                del self._pending[number]
                raise

    def cancel(self, lane: int) -> None:
        if os.getpid() != self._process:
            return
        with self._lock:
            if not self._closed:
                lib.ht_engine_cancel(self._handle, lane)

    def close(self) -> None:
        # A forked child shares the descriptor, and would stop its parent's collector.
        if os.getpid() != self._process:
            return
        with self._lock:
            if not self._closed:
                self._closed = True
                os.eventfd_write(self._stop, 1)
        if threading.current_thread() is not self._collector:
            self._collector.join()

    def _run(self) -> None:
        try:
            self._collect()
        finally:
            with self._lock:
                self._closed = True
            self._cleanup.close()
            for _, reply in self._pending.values():
                reply.put(Error(_CLOSED))

    def _collect(self) -> None:
        descriptors = select.poll()
        descriptors.register(lib.ht_engine_descriptor(self._handle), select.POLLIN)
        descriptors.register(self._stop, select.POLLIN)
        results = (POINTER(ht_result) * _RESULTS_PER_POLL)()
        pause = _SHORTEST_PAUSE
        while self._stop not in dict(descriptors.poll()):
            count = lib.ht_engine_poll(self._handle, results, len(results))
            for result in results[:count]:
                self._deliver(result)
            # Each batch evicts the interpreter from the CPU's caches, so waking for each is costly. While the engine
            # has a backlog, results are left to gather until about a quarter of it has finished.
            backlog = len(self._pending)
            if backlog >= _LEAST_BACKLOG and count < len(results):
                pause = min(pause * 2, _LONGEST_PAUSE) if 4 * count < backlog else max(pause / 2, _SHORTEST_PAUSE)
                time.sleep(pause)

    def _deliver(self, result: Any) -> None:
        fields, reply = self._pending.pop(result.contents.context)
        try:
            reply.put(self._finish(result, fields))
        except Exception as error:
            reply.put(error)
        finally:
            lib.ht_result_free(result)

    def _finish(self, result: Any, fields: dict[str, str]) -> Result:
        if result.contents.error.status:
            raise result.contents.error.exception()
        if not self._linker:
            return read_result(result, self.model, self._types, fields)
        call(lib.ht_link, self._linker, result)
        copy = read_result(result, self.model, self._types, fields)
        add_links(copy, result)
        return copy
