"""A spaCy component that puts nested entities in `doc.spans`. spaCy finds it through an entry point:

>>> nlp.add_pipe("headtail", config={"model": "news", "options": {"dictionaries": ["places.index"]}})
"""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

from headtail import Result, Tagger


class Component:
    """A span covers every token that its entity touches, and its `kb_id_` is the entity's first id.

    The group's `attrs` have the spans' `scores`, and the whole `entities`, `concepts` and `abbreviations` as dicts.
    """

    def __init__(self, model: str, spans_key: str, options: dict[str, Any]) -> None:
        self._model, self._spans_key, self._options = model, spans_key, options
        self._tagger, self._process = Tagger(model, **options), os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        return Component, (self._model, self._spans_key, self._options)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(doc, self._own_tagger().tag(doc.text))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 0) -> Iterator[Doc]:
        """The engine makes its own batches."""
        annotated, read = itertools.tee(docs)
        for result in self._own_tagger().tag_all(doc.text for doc in read):
            yield self._annotate(next(annotated), result)

    def _own_tagger(self) -> Tagger:
        """With `n_process`, spaCy forks."""
        if self._process != os.getpid():
            self._tagger, self._process = Tagger(self._model, **self._options), os.getpid()
        return self._tagger

    def _annotate(self, doc: Doc, result: Result) -> Doc:
        spans = [
            doc.char_span(each.start, each.end, each.type, each.ids[0] if each.ids else 0, alignment_mode="expand")
            for each in result.entities
        ]
        attrs: dict[str, list[Any]] = {"scores": [entity.score for entity in result.entities]}
        for name in "entities", "concepts", "abbreviations":
            attrs[name] = [dataclasses.asdict(item) for item in getattr(result, name)]
        doc.spans[self._spans_key] = SpanGroup(doc, name=self._spans_key, attrs=attrs, spans=spans)
        return doc


def make_component(nlp: Language, name: str, model: str, spans_key: str, options: dict[str, Any]) -> Component:
    return Component(model, spans_key, options)


# "sc" is where displaCy and spaCy's scorer look for spans.
Language.factory(
    "headtail",
    default_config={"model": "genia-small", "spans_key": "sc", "options": {}},
    assigns=["doc.spans"],
    func=make_component,
)
