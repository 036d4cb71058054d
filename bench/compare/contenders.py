"""Each contender is a process that stays loaded, and sleeps while another has its turn."""

import fcntl
import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import IO, Any, NamedTuple, cast

from .job import PROGRAM, Job, module, pinned

PAUSE = 0.005  # Seconds between lone sentences.


class _Process(AbstractContextManager[Any]):
    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.input, self.output = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)

    def send(self, data: bytes) -> None:
        self.input.write(data)
        self.input.flush()

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()


class Tag(_Process):
    """The whole job, `headtail tag`: JSON lines in through one pipe, and entities out through another."""

    def __init__(self, job: Job, cores: list[int], *options: str) -> None:
        start = time.perf_counter()
        super().__init__(pinned(cores, PROGRAM, "tag", "-m", job.folder, "--device", "cpu", *options))
        self.job, self.writer = job, ThreadPoolExecutor(1)
        for pipe in (self.input, self.output):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
        self.lone([0])
        self.start_seconds = time.perf_counter() - start

    def _receive(self, count: int, patience: float = 0) -> None:
        """With `patience` it reads seldom until the end is near, so as not to take time from the cores under test."""
        while count > 0:
            data = os.read(self.output.fileno(), 1 << 20)
            if not data or b'"error":' in data:
                raise RuntimeError(f"headtail tag failed: {data[:200]!r}")
            count -= data.count(b"\n")
            if patience and count > 200:
                time.sleep(patience)

    def seconds(self, sample: list[int]) -> float:
        """For the sentences in the corpus's own order, not by length."""
        lines = self.job.lines(sorted(sample))
        start = time.perf_counter()
        self.writer.submit(self.send, lines)
        self._receive(len(sample), patience=0.02)
        return time.perf_counter() - start

    def lone(self, sample: list[int]) -> list[float]:
        times = []
        for index in sample:
            line = self.job.lines([index])
            time.sleep(PAUSE)
            start = time.perf_counter()
            self.send(line)
            self._receive(1)
            times.append(time.perf_counter() - start)
        return times


class Setting(NamedTuple):
    variant: str
    streams: int = 1
    batch: int = 1


class Peer(_Process):
    """One library, in `compare.peers`. It times itself."""

    def __init__(self, job: Job, cores: list[int]) -> None:
        super().__init__(pinned(cores, *module("peers", job.cache)))

    def _ask(self, setting: Setting, sample: list[int], pause: float) -> list[float]:
        self.send(json.dumps([*setting, sample, pause]).encode() + b"\n")
        return list(json.loads(self.output.readline()))

    def seconds(self, setting: Setting, sample: list[int]) -> float:
        return self._ask(setting, sample, 0)[0]

    def lone(self, setting: Setting, sample: list[int]) -> list[float]:
        return self._ask(setting, sample, PAUSE)
