"""HTLinker: tag the words that start an entity, then for each of them the words that end one, by type."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..data.batches import Targets
from .decoder import Decoder, Spans
from .layers import Linear

# Tails are also trained on wrong heads above this logit, so that they learn to turn such a head down.
_PROPOSED = -2.5
_NEVER = -30.0


class HTLinker(Decoder):
    def __init__(self, settings: dict[str, Any], width: int, eps: float, distances: int = 32) -> None:
        super().__init__(settings)
        self.eps = eps
        self.head = Linear(width, 1)
        self.gain = Linear(width, width)
        self.shift = Linear(width, width)
        self.tail = Linear(width, len(self.types))
        self.distance = nn.Parameter(torch.zeros(distances, len(self.types)))
        for zero in (self.gain.weight, self.shift.weight, self.shift.bias):
            nn.init.zeros_(zero)
        nn.init.ones_(self.gain.bias)
        nn.init.constant_(self.head.bias, -2)
        nn.init.constant_(self.tail.bias, -4)

    def ablate(self, switches: Collection[str]) -> None:
        """What is frozen at its starting value has no effect."""
        self.gain.weight.requires_grad_("no-conditional-norm" not in switches)
        self.shift.weight.requires_grad_("no-conditional-norm" not in switches)
        self.distance.requires_grad_("no-position" not in switches)

    @torch.no_grad()
    def expect(self, longest: int) -> None:
        """The last row stands for every greater distance, and sees too few sentences to learn how rare those are."""
        if longest < len(self.distance) and self.distance.requires_grad:
            self.distance[-1] = _NEVER
        elif self.distance[-1].max() < _NEVER / 2:
            self.distance[-1] = self.distance[-2]

    def tail_logits(self, states: Tensor, sentence: Tensor, head: Tensor) -> Tensor:
        """(heads, words, types). Each head's gain is folded into the tail matrix: the words are normalised once."""
        normal = functional.layer_norm(states, states.shape[-1:], eps=self.eps)
        condition = states[sentence, head]  # (heads, d)
        matrices = self.gain(condition)[:, None] * self.tail.weight  # (heads, types, d)
        # Each head takes a slot in its sentence, so that one product a sentence serves all of its heads.
        slot = torch.arange(len(head), device=head.device) - torch.searchsorted(sentence, sentence)
        slots = matrices.new_zeros(len(states), int(slot.max()) + 1 if len(slot) else 1, *matrices.shape[1:])
        slots = slots.index_put((sentence, slot), matrices)
        logits = (slots.flatten(1, 2) @ normal.mT).unflatten(1, slots.shape[1:3])[sentence, slot].mT
        distance = (torch.arange(states.shape[1], device=head.device) - head[:, None]).clamp(0, len(self.distance) - 1)
        shifts = self.tail(self.shift(condition))[:, None]
        result: Tensor = logits + shifts + functional.embedding(distance, self.distance)
        return result

    def loss(self, states: Tensor, mask: Tensor, targets: Targets) -> Tensor:
        words = mask.shape[1]
        place = targets.sentence * words + targets.head
        head_logits = self.head(states)[..., 0]
        is_head = head_logits.new_zeros(mask.numel()).index_add(0, place, targets.score).clamp(max=1).view_as(mask)
        chosen = mask & ((is_head > 0) | (head_logits > _PROPOSED))
        sentence, head = chosen.nonzero().unbind(1)
        logits = self.tail_logits(states, sentence, head)
        is_tail = torch.zeros_like(logits)
        is_tail[(chosen.flatten().cumsum(0) - 1)[place], targets.tail, targets.type] = targets.score
        allowed = _from_head_on(mask, sentence, head)[..., None]
        entropy = functional.binary_cross_entropy_with_logits
        if not targets.marked.all():
            # A word may start an entity that the corpus does not mark. There the tails' own belief is the target.
            belief = (logits.detach().sigmoid() * allowed * ~targets.marked).amax((1, 2))
            is_head = is_head.index_put((sentence, head), torch.maximum(is_head[sentence, head], belief))
        head_loss = (entropy(head_logits, is_head, reduction="none") * mask).sum()
        return head_loss + (entropy(logits, is_tail, reduction="none") * allowed * targets.marked).sum()

    def spans(self, states: Tensor, mask: Tensor, least_gate_logit: float) -> Spans:
        head_logits = self.head(states)[..., 0]
        sentence, head = (mask & (head_logits >= least_gate_logit)).nonzero().unbind(1)
        which, tail = _from_head_on(mask, sentence, head).nonzero().unbind(1)
        logits = self.tail_logits(states, sentence, head)[which, tail]
        sentence, head = sentence[which], head[which]
        connected = torch.ones_like(head, dtype=torch.bool)
        return Spans(sentence, head, tail, head_logits[sentence, head], logits, logits.sigmoid(), connected)


def _from_head_on(mask: Tensor, sentence: Tensor, head: Tensor) -> Tensor:
    return mask[sentence] & (torch.arange(mask.shape[1], device=mask.device) >= head[:, None])
