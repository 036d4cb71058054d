"""Results as plain Python objects, with the fields of schemas/linked-entities.avsc."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from headtail import _html
from headtail._library import ht_concept, ht_entity, lib

SCORE_UNITS = 1_000_000


@dataclass(slots=True)
class Entity:
    type: str
    text: str
    """Exactly `result.fields[field][start:end]`."""
    name: str
    """The text as a reader sees it: no markup, and single spaces."""
    field: str
    start: int
    end: int
    token_start: int | None
    token_end: int | None
    sentence: int
    score: float
    parent: int | None
    """The index of the shortest longer entity that contains this one."""
    depth: int
    ids: list[str]
    concept: int | None
    """The index of its concept, if the tagger makes concepts."""


@dataclass(slots=True)
class Sentence:
    field: str
    start: int
    end: int


@dataclass(slots=True)
class Concept:
    """One thing that a record mentions, however it is spelt there."""

    ids: list[str]
    """Empty if no dictionary is sure."""
    name: str
    type: str
    count: int
    watched: bool


@dataclass(slots=True)
class Abbreviation:
    short: str
    long: str


@dataclass
class Result:
    """What was found in one record. In a notebook it draws itself."""

    model: str
    fields: dict[str, str]
    """The text that was tagged. A str is the field "text"."""
    entities: list[Entity]
    """By field, start, longest first, then score and type."""
    sentences: list[Sentence]
    concepts: list[Concept]
    abbreviations: list[Abbreviation]
    # These two serve only the drawing.
    types: dataclasses.InitVar[Sequence[str]] = ()
    plain: dataclasses.InitVar[dict[str, _html.PlainText] | None] = None

    def __post_init__(self, types: Sequence[str], plain: dict[str, _html.PlainText] | None) -> None:
        self._types, self._plain = types, plain or {}

    def _repr_html_(self) -> str:
        return _html.draw(self.fields, self.entities, self._types, self._plain)


def _items(accessor: Callable[[Any, int], Any], result: Any) -> Iterator[Any]:
    for index in itertools.count():
        item = accessor(result, index)
        if not item:
            return
        yield item.contents


def _optional(number: int) -> int | None:
    return number if number >= 0 else None


def _read_entity(entity: ht_entity, field_names: list[str]) -> Entity:
    return Entity(
        type=entity.type.decode(),
        text=str(entity.text),
        name=str(entity.name),
        field=field_names[entity.field],
        start=entity.start,
        end=entity.end,
        token_start=_optional(entity.token_start),
        token_end=_optional(entity.token_end),
        sentence=entity.sentence,
        score=int(entity.score * SCORE_UNITS + 0.5) / SCORE_UNITS,  # Rounded as the program rounds it.
        parent=_optional(entity.parent),
        depth=entity.depth,
        ids=[],
        concept=None,
    )


def _read_concept(concept: ht_concept) -> Concept:
    ids = [identifier.decode() for identifier in concept.ids[: concept.id_count]]
    return Concept(ids, str(concept.name), concept.type.decode(), concept.count, concept.watched)


def _read_plain_texts(result: Any, field_names: list[str]) -> dict[str, _html.PlainText]:
    plain = {}
    for index, name in enumerate(field_names):
        text = lib.ht_result_plain_text(result, index)
        if text.data:
            plain[name] = _html.PlainText(bytes(text), {})
    if plain:
        for entity in result.contents.entities[: result.contents.entity_count]:
            start = lib.ht_result_plain_offset(result, entity.field, entity.byte_start)
            end = lib.ht_result_plain_offset(result, entity.field, entity.byte_end)
            plain[field_names[entity.field]].spans[entity.start, entity.end] = start, end
    return plain


def read_result(result: Any, model: str, types: Sequence[str], fields: dict[str, str]) -> Result:
    """Copies the entities and the sentences from a pointer to an ht_result."""
    found, names = result.contents, list(fields)
    entities = [_read_entity(entity, names) for entity in found.entities[: found.entity_count]]
    sentences = [Sentence(names[each.field], each.start, each.end) for each in found.sentences[: found.sentence_count]]
    return Result(model, fields, entities, sentences, [], [], types, _read_plain_texts(result, names))


def add_links(copy: Result, result: Any) -> None:
    """Copies what ht_link has added to an ht_result."""
    copy.concepts = [_read_concept(concept) for concept in _items(lib.ht_result_concept, result)]
    copy.abbreviations = [
        Abbreviation(str(each.short_form), str(each.long_form)) for each in _items(lib.ht_result_abbreviation, result)
    ]
    for index, entity in enumerate(copy.entities):
        concept: int = lib.ht_result_entity_concept(result, index)
        entity.concept, entity.ids = concept, list(copy.concepts[concept].ids)
