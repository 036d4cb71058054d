"""Makes the untrained model that a recipe describes."""

from collections.abc import Iterable

from ..errors import InputError
from ..export.hub import describe_base
from ..export.reader import load_encoder, load_model
from ..model.decoder import Decoder
from ..model.hit import HIT
from ..model.htlinker import HTLinker
from ..model.layers import Linear
from ..model.model import Model
from .recipe import Recipe, located
from .vocabulary import specialise

_HEAD_SIZE = 32


def build(recipe: Recipe, types: dict[str, list[str]], texts: Iterable[str]) -> Model:
    """`types` has each group's entity types; `texts` is read only if the recipe asks for a vocabulary."""
    model = load_model(located(recipe.start)) if recipe.start else _from_encoder(recipe, texts)
    model.settings |= {"name": recipe.name, "description": recipe.description}
    for chosen_for_the_start in ("text_language", "name_agreement"):
        model.settings.pop(chosen_for_the_start, None)
    for corpus in recipe.corpus:
        if not model.decoders_of(corpus.group):
            if recipe.start_weight:
                raise InputError(f"{recipe.start} has no group {corpus.group}, so start_weight has nothing to keep")
            add_group(model, recipe, corpus.group, corpus.decoders, types[corpus.group])
        if unknown := set(types[corpus.group]) - set(model.decoders_of(corpus.group)[0].types):
            raise InputError(
                f"the group {corpus.group} of {recipe.start} has no type {min(unknown)}; "
                "give the corpus a group of its own"
            )
    model.dropout = model.encoder.dropout = recipe.dropout
    for decoder in model.decoders_of():
        if isinstance(decoder, HIT):
            decoder.dropout = recipe.dropout
        decoder.ablate(recipe.ablations)
    return model


def _from_encoder(recipe: Recipe, texts: Iterable[str]) -> Model:
    model = load_encoder(recipe.encoder)
    model.tokenizer.spelling = recipe.spelling
    encoder = model.encoder
    if recipe.layers >= 0:
        del encoder.layers[recipe.layers :]
        encoder.config["num_hidden_layers"] = len(encoder.layers)
    if recipe.vocabulary_size:
        specialise(model, texts, recipe.vocabulary_size)
    if recipe.adapter_rank:
        model.settings["base"] = describe_base(recipe.encoder, model.tokenizer)
        encoder.requires_grad_(False)
        for layer in encoder.each_layer()[recipe.frozen_layers :]:
            layer.adapt(recipe.adapter_rank)
    elif recipe.frozen_layers:
        for frozen in (encoder.embeddings, *encoder.each_layer()[: recipe.frozen_layers]):
            frozen.requires_grad_(False)
    if recipe.width:
        model.projection = Linear(model.width, recipe.width)
    return model


def add_group(model: Model, recipe: Recipe, group: str, kinds: list[str], types: list[str]) -> None:
    prefix = f"{group}_" if model.decoders else ""
    eps = model.encoder.config["layer_norm_eps"]
    for kind in kinds:
        settings = {"name": prefix + kind, "kind": kind, "group": group, "types": types}
        entry = settings | {"gate": 0.1, "gate_weight": 0.5, "threshold": 0.5}
        decoder: Decoder
        if kind == "htlinker":
            decoder = HTLinker(entry, model.width, eps)
        else:
            entry |= {
                "attention_layers": recipe.attention_layers,
                "attention_heads": model.width // (64 if model.width % 64 == 0 and model.width > 64 else _HEAD_SIZE),
                "lstm_layers": recipe.lstm_layers,
            }
            half = model.width // 2
            decoder = HIT(
                entry, model.width, eps, pair=half, lstm=recipe.lstm_size, region=half, longest=recipe.longest
            )
        model.decoders[prefix + kind] = decoder
    merges = model.settings.setdefault("merges", [])
    if len(kinds) == 2:
        merges.append({"group": group, "htlinker_weight": 0.5, "threshold": 0.5})
    model.settings.setdefault("default_decoder", "both" if len(kinds) == 2 else kinds[0])
