"""What HTLinker and HIT have in common."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from ..data.batches import Targets


@dataclass
class Spans:
    """Spans that passed a decoder's gate. `head` and `tail` are the first word and the last."""

    sentence: Tensor  # (spans)
    head: Tensor
    tail: Tensor
    gate_logit: Tensor
    logit: Tensor  # (spans, types)
    type_probability: Tensor  # (spans, types)
    connected: Tensor  # (spans)


class Decoder(nn.Module):
    """`settings` is the decoder's entry in headtail.json. States are (sentences, words, d); masks lack the d."""

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        self.settings = settings
        self.name: str = settings["name"]
        self.group: str = settings["group"]
        self.types: list[str] = settings["types"]

    def loss(self, states: Tensor, mask: Tensor, targets: Targets) -> Tensor:
        """Summed over the batch."""
        raise NotImplementedError

    def spans(self, states: Tensor, mask: Tensor, least_gate_logit: float) -> Spans:
        raise NotImplementedError

    def ablate(self, switches: Collection[str]) -> None:
        """Takes out the parts that the papers' ablations do. Only for a decoder that is not yet trained."""
        raise NotImplementedError
