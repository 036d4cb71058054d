"""The taggers that users run today: `python pipelines.py NAME`. Each input line is a JSON list of whole documents.

It imports nothing of ours, so that spaCy can be in an environment of its own.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

Tagger = Callable[[list[str]], list[int]]  # Returns the number of entities in each document.


def _spacy() -> Tagger:
    import spacy

    pipeline = spacy.load("en_core_web_trf", enable=["transformer", "ner"])
    return lambda texts: [len(document.ents) for document in pipeline.pipe(texts)]


def _transformers() -> Tagger:
    import transformers

    new_pipeline: Any = transformers.pipeline
    # Without a stride it drops all that follows a document's first 512 pieces.
    pipeline = new_pipeline("ner", "dslim/bert-base-NER", aggregation_strategy="simple", stride=32, device="cpu")
    return lambda texts: [len(entities) for entities in pipeline(texts)]


PIPELINES = {"en_core_web_trf": _spacy, "dslim/bert-base-NER": _transformers}

if __name__ == "__main__":
    tagger = PIPELINES[sys.argv[1]]()
    for line in sys.stdin:
        print(json.dumps(tagger(json.loads(line))), flush=True)
