"""A linear-chain CRF. Emissions are (sentences, steps, tags); a mask marks each sentence's first steps."""

import torch
from torch import Tensor


def negative_log_likelihood(emissions: Tensor, transitions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
    if emissions.shape[1] == 0:
        return emissions.sum()
    emitted = (emissions.gather(2, tags[..., None])[..., 0] * mask).sum()
    moved = (transitions[tags[:, :-1], tags[:, 1:]] * mask[:, 1:]).sum()
    return (_log_partition(emissions, transitions, mask) * mask[:, 0]).sum() - emitted - moved


def _log_partition(emissions: Tensor, transitions: Tensor, mask: Tensor) -> Tensor:
    """Multiplies the steps' matrices in pairs, so that a sentence takes log(steps) operations."""
    identity = (torch.eye(len(transitions), device=mask.device) - 1) * 1e4
    steps = torch.where(mask[:, 1:, None, None], transitions + emissions[:, 1:, None, :], identity)
    while steps.shape[1] != 1:
        if steps.shape[1] % 2 or steps.shape[1] == 0:
            steps = torch.cat([steps, identity.expand(len(steps), 1, -1, -1)], 1)
        else:
            steps = (steps[:, 0::2, :, :, None] + steps[:, 1::2, None, :, :]).logsumexp(3)
    return (emissions[:, 0, :, None] + steps[:, 0]).logsumexp((1, 2))


def viterbi(emissions: Tensor, transitions: Tensor, mask: Tensor) -> Tensor:
    """The best tags, (sentences, steps). A tie goes to the lower tag."""
    if emissions.shape[1] == 0:
        return mask.long()
    best, came_from = emissions[:, 0], []
    stay = torch.arange(len(transitions), device=mask.device)
    for step in range(1, emissions.shape[1]):
        score, previous = (best[:, :, None] + transitions).max(1)
        best = torch.where(mask[:, step, None], score + emissions[:, step], best)
        came_from.append(torch.where(mask[:, step, None], previous, stay))
    tags = [best.argmax(1, keepdim=True)]
    for previous in reversed(came_from):
        tags.append(previous.gather(1, tags[-1]))
    return torch.cat(tags[::-1], 1) * mask
