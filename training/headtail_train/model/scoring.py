"""From the decoders' probabilities to entities, by the rules of docs/model-format.md."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch

from ..data.batches import Batch, like_lengths
from ..data.text import Sentence, Word
from .model import Model

Key = tuple[int, int, int, str]  # sentence, first word, last word, type
Candidates = dict[Key, tuple[float, float]]  # p_gate and p_type
Scores = dict[Key, float]

LEAST_TYPE_PROBABILITY = 0.05


@torch.no_grad()
def candidates(
    model: Model, sentences: Sequence[Sentence], group: str, least_gate: float, pieces: int = 1024
) -> dict[str, Candidates]:
    """What each kind of decoder in `group` finds, before any threshold."""
    found: dict[str, Candidates] = {decoder.settings["kind"]: {} for decoder in model.decoders_of(group)}
    least_logit = math.log(least_gate / (1 - least_gate)) if least_gate > 0 else -math.inf
    for indices in like_lengths(sentences, pieces):
        batch = Batch.of([sentences[index] for index in indices], model.device)
        states = model(batch)
        for decoder in model.decoders_of(group):
            spans = decoder.spans(states, batch.word_mask, least_logit)
            likely = (spans.type_probability >= LEAST_TYPE_PROBABILITY) & spans.connected[:, None]
            row, kind = likely.nonzero().unbind(1)
            places = torch.stack([spans.sentence[row], spans.head[row], spans.tail[row], kind], 1).tolist()
            chances = torch.stack([spans.gate_logit[row].sigmoid(), spans.type_probability[row, kind]], 1).tolist()
            for (sentence, head, tail, index), (gate, typed) in zip(places, chances, strict=True):
                found[decoder.settings["kind"]][indices[sentence], head, tail, decoder.types[index]] = gate, typed
    return found


def scored(found: Candidates, settings: dict[str, Any]) -> Scores:
    least, weight = settings["gate"], settings["gate_weight"]
    return {key: gate**weight * typed for key, (gate, typed) in found.items() if gate >= least}


def merged(htlinker: Scores, hit: Scores, weight: float) -> Scores:
    return {key: weight * htlinker.get(key, 0) + (1 - weight) * hit.get(key, 0) for key in htlinker | hit}


def group_scores(model: Model, group: str, found: dict[str, Candidates], choice: str) -> tuple[Scores, float]:
    """The scores and the threshold that `--decoder CHOICE` gives a group."""
    settings = {decoder.settings["kind"]: decoder.settings for decoder in model.decoders_of(group)}
    if len(settings) == 1 or choice != "both":
        kind = choice if choice in settings else next(iter(settings))
        return scored(found[kind], settings[kind]), settings[kind]["threshold"]
    merge = next(merge for merge in model.settings["merges"] if merge["group"] == group)
    htlinker, hit = (scored(found[kind], settings[kind]) for kind in ("htlinker", "hit"))
    return merged(htlinker, hit, merge["htlinker_weight"]), merge["threshold"]


def trimmed(sentence: Sentence, scores: Iterable[tuple[Key, float]]) -> Iterator[tuple[Key, float]]:
    """Spans without the marks that join them to the word before, as in engine/text/names.c. Symbols are left on."""
    for (index, head, tail, kind), score in scores:
        start = next((word for word in range(head, tail + 1) if not _is_joint(sentence.words, word)), None)
        if start is not None:
            yield (index, start, tail, kind), score


def _is_joint(words: list[Word], index: int) -> bool:
    if words[index].text != "-":
        return words[index].text in ("/", ",", ";")
    if index > 0 and not words[index].spaced and words[index - 1].text not in ("(", "[", "/", ","):
        return True
    return index + 1 < len(words) and words[index + 1].spaced and not words[index + 1].text[0].isdigit()


def best_types(scores: Iterable[tuple[Key, float]]) -> list[tuple[Key, float]]:
    """Of one group's scores, only the best type of each span."""
    best: dict[tuple[int, int, int], tuple[Key, float]] = {}
    for key, score in sorted(scores, key=lambda item: (-item[1], item[0])):
        best.setdefault(key[:3], (key, score))
    return list(best.values())


def without_crossings(scores: Iterable[tuple[Key, float]]) -> Scores:
    """In order of falling score. No span depends on a lower one, so a threshold may be applied afterwards."""
    kept: Scores = {}
    taken: dict[int, list[tuple[int, int]]] = {}
    for key, score in sorted(scores, key=lambda item: (-item[1], item[0])):
        sentence, head, tail, _ = key
        others = taken.setdefault(sentence, [])
        if not any(first < head <= last < tail or head < first <= tail < last for first, last in others):
            others.append((head, tail))
            kept[key] = score
    return kept
