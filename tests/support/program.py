"""Where the built program is, and how tests call it."""

import gzip
import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HT_TEST_BUILD", ROOT / "build"))
PROGRAM = BUILD / "headtail"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "headtail-dev"


def headtail(*arguments, stdin=b"", status=0, env=None, timeout=300):
    """Runs the program to its end. Output comes back as text; `status=None` accepts any exit status."""
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env={**os.environ, **(env or {})},
        timeout=timeout,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert status is None or done.returncode == status, f"exit {done.returncode}: {done.stderr}"
    return done


def parse_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def tag(records, *arguments, **options):
    """The results of `headtail tag` for a list of JSON records."""
    lines = "".join(json.dumps(record) + "\n" for record in records)
    return parse_lines(headtail("tag", *arguments, stdin=lines, **options).stdout)


def read_corpus(path):
    return parse_lines(gzip.decompress(path.read_bytes()).decode())
