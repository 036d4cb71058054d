"""JSON lines or one JSON array, with the fields of headtail, SpERT, W2NER or `entity_mentions`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..corpus import Example, Span, checked_spans
from .lines import LineError, at_line

_SPACE = re.compile(r"\s*")


def read(text: str, _: Path) -> list[Example]:
    examples = []
    for line, record in _records(text):
        with at_line(line):
            examples.append(_example(record))
    return examples


def _records(text: str) -> Iterator[tuple[int, Any]]:
    """Each record with the line that it starts on."""

    def past_space(index: int) -> int:
        match = _SPACE.match(text, index)
        return match.end() if match else index

    decoder, at = json.JSONDecoder(), past_space(0)
    in_array = text.startswith("[", at)
    at, line, counted = past_space(at + in_array), 1, 0
    while at < len(text) or in_array:
        line, counted = line + text.count("\n", counted, at), at
        if in_array and text.startswith("]", at):
            in_array, at = False, past_space(at + 1)
            continue
        try:
            record, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise LineError(error.lineno if in_array else line, f"not JSON: {error.msg.lower()}") from None
        except (RecursionError, ValueError):
            raise LineError(line, "the JSON is nested too deeply, or a number is too long") from None
        yield line, record
        at = past_space(end)
        if in_array and text.startswith(",", at):
            at = past_space(at + 1)


def _first(record: dict[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def _example(record: Any) -> Example:
    if not isinstance(record, dict):
        raise ValueError("a record must be a JSON object")
    tokens, text = _first(record, "tokens", "sentence"), record.get("text")
    if tokens is not None and not (isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)):
        raise ValueError("tokens must be a list of strings")
    if tokens is None and not isinstance(text, str):
        raise ValueError("the record has neither tokens nor a text")
    if re.search("[\ud800-\udfff]", "".join(tokens or [text or ""])):
        raise ValueError("the text has half of a surrogate pair")
    entities = _first(record, "entities", "entity_mentions", "ner")
    if not isinstance(entities, list | None):
        raise ValueError("entities must be a list")
    spans = checked_spans(map(_span, entities or []), len(tokens if tokens is not None else text or ""))
    names = [_first(record, "id", "sent_id", "org_id", "orig_id"), _first(record, "doc", "doc_id")]
    name, document = (None if value is None else str(value) for value in names)
    return Example(tokens, text if tokens is None else None, spans, name, document)


def _span(entity: Any) -> Span:
    if not isinstance(entity, dict):
        raise ValueError("an entity must be an object with start, end and type")
    kind = _first(entity, "type", "entity_type", "label")
    if "index" not in entity:
        if missing := [key for key in ("start", "end") if key not in entity]:
            raise ValueError(f"an entity has no {missing[0]}")
        return Span(entity["start"], entity["end"], kind, entity.get("score", 1.0))
    index = entity["index"]
    if not isinstance(index, list) or not index or not all(type(each) is int for each in index):
        raise ValueError("an entity's index must be a list of token numbers")
    if index != list(range(index[0], index[0] + len(index))):
        raise ValueError(f"the entity at {index[:20]} is discontinuous, and headtail finds only whole spans")
    return Span(index[0], index[-1] + 1, kind)
