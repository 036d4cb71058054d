"""A vocabulary for one domain, made from a pretrained encoder's.

The domain's common words become single pieces, which makes sentences shorter and the encoder faster. The vocabulary
keeps case even if the encoder did not: a piece starts as its lower-case row plus a vector for its shape.
"""

from collections import Counter
from collections.abc import Iterable

import torch
from torch import nn

from ..data.tokenizers import WordPieceTokenizer
from ..errors import InputError
from ..model.encoder import Embeddings
from ..model.model import Model

_LEAST_COUNT = 8  # a rarer word is better understood from its pieces
_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
_SHAPES = 4


def specialise(model: Model, texts: Iterable[str], size: int) -> None:
    """Gives `model` a vocabulary of at most about `size` pieces for `texts`, and embeddings to match."""
    old = model.tokenizer
    if not isinstance(old, WordPieceTokenizer):
        raise InputError("vocabulary_size needs an encoder with WordPiece: BERT, DistilBERT or ELECTRA")
    fold = str.lower if old.settings["do_lower_case"] else str
    cased = old.settings | {"do_lower_case": False}
    splitter = WordPieceTokenizer(old.vocabulary, cased, old.spelling)
    counts = Counter(word.text for text in texts for word in splitter.words(text))
    folded: Counter[str] = Counter()
    for word, count in counts.items():
        folded[fold(word)] += count
    common = [word for word, count in folded.most_common(size // 3) if count >= _LEAST_COUNT]
    added = [word for word in common if word not in old.ids and not word.isdigit()]
    grown = WordPieceTokenizer(old.vocabulary + added, old.settings)

    used: Counter[str] = Counter()
    for word, count in counts.items():
        for piece in _cased_pieces(word, [grown.vocabulary[index] for index in grown.pieces(fold(word))]):
            used[piece] += count
    letters = [piece for piece in old.vocabulary if len(_bare(piece)) == 1 and _bare(piece) < "\u0530"]
    capitals = [piece.upper() for piece in letters if fold(piece.upper()) == piece]
    general = [piece for piece in old.vocabulary if piece.isascii() and not piece.startswith("[")]
    general.sort(key=lambda piece: not piece.startswith("##"))
    required = dict.fromkeys([piece for piece in _SPECIAL if piece in old.ids] + letters + capitals)
    seen = [piece for piece, _ in used.most_common() if fold(piece) in grown.ids]
    pieces = list(dict.fromkeys([*required, *seen, *general]))[: max(size, len(required))]

    keys = [piece if piece in _SPECIAL else fold(piece) for piece in pieces]
    _replace_embeddings(model.encoder.embeddings, old, pieces, keys)
    model.tokenizer = WordPieceTokenizer(pieces, cased, old.spelling)
    model.encoder.config["vocab_size"] = len(pieces)


def _bare(piece: str) -> str:
    return piece.removeprefix("##")


def _cased_pieces(word: str, pieces: list[str]) -> list[str]:
    if sum(len(_bare(piece)) for piece in pieces) != len(word) or "[UNK]" in pieces:
        return []
    result, start = [], 0
    for piece in pieces:
        end = start + len(_bare(piece))
        result.append(("##" if start else "") + word[start:end])
        start = end
    return result


def _shape(piece: str) -> int:
    bare = _bare(piece)
    if piece in _SPECIAL or bare == bare.lower():
        return 0
    return 1 if bare.isupper() else 2 if bare == bare.capitalize() else 3


@torch.no_grad()
def _replace_embeddings(embeddings: Embeddings, old: WordPieceTokenizer, pieces: list[str], keys: list[str]) -> None:
    table = embeddings.lookup(torch.arange(len(old.vocabulary)))
    row_of_key = {key: row for row, key in enumerate(dict.fromkeys(keys))}
    rows = []
    for key in row_of_key:
        parts = table[[old.ids[key]] if key in old.ids else old.pieces(key)]
        # A mean is shorter than its parts, and would be drowned by the position's vector.
        rows.append(nn.functional.normalize(parts.mean(0), dim=0) * parts.norm(dim=1).mean())
    embeddings.words = nn.Parameter(torch.stack(rows))
    embeddings.shapes = nn.Parameter(torch.zeros(_SHAPES, table.shape[1]))
    embeddings.row_of_piece = torch.tensor([row_of_key[key] for key in keys])
    embeddings.shape_of_piece = torch.tensor([_shape(piece) for piece in pieces])
