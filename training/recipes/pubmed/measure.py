"""The pubmed model's scores, beside those of the genia model in the same run."""

from collections.abc import Iterator
from pathlib import Path

from ..common.abstracts import HELD_OUT_EVERY
from ..common.labelled import Labelled, read_rows, spans_of
from ..common.scoring import Case, children_cpu_seconds, of_types, score, sentence_case, table_row, tag

CDR_TYPES = ("chemical", "disease")
GENIA_TYPES = ("DNA", "RNA", "protein", "cell_line", "cell_type")


def report(corpora: Path, program: Path, model: str, peer: str, split: str) -> Iterator[str]:
    rows = list(read_rows(corpora / f"bc5cdr/{split}.jsonl.gz"))[:: HELD_OUT_EVERY if split == "dev" else 1]
    abstracts = [Case({"text": row["text"]}, tuple(spans_of(row))) for row in rows]
    found = tag(program, model, abstracts)
    yield table_row(f"BC5CDR {split}, {len(abstracts)} raw abstracts", "entities", "F1")
    yield "|---|--:|---|"
    for types in (CDR_TYPES, *zip(CDR_TYPES)):
        result = score(abstracts, found, of_types(*types))
        yield table_row(" and ".join(types), result.gold, result)

    rows = list(read_rows(corpora / f"genia/{split}.jsonl.gz"))
    sentences = [sentence_case(Labelled(tuple(row["tokens"]), tuple(spans_of(row)))) for row in rows]
    yield ""
    yield table_row(f"GENIA {split}, {len(sentences)} sentences", "F1", "CPU seconds")
    yield "|---|---|--:|"
    for name in (model, peer):
        before = children_cpu_seconds()
        found = tag(program, name, sentences)
        seconds = children_cpu_seconds() - before
        yield table_row(Path(name).name, score(sentences, found, of_types(*GENIA_TYPES)), f"{seconds:.1f}")
