"""The encoder over packed batches: one row for each piece, so that no matrix product is spent on padding."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..data.batches import Batch
from .families import first_position
from .layers import AddAndNorm, Linear, Part, SelfAttention, dropout
from .native import functions


class Layer(Part):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        hidden, inner, eps = config["hidden_size"], config["intermediate_size"], config["layer_norm_eps"]
        self.attention = SelfAttention(config["num_attention_heads"])
        self.qkv = Linear(hidden, 3 * hidden, random=False)
        self.attention_output = Linear(hidden, hidden, random=False)
        self.attention_norm = AddAndNorm(hidden, eps)
        self.intermediate = Linear(hidden, inner, random=False)
        self.output = Linear(inner, hidden, random=False)
        self.output_norm = AddAndNorm(hidden, eps)

    def adapt(self, rank: int) -> None:
        """Trains an adapter beside each matrix, and the layer norms."""
        for linear in (self.qkv, self.attention_output, self.intermediate, self.output):
            linear.adapt(rank)
        self.attention_norm.requires_grad_(True)
        self.output_norm.requires_grad_(True)

    def forward(self, x: Tensor, batch: Batch, rate: float) -> Tensor:
        context = self.attention(self.qkv(x), batch.starts, batch.lengths)
        x = self.attention_norm(x, self.attention_output(context), rate)
        inner = self.intermediate(x)  # (rows, inner)
        inner = functions.apply(functions.Gelu, inner) if self.native else functional.gelu(inner)
        result: Tensor = self.output_norm(x, self.output(inner), rate)
        return result


class Embeddings(nn.Module):
    """A piece's vector is a row of `words` plus a row of `shapes`: "Cell" and "cell" can share what they learn."""

    row_of_piece: Tensor
    shape_of_piece: Tensor

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        hidden, pieces = config["hidden_size"], config["vocab_size"]
        width = config.get("embedding_size", hidden)
        self.first_position = first_position(config)
        self.words = nn.Parameter(torch.empty(pieces, width))
        self.shapes = nn.Parameter(torch.zeros(1, width))
        self.positions = nn.Parameter(torch.empty(config["max_position_embeddings"], width))
        self.token_types: nn.Parameter | None = None
        if "type_vocab_size" in config:
            self.token_types = nn.Parameter(torch.zeros(config["type_vocab_size"], width), requires_grad=False)
        self.norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.project = Linear(width, hidden, random=False) if width != hidden else None
        self.register_buffer("row_of_piece", torch.arange(pieces))
        self.register_buffer("shape_of_piece", torch.zeros(pieces, dtype=torch.long))

    def lookup(self, pieces: Tensor) -> Tensor:
        words = functional.embedding(self.row_of_piece[pieces], self.words, sparse=True)
        return words + functional.embedding(self.shape_of_piece[pieces], self.shapes)

    def forward(self, batch: Batch) -> Tensor:
        x = self.lookup(batch.pieces) + functional.embedding(batch.positions + self.first_position, self.positions)
        if self.token_types is not None:
            x = x + self.token_types[0]
        x = self.norm(x)
        result: Tensor = self.project(x) if self.project else x
        return result


class Encoder(Part):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.config = config
        self.dropout = 0.0
        self.embeddings = Embeddings(config)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config["num_hidden_layers"]))

    def each_layer(self) -> list[Layer]:
        return [layer for layer in self.layers if isinstance(layer, Layer)]

    def forward(self, batch: Batch) -> Tensor:
        """Each word's state, the mean of its pieces: (sentences, most words, hidden)."""
        x = self.embeddings(batch)  # (rows, hidden)
        x = dropout(x.bfloat16() if self.native else x, self.dropout, self.training)
        for layer in self.layers:
            x = layer(x, batch, self.dropout)
        words = torch.zeros(batch.word_mask.numel() + 1, x.shape[1], device=x.device)
        words = words.index_add(0, batch.word_of_piece, x * batch.share_of_word[:, None])
        return words[:-1].view(*batch.word_mask.shape, -1)
