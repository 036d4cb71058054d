"""Chooses the unlabelled text that has the most to teach."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def with_rare_keys(items: Iterable[T], keys_of: Callable[[T], Sequence[Hashable]], enough: int) -> list[T]:
    """In one fixed shuffle, the items that bring a key which those before them have had fewer than `enough` times."""
    shuffled = list(items)
    random.Random(1).shuffle(shuffled)
    seen: Counter[Hashable] = Counter()
    chosen = []
    for item in shuffled:
        keys = keys_of(item)
        if any(seen[key] < enough for key in keys):
            chosen.append(item)
            seen.update(keys)
    return chosen
