"""HIT: detect head-tail pairs, tag the gaps between words, and classify the regions that both allow."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..data.batches import Targets
from . import crf
from .decoder import Decoder, Spans
from .layers import Linear, SelfAttention, dropout

_FOCUS, _POSITIVE_WEIGHT = 2, 0.7  # the paper's γ and β
_FOCAL_SCALE = 4  # brings the focal loss to the size of the others
_GAP_WEIGHT = 0.5
# The classifier is also trained on wrong pairs above this logit, so that it learns to turn them down.
_PROPOSED = -2.0


class Attention(nn.Module):
    def __init__(self, width: int, heads: int, eps: float) -> None:
        super().__init__()
        self.attend = SelfAttention(heads)
        self.qkv = Linear(width, 3 * width)
        self.output = Linear(width, width)
        self.norm = nn.LayerNorm(width, eps)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        context = self.attend(self.qkv(x).flatten(0, 1), torch.arange(len(x)) * x.shape[1], mask.sum(1).cpu())
        result: Tensor = self.norm(x + self.output(context).view(x.shape))
        return result


class HIT(Decoder):
    def __init__(
        self, settings: dict[str, Any], width: int, eps: float, *, pair: int, lstm: int, region: int, longest: int
    ) -> None:
        super().__init__(settings)
        self.dropout = 0.0
        self.focal = True
        self.attention = nn.ModuleList(
            Attention(width, settings["attention_heads"], eps) for _ in range(settings["attention_layers"])
        )
        self.head = Linear(width, pair)
        self.tail = Linear(width, pair)
        self.biaffine = Linear(pair, pair)
        self.head_score = nn.Parameter(torch.zeros(pair))
        self.width = nn.Parameter(torch.full((longest,), -2.5))
        self.lstm = nn.LSTM(width, lstm, settings["lstm_layers"], batch_first=True, bidirectional=True)
        self.gap = Linear(2 * lstm, 2)
        self.transitions = nn.Parameter(torch.zeros(2, 2))
        self.region = Linear(2 * width + 2 * lstm, region)
        self.classifier = Linear(region, 1 + len(self.types))
        nn.init.zeros_(self.biaffine.weight)

    def ablate(self, switches: Collection[str]) -> None:
        """What is frozen at zero has no effect: the scorer is then linear, and Viterbi a softmax at each gap."""
        self.biaffine.weight.requires_grad_("linear-scorer" not in switches)
        self.transitions.requires_grad_("softmax-gaps" not in switches)
        self.focal = "cross-entropy" not in switches

    def _boundaries(self, states: Tensor, mask: Tensor) -> Tensor:
        for layer in self.attention:
            states = layer(states, mask)
        return states

    def _pair_logits(self, boundaries: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and which of them are spans, both (sentences, heads, tails)."""
        heads, tails = functional.gelu(self.head(boundaries)), functional.gelu(self.tail(boundaries))
        index = torch.arange(mask.shape[1], device=mask.device)
        extent = index - index[:, None]
        widths = functional.embedding(extent.clamp(0, len(self.width) - 1), self.width[:, None])[..., 0]
        logits = self.biaffine(heads) @ tails.mT + (heads @ self.head_score)[..., None] + widths
        return logits, mask[:, None] & (extent >= 0) & (extent < len(self.width))

    def _interactions(self, states: Tensor, mask: Tensor) -> Tensor:
        """The BiLSTM, a direction at a time over padded rows: on a CPU, far faster than a packed sequence."""
        index = torch.arange(mask.shape[1], device=mask.device)
        rows = torch.arange(len(mask), device=mask.device)[:, None] * mask.shape[1]
        mirror = (rows + torch.where(mask, mask.sum(1, keepdim=True) - 1 - index, index)).flatten()

        def flipped(x: Tensor) -> Tensor:
            return x.flatten(0, 1).index_select(0, mirror).view(x.shape)

        def run(x: Tensor, suffix: str) -> Tensor:
            weights = [getattr(self.lstm, f"{n}_{suffix}") for n in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")]
            zero = x.new_zeros(1, len(x), self.lstm.hidden_size)
            return torch.lstm(x, (zero, zero), weights, True, 1, 0.0, self.training, False, True)[0]

        for layer in range(self.lstm.num_layers):
            states = torch.cat([run(states, f"l{layer}"), flipped(run(flipped(states), f"l{layer}_reverse"))], 2)
            states = dropout(states, self.dropout, self.training)
        return states

    def _type_logits(self, boundaries: Tensor, interactions: Tensor, pairs: Tensor) -> Tensor:
        sentence, head, tail = pairs.unbind(1)
        sums = functional.pad(interactions.cumsum(1), (0, 0, 1, 0))
        mean = (sums[sentence, tail + 1] - sums[sentence, head]) / (tail + 1 - head)[:, None]
        regions = torch.cat([boundaries[sentence, head], boundaries[sentence, tail], mean], 1)
        result: Tensor = self.classifier(dropout(functional.gelu(self.region(regions)), self.dropout, self.training))
        return result

    def loss(self, states: Tensor, mask: Tensor, targets: Targets) -> Tensor:
        boundaries, interactions = self._boundaries(states, mask), self._interactions(states, mask)
        logits, allowed = self._pair_logits(boundaries, mask)
        place = (targets.sentence, targets.head, targets.tail)
        is_pair = torch.zeros_like(logits).index_put(place, targets.score, accumulate=True).clamp(max=1)

        proposals = logits.detach().masked_fill(~allowed, -torch.inf)
        least = proposals.flatten().topk(int(mask.sum())).values[-1].clamp(min=_PROPOSED)
        chosen = (is_pair > 0) | (proposals > least)
        logs = self._type_logits(boundaries, interactions, chosen.nonzero()).log_softmax(1)
        wanted = torch.zeros_like(logs)
        wanted[(chosen.flatten().cumsum(0) - 1).view_as(chosen)[place], targets.type + 1] = targets.score
        wanted[:, 0] = (1 - wanted.sum(1)).clamp(min=0)

        # A tail's gap is not inside, so an entity adds its score from its head's gap up to there.
        edges = states.new_zeros(mask.shape).index_put(place[:2], targets.score, accumulate=True)
        edges = edges.index_put((targets.sentence, targets.tail), -targets.score, accumulate=True)

        if not targets.marked.all():
            # A pair may be of a type that the corpus does not mark. The classifier may call it that or no entity,
            # and its own belief is the target of the pair's detector and of the gaps.
            unmarked = logs[:, 1:][:, ~targets.marked].logsumexp(1)
            logs = torch.cat([torch.logaddexp(logs[:, 0], unmarked)[:, None], logs[:, 1:]], 1)
            belief = torch.zeros_like(is_pair).masked_scatter(chosen, unmarked.detach().exp())
            is_pair = torch.maximum(is_pair, belief)
            likely = (belief > 0.5).float()
            edges = edges + likely.sum(2) - likely.sum(1)

        inside = (edges.cumsum(1)[:, :-1] > 0.3).long()
        pair_loss = self._pair_loss(logits[allowed], is_pair[allowed])
        gap_loss = crf.negative_log_likelihood(self.gap(interactions)[:, :-1], self.transitions, inside, mask[:, 1:])
        type_loss = -(wanted / wanted.sum(1, keepdim=True) * logs).sum()
        return pair_loss + _GAP_WEIGHT * gap_loss + type_loss

    def _pair_loss(self, logits: Tensor, is_pair: Tensor) -> Tensor:
        if not self.focal:
            return functional.binary_cross_entropy_with_logits(logits, is_pair, reduction="sum")
        probability = logits.sigmoid()
        missed = _POSITIVE_WEIGHT * (1 - probability) ** _FOCUS * functional.logsigmoid(logits)
        invented = (1 - _POSITIVE_WEIGHT) * probability**_FOCUS * functional.logsigmoid(-logits)
        return -_FOCAL_SCALE * (is_pair * missed + (1 - is_pair) * invented).sum()

    def spans(self, states: Tensor, mask: Tensor, least_gate_logit: float) -> Spans:
        boundaries, interactions = self._boundaries(states, mask), self._interactions(states, mask)
        logits, allowed = self._pair_logits(boundaries, mask)
        pairs = (allowed & (logits >= least_gate_logit)).nonzero()
        sentence, head, tail = pairs.unbind(1)
        inside = crf.viterbi(self.gap(interactions)[:, :-1], self.transitions, mask[:, 1:])
        breaks = functional.pad((1 - inside).cumsum(1), (1, 0))
        connected = breaks[sentence, head] == breaks[sentence, tail]
        logs = self._type_logits(boundaries, interactions, pairs).log_softmax(1)[:, 1:]
        return Spans(sentence, head, tail, logits[sentence, head, tail], logs, logs.exp(), connected)
