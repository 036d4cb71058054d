"""Sentences of newswire from the patterns in text/."""

import random
import re
from collections.abc import Iterable
from importlib.resources import files

from ..common.labelled import Labelled, parse

_SLOT = re.compile(r"\{(\w+)\}")


class Patterns:
    """`{city}` stands for one of that slot's choices, and `{CITY}` for the same in capitals."""

    def __init__(self, text: str) -> None:
        self._choices: dict[str, list[str]] = {}
        self._learnt: dict[str, list[str]] = {}
        slot, form = "", "{}"
        for line in text.splitlines():
            if line.startswith("=="):
                slot, *kind = line.split()[1:]
                form = f"[{{}}]{kind[0]}" if kind else "{}"
            elif line and not line.startswith("#"):
                self._choices.setdefault(slot, []).extend(form.format(choice.strip()) for choice in line.split("|"))

    @classmethod
    def newswire(cls) -> "Patterns":
        folder = files(__package__) / "text"
        return cls("\n".join((folder / name).read_text(encoding="utf-8") for name in ("names.txt", "newswire.txt")))

    def learn(self, slot: str, names: Iterable[Labelled]) -> None:
        """From now on, a third of the slot's choices are among `names`."""
        plain = (name for name in names if not re.search(r"[\[\]{}]", "".join(name.tokens)))
        self._learnt[slot] = sorted({str(name) for name in plain})

    def make(self, slot: str, rng: random.Random) -> Labelled:
        return parse(self._expand(slot, rng))

    def _expand(self, slot: str, rng: random.Random) -> str:
        if slot.isupper():
            return self._expand(slot.lower(), rng).upper()
        learnt = self._learnt.get(slot)
        choice = rng.choice(learnt if learnt and rng.random() < 1 / 3 else self._choices[slot])
        return _SLOT.sub(lambda inner: self._expand(inner[1], rng), choice)
