"""What the engine is tested against: a model folder run by PyTorch in fp32, and tiny folders to run."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch

from .data.batches import Batch
from .data.text import Sentence
from .export.reader import load_model
from .model.model import Model
from .model.scoring import best_types, candidates, group_scores, trimmed, without_crossings
from .random_models import SAMPLE, random_model

__all__ = ["SAMPLE", "Oracle", "load", "random_model"]

SpanKey = tuple[int, int, str]  # first word, last word, type


class Oracle:
    """A sentence is its tokens joined by spaces and cut into BERT's words, and spans count those words."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def sentence(self, tokens: Sequence[str]) -> Sentence:
        return self.model.tokenizer.sentence(self.model.tokenizer.words(" ".join(tokens)))

    @torch.no_grad()
    def spans(self, tokens: Sequence[str]) -> dict[str, dict[SpanKey, tuple[float, float, bool]]]:
        """For each decoder by name, every span's (gate_logit, logit, connected), as in ht_trace."""
        batch = Batch.of([self.sentence(tokens)], self.model.device)
        states, result = self.model(batch), {}
        for decoder in self.model.decoders_of():
            spans = decoder.spans(states, batch.word_mask, -math.inf)
            columns = (spans.head, spans.tail, spans.gate_logit, spans.logit, spans.connected)
            result[decoder.name] = {
                (head, tail, kind): (gate, logit, connected)
                for head, tail, gate, logits, connected in zip(*(column.tolist() for column in columns), strict=True)
                for kind, logit in zip(decoder.types, logits, strict=True)
            }
        return result

    def entities(self, tokens: Sequence[str], decoder: str | None = None) -> dict[SpanKey, float]:
        """Each entity's score, best first. `decoder` is htlinker, hit or both; by default, the model's own choice."""
        choice = decoder or self.model.settings["default_decoder"]
        sentence, above = self.sentence(tokens), []
        for group in self.model.groups():
            scores, threshold = group_scores(self.model, group, candidates(self.model, [sentence], group, 0), choice)
            above += best_types(trimmed(sentence, (item for item in scores.items() if item[1] >= threshold)))
        return {key[1:]: score for key, score in without_crossings(above).items()}


def load(folder: Path | str) -> Oracle:
    return Oracle(load_model(Path(folder), merge=True))
