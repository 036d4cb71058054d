"""Labels unlabelled news with spaCy's en_core_web_trf, as a teacher for the next news models.

It needs only spaCy, so that it can run in an environment of its own. Stop it at any time; the same command resumes.
"""

import argparse
import gzip
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
_SHORTEST = 30  # characters


def paragraphs(paths: list[Path]) -> list[str]:
    """In one fixed shuffle, so that a run that is stopped early has a sample of every file."""
    lines: list[str] = []
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            lines += (line for row in map(json.loads, file) for line in row["text"].splitlines())
    unique = [line for line in dict.fromkeys(lines) if len(line) >= _SHORTEST]
    random.Random(1).shuffle(unique)
    return unique


def names(document: Any) -> Iterator[dict[str, Any]]:
    """The teacher puts "the" and "'s" inside a name, and the news models do not."""
    for name in document.ents:
        first = 1 if name[0].lower_ == "the" else 0
        last = len(name) - 1 if name[-1].lower_ in ("'s", "’s", "'", "’") else len(name)
        if name.label_ in _TYPES and first < last:
            bare = name[first:last]
            yield {"start": bare.start_char, "end": bare.end_char, "type": _TYPES[name.label_]}


def main() -> None:
    import spacy

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="gzipped JSON lines with a text")
    parser.add_argument("-o", "--out", required=True, type=Path, help="JSON lines")
    parser.add_argument("--paragraphs", type=int, help="stop when the output has this many")
    options = parser.parse_args()
    teacher = spacy.load("en_core_web_trf", enable=["transformer", "ner"])
    with options.out.open("a+b") as out:
        out.seek(0)
        written = out.read()
        out.truncate(written.rfind(b"\n") + 1)  # A stopped run may have left half a line.
        todo = paragraphs(options.files)[written.count(b"\n") : options.paragraphs]
        for document in teacher.pipe(todo, batch_size=16):
            out.write(json.dumps({"text": document.text, "entities": list(names(document))}).encode() + b"\n")
            out.flush()


if __name__ == "__main__":
    main()
