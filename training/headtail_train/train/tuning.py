"""Chooses gates, thresholds, the merge and the default decoder on the dev split."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ..data.text import Sentence
from ..model.model import Model
from ..model.scoring import Candidates, Key, Scores, best_types, candidates, merged, scored, without_crossings

THRESHOLDS = np.arange(15, 86) / 100
_GATES = (0.1,)
_GATE_WEIGHTS = (0.25, 0.5, 1.0)
_MERGE_WEIGHTS = (0.5, 0.35, 0.65)
# HIT costs several times what HTLinker does, so it must earn this much F1 to be part of the default.
_WORTH_ITS_COST = 0.3


class Point(NamedTuple):
    f1: float
    precision: float
    recall: float
    threshold: float


class Gold:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.keys = {
            (index, span.start, span.end - 1, span.type)
            for index, sentence in enumerate(sentences)
            for span in sentence.entities
            if span.score >= 0.5
        }
        self.marked = [sentence.marked for sentence in sentences]
        self.count = len(self.keys) + sum(sentence.unreachable for sentence in sentences)

    def _is_marked(self, key: Key) -> bool:
        """A find is neither right nor wrong if the sentence's corpus is silent on its type."""
        marked = self.marked[key[0]]
        return not marked or key[3] in marked

    def sweep(self, scores: Scores) -> list[Point]:
        """In percent, at each of THRESHOLDS."""
        kept = without_crossings(best_types(item for item in scores.items() if item[1] >= THRESHOLDS[0]))
        kept = {key: score for key, score in kept.items() if self._is_marked(key)}
        right_so_far = np.cumsum([0, *(key in self.keys for key in kept)])
        taken = np.searchsorted(-np.array(list(kept.values())), -THRESHOLDS, side="right")
        return [
            Point(200 * right / max(n + self.count, 1), 100 * right / max(n, 1), 100 * right / max(self.count, 1), at)
            for right, n, at in zip(right_so_far[taken].tolist(), taken.tolist(), THRESHOLDS.tolist(), strict=True)
        ]

    def best(self, scores: Scores) -> Point:
        """The top of the smoothed curve: a lone peak is luck, and would not carry over to other text."""
        points = self.sweep(scores)
        smoothed = np.convolve(np.pad([point.f1 for point in points], 5, mode="edge"), np.bartlett(13)[1:-1], "valid")
        return points[int(np.argmax(smoothed - 1e-6 * abs(THRESHOLDS - 0.5)))]


def tune(model: Model, dev: dict[str, list[Sentence]]) -> dict[str, dict[str, float]]:
    """Sets the model's thresholds. Returns the F1 of each choice of decoder, for each group in `dev`."""
    results = {
        group: _tune_group(model, group, candidates(model, sentences, group, min(_GATES)), Gold(sentences))
        for group, sentences in dev.items()
    }
    if choices := [result for result in results.values() if "both" in result]:
        handicaps = {"htlinker": 0, "hit": _WORTH_ITS_COST, "both": _WORTH_ITS_COST}
        model.settings["default_decoder"] = max(
            handicaps, key=lambda choice: sum(result[choice] - handicaps[choice] for result in choices)
        )
    return results


def _tune_group(model: Model, group: str, found: dict[str, Candidates], gold: Gold) -> dict[str, float]:
    results, scores = {}, {}
    for decoder in model.decoders_of(group):
        kind = decoder.settings["kind"]
        trials = [{"gate": gate, "gate_weight": weight} for gate, weight in product(_GATES, _GATE_WEIGHTS)]
        point, trial = max(((gold.best(scored(found[kind], t)), t) for t in trials), key=lambda pair: pair[0].f1)
        decoder.settings.update(trial, threshold=point.threshold)
        results[kind], scores[kind] = point.f1, scored(found[kind], trial)
    if len(scores) == 2:
        points = {weight: gold.best(merged(scores["htlinker"], scores["hit"], weight)) for weight in _MERGE_WEIGHTS}
        weight = max(points, key=lambda weight: points[weight].f1)
        merge = next(merge for merge in model.settings["merges"] if merge["group"] == group)
        merge.update(htlinker_weight=weight, threshold=points[weight].threshold)
        results["both"] = points[weight].f1
    return {choice: round(f1, 2) for choice, f1 in results.items()}


def default_f1(model: Model, results: dict[str, dict[str, float]]) -> float:
    """The mean over the groups, each with the decoder that it runs by default."""
    choice = model.settings["default_decoder"]
    return sum(result.get(choice, max(result.values())) for result in results.values()) / len(results)
