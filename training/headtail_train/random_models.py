"""Tiny model folders with random weights, for tests."""

import math
import string
from pathlib import Path

import tokenizers
import torch
from tokenizers import models, pre_tokenizers, processors

from .data.batches import Batch
from .data.text import Sentence, Tokenizer
from .data.tokenizers import WordPieceTokenizer, parse_tokenizer
from .export.hub import describe_base
from .export.writer import export, smoothing
from .model.encoder import Encoder
from .model.families import FAMILIES, encoder_config, first_position
from .model.layers import Linear
from .model.model import Model
from .train.factory import add_group
from .train.recipe import Recipe

SAMPLE = "The IL-2 gene and NF-kappa B bind to the promoter in human T cells, but not in resting B cells (p50/p65)."


_WORDS = "The the and to in but not gene cell cells human bind promoter IL NF kappa rest"
_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


def random_model(
    folder: Path | str,
    seed: int = 0,
    *,
    family: str = "bert",
    layers: int = 2,
    hidden: int = 64,
    width: int = 32,
    storage: str = "fp32",
    smooth: bool = False,
    adapters: bool = False,
    groups: int = 1,
    attention_layers: int = 1,
    lstm_layers: int = 1,
    most_pieces: int = 128,
) -> Path:
    """Writes a tiny model with both decoders, in which every weight counts and some entities come out.

    `storage` is fp32, fp16 or int8. A `width` of 0 leaves the projection out. With `adapters`, the base is in base/.
    """
    folder = Path(folder)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        model = _random_encoder(family, layers, hidden, most_pieces)
        if adapters:
            export(model, folder / "base", "fp32", {})
            model.settings["base"] = describe_base(str(folder / "base"), model.tokenizer) | {"id": "example/tiny"}
            for path in (folder / "base").iterdir():
                if path.name not in ("model.safetensors", "tokenizer.json"):
                    path.unlink()
            model.encoder.requires_grad_(False)
            for layer in model.encoder.each_layer():
                layer.adapt(4)
        model.projection = Linear(hidden, width) if width else None
        recipe = Recipe(attention_layers=attention_layers, lstm_layers=lstm_layers, lstm_size=24, longest=6)
        for index in range(groups):
            types = [f"{name}{index or ''}" for name in ("DNA", "protein", "cell_type")]
            add_group(model, recipe, f"group{index}", ["htlinker", "hit"], types)
        _randomise(model)
    sample = model.eval().tokenizer.sentence(model.tokenizer.words(SAMPLE))
    if len(sample.pieces) <= most_pieces:
        _centre(model, sample)
    export(model, folder, storage, smoothing(model, [sample]) if smooth else {}, least_for_int8=512)
    return folder


def _wordpiece() -> tuple[Tokenizer, int]:
    characters = string.ascii_letters + string.digits
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *characters, *_WORDS.split()]
    vocabulary += ["##ing", "##ed", *(f"##{character}" for character in characters)]
    return WordPieceTokenizer(vocabulary, {"do_lower_case": False}), len(vocabulary)


def _bpe() -> tokenizers.Tokenizer:
    words = [f"Ġ{word}" for word in _WORDS.split()] + ["ing", "ed"]
    merges = list(dict.fromkeys((word[:end], word[end]) for word in words for end in range(1, len(word))))
    pieces = [*_SPECIAL, *sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    tokenizer = tokenizers.Tokenizer(models.BPE({piece: index for index, piece in enumerate(pieces)}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return tokenizer


def _unigram() -> tokenizers.Tokenizer:
    pieces = [*_SPECIAL, "▁", *(f"▁{word}" for word in _WORDS.split()), "ing", "ed", *string.printable.strip()]
    scored = [(piece, -2 - index / 64) for index, piece in enumerate(pieces)]
    tokenizer = tokenizers.Tokenizer(models.Unigram(scored, _SPECIAL.index("<unk>"), False))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    return tokenizer


def _tokenizer(family: str) -> tuple[Tokenizer, int]:
    """A tokenizer of the family's kind, and its number of pieces."""
    if not FAMILIES[family].positions_follow_padding:
        return _wordpiece()
    made = _bpe() if family == "roberta" else _unigram()
    made.add_special_tokens(_SPECIAL)
    made.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return parse_tokenizer(made.to_str().encode(), family), made.get_vocab_size()


def _random_encoder(family: str, layers: int, hidden: int, most_pieces: int) -> Model:
    tokenizer, pieces = _tokenizer(family)
    stated = {
        "model_type": family,
        "hidden_size": hidden,
        "intermediate_size": 2 * hidden,
        "num_attention_heads": hidden // 32,
        "num_hidden_layers": layers,
        "vocab_size": pieces,
        "embedding_size": 32,
    }
    config = encoder_config(stated, family)
    config["max_position_embeddings"] = first_position(config) + most_pieces
    model = Model(tokenizer, Encoder(config), {"name": "tiny", "description": "Random weights, for tests"})
    _randomise(model)
    if model.encoder.embeddings.token_types is not None:
        model.encoder.embeddings.token_types.data.normal_(0, 0.2)
    return model


@torch.no_grad()
def _randomise(model: Model) -> None:
    for name, parameter in model.named_parameters():
        if not parameter.requires_grad:
            continue
        if name.endswith(("norm.weight", "gain.bias")):
            parameter.normal_(0, 0.3).exp_()
        elif parameter.dim() == 2 and not name.endswith(("words", "positions", "distance", "transitions")):
            parameter.normal_(0, (0.3 if "lora" in name else 1) / math.sqrt(parameter.shape[1]))
        else:
            parameter.normal_(0, 1 if name.endswith("words") else 0.3)


@torch.no_grad()
def _centre(model: Model, sample: Sentence) -> None:
    """Moves the biases so that about a third of the gates open, most gaps join, and long spans are rare."""
    batch = Batch.of([sample], model.device)
    states = model(batch)
    for decoder in model.decoders_of():
        own = {name: parameter.data for name, parameter in decoder.named_parameters()}
        decoder.settings.update(gate=0.3, threshold=0.4)
        gates = decoder.spans(states, batch.word_mask, -math.inf).gate_logit
        own["head.bias" if "distance" in own else "width"] -= gates.quantile(0.7) + 0.8
        if "distance" in own:
            own["distance"] -= 0.4 * torch.arange(len(own["distance"]))[:, None]
            logits = decoder.spans(states, batch.word_mask, -math.inf).logit
            own["tail.bias"] -= logits.quantile(0.93)
            continue
        own["classifier.weight"] *= 4
        while decoder.spans(states, batch.word_mask, -math.inf).type_probability.sum(1).mean() < 0.8:
            own["classifier.bias"][0] -= 0.5
        own["gap.weight"] *= 8
        own["gap.bias"][1] -= 8
        while decoder.spans(states, batch.word_mask, -math.inf).connected.float().mean() < 0.5:
            own["gap.bias"][1] += 0.25
    for merge in model.settings["merges"]:
        merge.update(htlinker_weight=0.6, threshold=0.3)
