"""BC5CDR's raw abstracts as sentences to train on."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, pairwise
from pathlib import Path

from .labelled import Labelled, Row, Span, read_rows, spans_of, write_rows

HELD_OUT_EVERY = 5

_WORD = re.compile(r"[^\W_]+|\S")
_GAP = re.compile(r"\n|(?<=[.?!])(?<!\bvs\.)(?<!\bal\.)(?<!\b[a-z]\.[a-z]\.) +(?=[A-Z(0-9])")


def sentences_of(abstract: Row) -> Iterator[Labelled]:
    """Never cuts within an entity. An entity that starts or ends within a word cannot be found, and is left out."""
    text, entities = abstract["text"], spans_of(abstract)
    cuts = [gap.end() for gap in _GAP.finditer(text) if not any(e.start < gap.end() < e.end for e in entities)]
    for start, end in pairwise([0, *cuts, len(text)]):
        words = list(_WORD.finditer(text, start, end))
        starts = {word.start(): index for index, word in enumerate(words)}
        ends = {word.end(): index + 1 for index, word in enumerate(words)}
        spans = (Span(starts[e.start], ends[e.end], e.type) for e in entities if e.start in starts and e.end in ends)
        if words:
            yield Labelled(tuple(word[0] for word in words), tuple(spans))


def instructive(sentences: Iterable[Labelled]) -> Iterator[Labelled]:
    """An abstract repeats its names. Of its sentences that bring no new one, every other is enough to learn from."""
    seen: set[str] = set()
    spare = cycle((False, True))
    for sentence in sentences:
        names = {" ".join(sentence.tokens[span.start : span.end]).lower() for span in sentence.spans}
        if not names <= seen or next(spare):
            yield sentence
        seen |= names


def _sentence_rows(abstracts: list[Row], choose: Callable[[Iterator[Labelled]], Iterator[Labelled]]) -> Iterator[Row]:
    for abstract in abstracts:
        for index, sentence in enumerate(choose(sentences_of(abstract))):
            yield sentence.row(f"{abstract['id']}-{index}") | {"doc": abstract["id"]}


def prepare(corpora: Path, out: Path) -> None:
    """BC5CDR's dev split is as large as its train split. A fifth of it is enough to choose a threshold."""
    train = list(read_rows(corpora / "bc5cdr/train.jsonl.gz"))
    dev = list(read_rows(corpora / "bc5cdr/dev.jsonl.gz"))
    train += [abstract for index, abstract in enumerate(dev) if index % HELD_OUT_EVERY]
    write_rows(out / "train.jsonl.gz", _sentence_rows(train, instructive))
    write_rows(out / "dev.jsonl.gz", _sentence_rows(dev[::HELD_OUT_EVERY], iter))
