"""What the engine is tested against: a model folder run by PyTorch in fp32, and tiny folders to run."""

import math
import string
from collections.abc import Sequence
from pathlib import Path

import torch

from .data.batches import Batch
from .data.text import Sentence, Tokenizer
from .export.reader import describe_base, load_model
from .export.writer import export, smoothing
from .model.encoder import Encoder
from .model.layers import Linear
from .model.model import Model
from .model.scoring import candidates, group_scores, without_crossings
from .train.factory import add_group
from .train.recipe import Recipe

SpanKey = tuple[int, int, str]  # first word, last word, type

SAMPLE = "The IL-2 gene and NF-kappa B bind to the promoter in human T cells, but not in resting B cells (p50/p65)."


class Oracle:
    """A sentence is its tokens joined by spaces and cut into BERT's words, and spans count those words."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def sentence(self, tokens: Sequence[str]) -> Sentence:
        return self.model.tokenizer.sentence(self.model.tokenizer.words(" ".join(tokens)))

    @torch.no_grad()
    def spans(self, tokens: Sequence[str]) -> dict[str, dict[SpanKey, tuple[float, float, bool]]]:
        """For each decoder by name, every span's (gate_logit, logit, connected), as in ht_trace."""
        batch = Batch.of([self.sentence(tokens)], self.model.device)
        states, result = self.model(batch), {}
        for decoder in self.model.decoders_of():
            spans = decoder.spans(states, batch.word_mask, -math.inf)
            columns = (spans.head, spans.tail, spans.gate_logit, spans.logit, spans.connected)
            result[decoder.name] = {
                (head, tail, kind): (gate, logit, connected)
                for head, tail, gate, logits, connected in zip(*(column.tolist() for column in columns), strict=True)
                for kind, logit in zip(decoder.types, logits, strict=True)
            }
        return result

    def entities(self, tokens: Sequence[str], decoder: str | None = None) -> dict[SpanKey, float]:
        """Each entity's score, best first. `decoder` is htlinker, hit or both; by default, the model's own choice."""
        choice = decoder or self.model.settings["default_decoder"]
        sentence, above = self.sentence(tokens), []
        for group in self.model.groups():
            scores, threshold = group_scores(self.model, group, candidates(self.model, [sentence], group, 0), choice)
            above += [item for item in scores.items() if item[1] >= threshold]
        return {key[1:]: score for key, score in without_crossings(above).items()}


def load(folder: Path | str) -> Oracle:
    return Oracle(load_model(Path(folder), merge=True))


def random_model(
    folder: Path | str,
    seed: int = 0,
    *,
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
        model = _random_encoder(layers, hidden, most_pieces)
        if adapters:
            export(model, folder / "base", "fp32", {})
            model.settings["base"] = describe_base(str(folder / "base")) | {"id": "example/tiny"}
            for path in (folder / "base").iterdir():
                if path.name != "model.safetensors":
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
    sample = Oracle(model.eval()).sentence(SAMPLE.split())
    if len(sample.pieces) <= most_pieces:
        _centre(model, sample)
    export(model, folder, storage, smoothing(model, [sample]) if smooth else {}, least_for_int8=512)
    return folder


def _random_encoder(layers: int, hidden: int, most_pieces: int) -> Model:
    characters = string.ascii_letters + string.digits
    words = "The the and to in but not gene cell cells human bind promoter IL NF kappa rest ##ing ##ed"
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *characters, *words.split()]
    vocabulary += [f"##{character}" for character in characters]
    config = {
        "model_type": "bert",
        "hidden_size": hidden,
        "intermediate_size": 2 * hidden,
        "num_attention_heads": hidden // 32,
        "num_hidden_layers": layers,
        "vocab_size": len(vocabulary),
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12,
        "max_position_embeddings": most_pieces,
        "type_vocab_size": 2,
    }
    tokenizer = Tokenizer(vocabulary, {"do_lower_case": False})
    model = Model(tokenizer, Encoder(config), {"name": "tiny", "description": "Random weights, for tests"})
    _randomise(model)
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
