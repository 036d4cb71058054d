"""AdamW with a learning rate for each kind of parameter, and updates only of the embeddings that a batch used."""

from typing import Any

import torch
from torch import nn

from ..model.model import Model
from .recipe import Recipe

_WARM_UP = 0.06
_MOST_GRADIENT = 5.0
_BETAS = (0.9, 0.99)


def _encoder_rate(recipe: Recipe, model: Model) -> float:
    if recipe.learning_rate:
        return recipe.learning_rate
    if "base" in model.settings:
        return 6e-4
    return 2e-4 if model.encoder.config["hidden_size"] <= 384 else 4e-5


def _rate(name: str, encoder: float, decoder: float) -> float:
    if name.endswith((".distance", ".width", ".transitions")):
        return 10 * decoder  # These are logits themselves, and have far to go.
    if not name.startswith("encoder."):
        return decoder
    if name.endswith((".words", ".shapes")):
        return 4 * encoder
    return 2.5 * encoder if name.endswith("lora_b") else encoder


class Optimiser:
    def __init__(self, model: Model, recipe: Recipe) -> None:
        encoder_rate = _encoder_rate(recipe, model)
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        self._dense: list[nn.Parameter] = []
        self._parts: list[torch.optim.Optimizer] = []
        for name, parameter in model.named_parameters():
            if not parameter.requires_grad:
                continue
            rate = _rate(name, encoder_rate, recipe.decoder_learning_rate)
            if parameter is model.encoder.embeddings.words:
                self._parts.append(torch.optim.SparseAdam([{"params": [parameter], "peak": rate}], betas=_BETAS))
            else:
                decay = 0.01 if parameter.dim() == 2 and rate <= recipe.decoder_learning_rate else 0.0
                groups.setdefault((rate, decay), []).append(parameter)
                self._dense.append(parameter)
        dense = [{"params": each, "peak": rate, "weight_decay": decay} for (rate, decay), each in groups.items()]
        self._parts.append(torch.optim.AdamW(dense, betas=_BETAS, fused=True))

    def step(self, progress: float) -> None:
        """`progress` runs from 0 to 1 over the whole of training."""
        factor = max(0.0, min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP)))
        norm = nn.utils.get_total_norm([p.grad for p in self._dense if p.grad is not None])
        if norm > _MOST_GRADIENT:
            nn.utils.clip_grads_with_norm_(self._dense, _MOST_GRADIENT, norm)
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = group["peak"] * factor
            if norm.isfinite():
                part.step()
            part.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip(self._parts, state, strict=True):
            part.load_state_dict(saved)
