"""Reads the formats that nested-entity corpora come in, and tells them apart by their content."""

import re
from collections.abc import Callable
from pathlib import Path

from ...errors import InputError
from ...files import read_text
from ..corpus import Example
from . import columns, conllu, json_records, standoff, three_lines, xml_markup
from .lines import LineError, numbered

READERS: dict[str, Callable[[str, Path], list[Example]]] = {
    "json": json_records.read,
    "columns": columns.read,
    "conllu": conllu.read,
    "three-lines": three_lines.read,
    "genia-xml": xml_markup.read_genia,
    "ace": xml_markup.read_ace,
    "brat": standoff.read_brat,
    "pubtator": standoff.read_pubtator,
    "text": lambda text, _: [Example(text=line) for _, line in numbered(text) if line.strip()],
}

_SNIFFED = 1 << 16


def read_examples(path: Path, format: str | None = None, *, may_be_text: bool = False) -> list[Example]:
    """A file, or a folder of brat or ACE documents. With `may_be_text`, a file in no known format is plain text."""
    if path.is_dir():
        documents = sorted([*path.rglob("*.ann"), *path.rglob("*.apf.xml")])
        if not documents:
            raise InputError(f"{path} is a folder with no .ann or .apf.xml file; name a file")
        return [example for document in documents for example in read_examples(document, format)]
    if format in (None, "brat") and path.suffix == ".txt" and path.with_suffix(".ann").exists():
        path = path.with_suffix(".ann")
    text = read_text(path)
    format = format or detect(text[:_SNIFFED], path) or ("text" if may_be_text else None)
    first = next((number for number, line in numbered(text[:_SNIFFED]) if line.strip()), None)
    if format is None and first:
        raise InputError(f"{path}:{first}: not a known format of labelled text; docs/training.md lists them")
    try:
        examples = READERS[format](text, path) if format else []
    except LineError as error:
        raise InputError(f"{path}:{error.line}: {error}") from None
    if not examples:
        raise InputError(f"{path} holds no text")
    return examples


def detect(start: str, path: Path) -> str | None:
    if path.suffix == ".ann":
        return "brat"
    if re.match(r'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$', start):
        return "json"
    if re.match(r"\s*<(\?xml|!DOCTYPE|set>|source_file|article>|sentence>)", start):
        return "ace" if "<source_file" in start else "genia-xml"
    if re.match(r"\s*[^\s|]+\|t\|", start):
        return "pubtator"
    lines = [line for _, line in numbered(start)]
    for name, module in (("conllu", conllu), ("columns", columns), ("three-lines", three_lines)):
        if module.fits(lines):
            return name
    return None
