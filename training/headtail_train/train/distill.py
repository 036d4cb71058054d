"""Distillation: a trained model labels text, keeping how sure it was, and a smaller one learns from that."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from ..data.corpus import Example, Span, write_examples
from ..data.formats import read_examples
from ..errors import InputError
from ..export.reader import load_model
from ..model.devices import place
from ..model.model import Model
from ..model.scoring import candidates, group_scores
from ..progress import Progress, say

_LEAST_GATE = 0.1
_LEAST_SCORE = 0.04
_SENTENCES_AT_ONCE = 1000


def group_of(model: Model, wanted: str | None) -> str:
    groups = model.groups()
    if wanted in groups:
        return wanted
    if len(groups) > 1:
        raise InputError(f"{model.settings['name']} has the groups {', '.join(groups)}; name one of them")
    return groups[0]


def label(teacher: Model, examples: Sequence[Example], group: str, weight: float = 1.0) -> list[Example]:
    """One example for each sentence, scored `weight` by the teacher and the rest by the labels that it came with."""
    sentences, result = [], []
    for example in examples:
        text = example.as_text()[0]
        for sentence in teacher.tokenizer.sentences(example, teacher.most_pieces):
            sentences.append(sentence)
            result.append(Example([text[w.start : w.end] for w in sentence.words], id=example.id, doc=example.doc))
    scores = [{span[:3]: (1 - weight) * span.score for span in sentence.entities} for sentence in sentences]
    progress = Progress(0)
    for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
        found = candidates(teacher, sentences[first : first + _SENTENCES_AT_ONCE], group, _LEAST_GATE)
        for (index, head, tail, kind), score in group_scores(teacher, group, found, "both")[0].items():
            own = scores[first + index]
            own[head, tail + 1, kind] = own.get((head, tail + 1, kind), 0) + weight * score
        progress.show("labelling", min(1, (first + _SENTENCES_AT_ONCE) / len(sentences)))
    for example, own in zip(result, scores, strict=True):
        example.entities = [
            Span(*key, min(1, round(score, 3))) for key, score in sorted(own.items()) if score >= _LEAST_SCORE
        ]
    return result


def cached_labels(
    folder: Path, examples: list[Example], group: str, weight: float, keep_in: Path, device: str
) -> list[Example]:
    """`label`, kept on disk under a name that changes with the teacher and the text."""
    digest = hashlib.sha256(json.dumps([group, weight, [example.as_json() for example in examples]]).encode())
    for path in sorted([*folder.glob("*.safetensors"), *folder.glob("headtail.json")]):
        digest.update(path.read_bytes())
    kept = keep_in / f"labels-{digest.hexdigest()[:16]}.jsonl.gz"
    if not kept.exists():
        teacher = load_teacher(folder, device)
        write_examples(kept, label(teacher, examples, group_of(teacher, group), weight))
    return read_examples(kept)


def load_teacher(folder: Path, device: str) -> Model:
    teacher = load_model(folder, merge=True)
    teacher.encoder.requires_grad_(False)
    say(f"{teacher.settings['name']} runs on {place(teacher, device)}")
    return teacher
