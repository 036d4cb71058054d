"""Labels unlabelled news with spaCy's en_core_web_trf, as a teacher for the news model.

It needs only spaCy and training/ on PYTHONPATH, so that it can run in an environment of its own.
Stop it at any time; the same command resumes.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from headtail_train.model.frozen import FrozenWeight
from headtail_train.model.native import library
from headtail_train.model.native.products import Int8Matrix
from torch import Tensor, nn

from ..common.labelled import read_rows
from .unlabelled import paragraphs

_TYPES = {
    "PERSON": "PER",
    "ORG": "ORG",
    "GPE": "LOC",
    "LOC": "LOC",
    "FAC": "LOC",
    "EVENT": "EVENT",
    "PRODUCT": "MISC",
    "WORK_OF_ART": "MISC",
    "LAW": "MISC",
}
_SORTED = 250  # paragraphs at a time


def in_like_lengths(lines: list[str]) -> list[str]:
    """A batch of those is padded less."""
    return [line for first in range(0, len(lines), _SORTED) for line in sorted(lines[first : first + _SORTED], key=len)]


def names(document: Any) -> Iterator[dict[str, Any]]:
    """The teacher puts "the" and "'s" inside a name, and the news models do not."""
    for name in document.ents:
        first = 1 if name[0].lower_ == "the" else 0
        last = len(name) - 1 if name[-1].lower_ in ("'s", "’s", "'", "’") else len(name)
        if name.label_ in _TYPES and first < last:
            bare = name[first:last]
            yield {"start": bare.start_char, "end": bare.end_char, "type": _TYPES[name.label_]}


def _run_in_int8(layer: Any) -> None:
    """On the trainer's kernels, which are several times as fast as PyTorch's fp32."""
    weight = FrozenWeight(layer.weight, Int8Matrix)

    def forward(x: Tensor) -> Tensor:
        rows = x.flatten(end_dim=-2).contiguous()
        return weight.matrix(rows, backward=False).times(rows, None, layer.bias.detach()).view(*x.shape[:-1], -1)

    layer.forward = forward


def main() -> None:
    import spacy

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="JSON lines with a text")
    parser.add_argument("-o", "--out", required=True, type=Path, help="JSON lines")
    parser.add_argument("--paragraphs", type=int, help="stop when the output has this many")
    parser.add_argument("--as-peer", action="store_true", help="label every text, whole, in order and in fp32")
    options = parser.parse_args()
    teacher = spacy.load("en_core_web_trf", enable=["transformer", "ner"])
    if library.available() and not options.as_peer:
        encoder = next(shim._model for node in teacher.get_pipe("transformer").model.walk() for shim in node.shims)
        for layer in encoder.modules():
            if isinstance(layer, nn.Linear):
                _run_in_int8(layer)
    if options.as_peer:
        texts = [row["text"] for path in options.files for row in read_rows(path)]
    else:
        texts = in_like_lengths(paragraphs(options.files))
    with options.out.open("a+b") as out:
        out.seek(0)
        written = out.read()
        out.truncate(written.rfind(b"\n") + 1)  # A stopped run may have left half a line.
        todo = texts[written.count(b"\n") : options.paragraphs]
        for document in teacher.pipe(todo, batch_size=8):
            out.write(json.dumps({"text": document.text, "entities": list(names(document))}).encode() + b"\n")
            out.flush()


if __name__ == "__main__":
    main()
