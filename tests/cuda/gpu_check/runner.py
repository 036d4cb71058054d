"""Runs commands within one deadline, prints their first errors, and keeps their logs and figures in an archive."""

import contextlib
import io
import json
import os
import re
import signal
import subprocess
import tarfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

ARCHIVE = "gpu-check.tar.gz"
# A command that hangs must leave time for the others.
MAX_SHARE_OF_DEADLINE = 0.25
# The archive must stay small enough to bring back, and the output short enough to read.
MAX_LOG_BYTES = 256 << 10
MAX_ERROR_LINES = 5
MAX_LINE_LENGTH = 200

ERROR = re.compile(r"\berror\b|^emulated CUDA:|^=+ (Invalid|Barrier|Uninitialized)|^Could not run test", re.IGNORECASE)
NOISE = re.compile(r"\[ +(RUN|OK|PASSED|FAILED) +\]|\[=+\]|=*$| *\d+ FAILED TEST")
# The worker's warning. Its results are right all the same, so nothing else would show it.
NAN_WARNING = "gave a NaN"

Command = Sequence[str | Path]


class StoppedError(Exception):
    """The check cannot go on. The message says why."""


def read_log(path: Path) -> str:
    """The start and the end of a long log."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if size <= MAX_LOG_BYTES:
            return file.read().decode(errors="replace")
        start = file.read(MAX_LOG_BYTES // 2)
        file.seek(-MAX_LOG_BYTES // 2, os.SEEK_END)
        return (start + b"\n[%d bytes left out]\n" % (size - MAX_LOG_BYTES) + file.read()).decode(errors="replace")


def first_errors(log: str) -> list[str]:
    """The lines from the first error on. If none looks like an error, the last lines, which name a test that hung."""
    lines = list(dict.fromkeys(line[:MAX_LINE_LENGTH] for line in log.splitlines() if not NOISE.match(line)))
    for index, line in enumerate(lines):
        if ERROR.search(line) or NAN_WARNING in line:
            return lines[index : index + MAX_ERROR_LINES]
    return [line[:MAX_LINE_LENGTH] for line in log.splitlines()[-MAX_ERROR_LINES:]]


class Runner:
    def __init__(self, out: Path, logs: Path, deadline: float) -> None:
        self.archive = out / ARCHIVE
        self.deadline = deadline
        self.failures: list[str] = []
        self._started = time.monotonic()
        self._log_folder = logs
        self._logs: list[Path] = []
        self._summary: list[str] = []
        self._figures: list[dict[str, Any]] = []
        self._printed_errors: dict[tuple[str, ...], str] = {}
        out.mkdir(parents=True, exist_ok=True)
        logs.mkdir(parents=True, exist_ok=True)

    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def say(self, line: str) -> None:
        self._summary.append(line)
        print(line, flush=True)

    def fail(self, name: str, reason: str, log: str = "") -> None:
        self.failures.append(name)
        self.say(f"FAILED  {name}: {reason}")
        errors = tuple(first_errors(log))
        if errors in self._printed_errors:
            self.say(f"        the same errors as in: {self._printed_errors[errors]}")
        elif errors:
            self._printed_errors[errors] = name
            for line in errors:
                self.say(f"        {line}")

    def run(
        self,
        name: str,
        command: Command,
        *,
        expect: str = "",
        env: Mapping[str, str] | None = None,
        share: float = MAX_SHARE_OF_DEADLINE,
    ) -> str | None:
        """The command's output, or None if it failed. The output must contain `expect`."""
        start = self.elapsed()
        if start >= self.deadline:
            raise StoppedError(f'the deadline of {self.deadline:g} s was reached before "{name}"')
        path = self._log_folder / f"{len(self._logs) + 1:02}-{re.sub(r'[^A-Za-z0-9]+', '-', name)}.log"
        self._logs.append(path)
        limit = min(self.deadline - start, share * self.deadline)
        problem = _execute(command, path, limit, env or {})
        log = read_log(path)
        if not problem and NAN_WARNING in log:
            problem = "a batch was run again after a NaN"
        if not problem and expect not in log:
            problem = f'its output lacks "{expect}"'
        if problem:
            self.fail(name, problem, log)
        else:
            self.say(f"ok      {name:60} {self.elapsed() - start:4.0f} s")
        self.write_archive()
        if problem and self.elapsed() >= self.deadline:
            raise StoppedError(f'the deadline of {self.deadline:g} s was reached during "{name}"')
        return None if problem else log

    def measure(self, name: str, command: Command, env: Mapping[str, str] | None = None) -> None:
        """Runs a command that prints its figures as lines of JSON."""
        log = self.run(name, command, expect='"pieces_per_second"', env=env)
        for line in (log or "").splitlines():
            if line.startswith("{") and '"pieces_per_second"' in line:
                figures = json.loads(line)
                self._figures.append({"name": name, **figures})
                self.say(f"        {_describe(figures)}")
        self.write_archive()

    def write_archive(self) -> None:
        """Called after every command, so that the archive is there even if this process is killed."""
        files = {
            "summary.txt": "".join(line + "\n" for line in self._summary),
            "figures.jsonl": "".join(json.dumps(figures) + "\n" for figures in self._figures),
            **{f"logs/{path.name}": read_log(path) for path in self._logs if path.exists()},
        }
        partial = self.archive.with_suffix(".partial")
        with tarfile.open(partial, "w:gz", compresslevel=1) as archive:
            for name, text in files.items():
                data = text.encode()
                member = tarfile.TarInfo(f"gpu-check/{name}")
                member.size, member.mtime = len(data), int(time.time())
                archive.addfile(member, io.BytesIO(data))
        partial.replace(self.archive)


def _describe(figures: Mapping[str, Any]) -> str:
    parts = [f"{figures['pieces_per_second']:,.0f} pieces/s"]
    if "records_per_second" in figures:
        parts.append(f"{figures['records_per_second']:,.0f} records/s")
    if "latency_ms" in figures:
        parts.append(f"{figures['latency_ms']:.2f} ms for one sentence")
    return f"{', '.join(parts)}, on {figures['device']}"


def _execute(command: Command, log: Path, limit: float, env: Mapping[str, str]) -> str:
    """What went wrong, or nothing."""
    # The user's own settings must not change what is timed, or send the worker to a real cluster.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HEADTAIL_")}
    with log.open("wb") as output:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**inherited, "PYTHONUNBUFFERED": "1", **env},
                start_new_session=True,
            )
        except OSError as error:
            return f"cannot start {command[0]}: {error.strerror}"
    try:
        status = process.wait(limit)
    except subprocess.TimeoutExpired:
        return f"stopped after {limit:.0f} s"
    finally:
        # Its children too. A process that is stuck in the driver may never end, so the wait is bounded.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(2)
    if status < 0:
        return f"ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exit status {status}" if status else ""
