"""Each contender is a process that stays loaded, and sleeps while another has its turn."""

import fcntl
import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from .job import PROGRAM, Figures, Job, json_lines, module, pinned

PAUSE = 0.005  # Seconds between lone sentences.


class _Process(AbstractContextManager[Any]):
    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.input, self.output = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)

    def send(self, data: bytes) -> None:
        self.input.write(data)
        self.input.flush()

    def _cpu_time(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()


class Tag(_Process):
    """The whole job, `headtail tag`: JSON lines in through one pipe, and entities out through another."""

    def __init__(self, model: Path, records: list[Figures], cores: list[int]) -> None:
        super().__init__(pinned(cores, PROGRAM, "tag", "-m", model, "--device", "cpu"))
        self.records, self.writer = records, ThreadPoolExecutor(1)
        for pipe in (self.input, self.output):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
        self.lone([0])

    def _receive(self, count: int, interval: float = 0) -> None:
        """It sleeps between reads until the end is near, so as not to take time from the cores under test."""
        while count > 0:
            data = os.read(self.output.fileno(), 1 << 20)
            if not data or b'"error":' in data:
                raise RuntimeError(f"headtail tag failed: {data[:200]!r}")
            count -= data.count(b"\n")
            if interval and count > 200:
                time.sleep(interval)

    def seconds(self, sample: list[int]) -> float:
        """For the sentences in the corpus's own order, not by length."""
        lines = json_lines(self.records, sorted(sample))
        start = time.perf_counter()
        self.writer.submit(self.send, lines)
        self._receive(len(sample), interval=0.02)
        return time.perf_counter() - start

    def cpu_seconds(self) -> float:
        """For all the records. A fast model goes over them several times, since the clock ticks slowly."""
        start, passes = self._cpu_time(), 0
        while self._cpu_time() - start < 1:
            self.seconds(list(range(len(self.records))))
            passes += 1
        return (self._cpu_time() - start) / passes

    def lone(self, sample: list[int]) -> list[float]:
        times = []
        for index in sample:
            line = json_lines(self.records, [index])
            time.sleep(PAUSE)
            start = time.perf_counter()
            self.send(line)
            self._receive(1)
            times.append(time.perf_counter() - start)
        return times


class Pipeline(_Process):
    """Another tagger's whole job, in `pipelines.py`."""

    def __init__(self, name: str, python: str, cores: list[int]) -> None:
        # -I keeps our PYTHONPATH, and this folder, out of the peer's environment.
        command = python, "-I", Path(__file__).with_name("pipelines.py"), name
        super().__init__(pinned(cores, "env", f"OMP_NUM_THREADS={len(cores)}", *command))
        self.name = name
        self.cpu_seconds(["The Bank of England met in London."])

    def cpu_seconds(self, texts: list[str]) -> float:
        start = self._cpu_time()
        self.send(json.dumps(texts).encode() + b"\n")
        counts = json.loads(self.output.readline() or "[]")
        if len(counts) != len(texts):
            raise RuntimeError(f"{self.name} failed")
        return self._cpu_time() - start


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
