"""An encoder and the decoders that share its one pass."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..data.batches import Batch
from ..data.text import Tokenizer
from .decoder import Decoder
from .encoder import Encoder
from .layers import Arithmetic, Linear, Part, dropout


class Model(Part):
    """`settings` is headtail.json without its decoders, which keep their own entries."""

    def __init__(self, tokenizer: Tokenizer, encoder: Encoder, settings: dict[str, Any]) -> None:
        super().__init__()
        self.tokenizer = tokenizer
        self.settings = settings
        self.encoder = encoder
        self.projection: Linear | None = None
        self.decoders = nn.ModuleDict()
        self.dropout = 0.0

    @property
    def device(self) -> torch.device:
        return self.encoder.embeddings.words.device

    @property
    def width(self) -> int:
        return len(self.projection.weight) if self.projection else int(self.encoder.config["hidden_size"])

    @property
    def most_pieces(self) -> int:
        return len(self.encoder.embeddings.positions) - self.encoder.embeddings.first_position

    def compute_in(self, arithmetic: Arithmetic) -> None:
        for module in self.modules():
            if isinstance(module, Part):
                module.arithmetic = arithmetic

    def decoders_of(self, group: str | None = None) -> list[Decoder]:
        return [d for d in self.decoders.values() if isinstance(d, Decoder) and group in (None, d.group)]

    def groups(self) -> list[str]:
        return list(dict.fromkeys(decoder.group for decoder in self.decoders_of()))

    def forward(self, batch: Batch) -> Tensor:
        """The states that decoders read, (sentences, words, d), in fp32."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.arithmetic is Arithmetic.BF16):
            states = dropout(self.encoder(batch), self.dropout, self.training)
        if self.projection:
            states = dropout(functional.gelu(self.projection(states)), self.dropout, self.training)
        return states
