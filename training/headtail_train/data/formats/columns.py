"""One token a line, with a column of tags for each level of nesting: IOB1, IOB2, BIOES or BILOU.

This covers CoNLL-2003, JNLPBA, GermEval, LitBank and Universal NER.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from ..corpus import Example, Span, checked_spans
from .lines import Line, LineError, blocks, numbered

_TAG = re.compile(r"O|[BIESLU]-.+")
_DOCUMENT = re.compile(r"###(MEDLINE:\S+)|# newdoc id = (.+)")
_PHRASE_TAGS = {"B-NP", "I-NP", "B-VP", "I-VP", "B-PP", "I-PP"}


def _cells(line: str) -> list[str]:
    return [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")] if "\t" in line else re.findall("[^ ]+", line)


def _has_tag(line: str) -> bool:
    return any(_TAG.fullmatch(cell) for cell in _cells(line)[1:])


def _is_token(line: str) -> bool:
    """A line that starts with # is a comment unless it is the token "#..." with its tags."""
    return bool(_TAG.fullmatch(_cells(line)[-1])) if line.startswith("#") else not line.startswith("-DOCSTART-")


def fits(lines: list[str]) -> bool:
    tokens = [line for line in lines if line.strip() and _is_token(line)][:200]
    return 2 * sum(map(_has_tag, tokens)) > len(tokens)


def read(text: str, _: Path) -> list[Example]:
    sentences: list[tuple[list[Line], str | None]] = []
    document = None
    for block in blocks(numbered(text)):
        for _number, line in block:
            if match := _DOCUMENT.fullmatch(line):
                document = match[1] or match[2]
        if lines := [line for line in block if _is_token(line[1])]:
            sentences.append((lines, document))
    tables = [[_cells(line) for _, line in lines] for lines, _ in sentences]
    rows = [row for table in tables for row in table]
    counted = [table[0][0] == "1" and table[-1][0] == str(len(table)) and len(table[0]) > 2 for table in tables]
    token_column = int(2 * sum(counted) > len(counted))
    tag_columns = _tag_columns(rows, token_column)
    examples = []
    for (lines, document), table in zip(sentences, tables, strict=True):
        for (number, _line), row in zip(lines, table, strict=True):
            _check(row, token_column, tag_columns, number)
        spans = [span for column in tag_columns for span in _spans([row[column] for row in table])]
        examples.append(
            Example([row[token_column] for row in table], None, checked_spans(spans, len(table)), doc=document)
        )
    return examples


def _tag_columns(rows: list[list[str]], token_column: int) -> list[int]:
    """Those in which most cells are tags, but for CoNLL-2003's column of phrases."""
    found = []
    widths = sorted(map(len, rows))
    for column in range(token_column + 1, widths[len(rows) // 2] if rows else 0):
        tags = [row[column] for row in rows if column < len(row) and _TAG.fullmatch(row[column])]
        if 2 * len(tags) > len(rows) and 2 * sum(tag in _PHRASE_TAGS for tag in tags) <= len(tags):
            found.append(column)
    return found


def _check(row: list[str], token_column: int, tag_columns: list[int], line: int) -> None:
    if not tag_columns or len(row) <= tag_columns[-1]:
        raise LineError(line, "the line lacks a column of tags, such as O or B-PER")
    if not row[token_column]:
        raise LineError(line, f"there is no token in column {token_column + 1}")
    for column in tag_columns:
        if not _TAG.fullmatch(row[column]):
            raise LineError(line, f"{row[column][:40]!r} in column {column + 1} is not a tag, such as O or B-PER")


def _spans(tags: list[str]) -> Iterator[Span]:
    start, kind = 0, ""
    for index, tag in enumerate([*tags, "O"]):
        if kind and (tag[0] in "OBSU" or tag[2:] != kind or tags[index - 1][0] in "ESLU"):
            yield Span(start, index, kind)
            kind = ""
        if not kind:
            start, kind = index, tag[2:]
