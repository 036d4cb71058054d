"""Sentences as tensors: packed pieces for the encoder, padded words for the decoders."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .text import Sentence

# Matrix kernels work on whole tiles of rows.
ROW_MULTIPLE = 8


@dataclass
class Batch:
    pieces: Tensor  # (rows), the sentences end to end and then filler
    positions: Tensor  # (rows)
    starts: Tensor  # (sentences), on the CPU
    lengths: Tensor  # (sentences), on the CPU
    word_of_piece: Tensor  # (rows), an index into (sentences × most words); one past the end for a piece of no word
    share_of_word: Tensor  # (rows), 1 / the word's pieces
    word_mask: Tensor  # (sentences, most words)

    @staticmethod
    def of(sentences: Sequence[Sentence], device: torch.device) -> "Batch":
        width = max(len(sentence.words) for sentence in sentences)
        no_word = len(sentences) * width
        pieces, positions, owners, shares, starts = [], [], [], [], [0]
        for index, sentence in enumerate(sentences):
            counts = sentence.piece_counts
            pieces += sentence.pieces
            positions += list(range(len(sentence.pieces)))
            owners += [no_word, *(index * width + w for w, n in enumerate(counts) for _ in range(n)), no_word]
            shares += [0.0, *(1 / n for n in counts for _ in range(n)), 0.0]
            starts.append(len(pieces))
        filler = -len(pieces) % ROW_MULTIPLE
        bounds = torch.tensor(starts)
        lengths = torch.tensor([len(sentence.words) for sentence in sentences])
        return Batch(
            torch.tensor(pieces + [0] * filler, device=device),
            torch.tensor(positions + [0] * filler, device=device),
            bounds[:-1],
            bounds.diff(),
            torch.tensor(owners + [no_word] * filler, device=device),
            torch.tensor(shares + [0.0] * filler, device=device),
            (torch.arange(width) < lengths[:, None]).to(device),
        )

    def mask(self, share: float, piece: int) -> None:
        """Puts `piece` in the place of about `share` of the words' pieces."""
        hidden = (torch.rand_like(self.share_of_word) < share) & (self.share_of_word > 0)
        self.pieces = self.pieces.masked_fill(hidden, piece)


@dataclass
class Targets:
    """The entities of a batch, each with how sure its source is."""

    sentence: Tensor
    head: Tensor
    tail: Tensor
    type: Tensor
    score: Tensor
    marked: Tensor  # (types), false for a type on which the batch's corpus is silent

    @staticmethod
    def of(sentences: Sequence[Sentence], types: Sequence[str], device: torch.device) -> "Targets":
        marked = sentences[0].marked or types  # A batch comes from one corpus.
        entities = [(index, span) for index, sentence in enumerate(sentences) for span in sentence.entities]
        rows = [(index, span.start, span.end - 1, types.index(span.type)) for index, span in entities]
        columns = torch.tensor(rows, dtype=torch.long, device=device).reshape(-1, 4).unbind(1)
        scores = torch.tensor([span.score for _, span in entities], dtype=torch.float, device=device)
        is_marked = torch.tensor([name in marked for name in types], device=device)
        return Targets(columns[0], columns[1], columns[2], columns[3], scores, is_marked)


def like_lengths(sentences: Sequence[Sentence], pieces: int, chance: random.Random | None = None) -> list[list[int]]:
    """Indices in batches of about `pieces` pieces. With `chance`, lengths are blurred so that batches vary."""
    keys = [len(sentence.words) * (chance.uniform(0.88, 1.12) if chance else 1) for sentence in sentences]
    batches: list[list[int]] = []
    size = pieces
    for index in sorted(range(len(sentences)), key=keys.__getitem__):
        if size + len(sentences[index].pieces) > pieces:
            batches.append([])
            size = 0
        batches[-1].append(index)
        size += len(sentences[index].pieces)
    return batches
