"""The program with a terminal on one of its outputs."""

import contextlib
import os
import pty
import subprocess
import termios

from support.program import PROGRAM


def on_terminal(stream, *arguments, stdin=subprocess.DEVNULL, columns=80, env=None, **other_stream):
    """What the program writes to `stream`, "stdout" or "stderr", when that is a terminal."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    inherited = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS")}
    with subprocess.Popen(
        [PROGRAM, *map(str, arguments)],
        stdin=stdin,
        env={**inherited, "TERM": "xterm-256color", **(env or {})},
        **{stream: theirs},
        **other_stream,
    ) as process:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal with EIO.
            while data := os.read(ours, 65536):
                shown += data
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode().replace("\r\n", "\n")
