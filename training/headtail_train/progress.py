"""Talk goes to standard error: one line that is redrawn on a terminal, and a line now and then in a log."""

import sys
import time


def say(message: str) -> None:
    """Control characters, which may have come from a user's file, are shown as escapes."""
    shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in message)
    print(("\r\x1b[K" if sys.stderr.isatty() else "") + shown, file=sys.stderr, flush=True)


class Progress:
    def __init__(self, done: float) -> None:
        self._first = done
        self._started = self._shown = time.monotonic()

    def show(self, what: str, done: float) -> None:
        """`done` runs from 0 to 1."""
        now, terminal = time.monotonic(), sys.stderr.isatty()
        if now - self._shown < (0.5 if terminal else 30) or done <= self._first:
            return
        self._shown = now
        minutes, seconds = divmod(round((now - self._started) / (done - self._first) * (1 - done)), 60)
        line = f"{what}  {done:.0%}  {minutes}:{seconds:02} left"
        print(f"\r\x1b[K{line}" if terminal else line, end="" if terminal else "\n", file=sys.stderr, flush=True)
