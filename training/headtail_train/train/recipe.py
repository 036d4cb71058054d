"""A recipe says how a model is made. It is a TOML file, or the flags of `headtail-train train`."""

import difflib
import math
import os
import re
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

import tomllib

from ..data.normalize import SPELLINGS
from ..errors import InputError
from ..files import read_text

STORAGES = ("int8", "fp16", "fp32")
_FROM_START = ("encoder", "layers", "adapter_rank", "frozen_layers", "vocabulary_size", "vocabulary_text", "width")
ABLATIONS = ("no-conditional-norm", "no-position", "linear-scorer", "cross-entropy", "softmax-gaps")


@dataclass
class Corpus:
    train: list[str] = field(default_factory=list)
    dev: list[str] = field(default_factory=list)
    group: str = ""
    decoders: list[str] = field(default_factory=lambda: ["htlinker", "hit"])
    types: list[str] = field(default_factory=list)  # the types that the corpus marks; by default all of its group's
    share: float = 1.0
    teacher: list[str] = field(default_factory=list)
    teacher_weight: float = 1.0
    least_entities: float = 0.0


@dataclass
class Recipe:
    name: str = ""
    description: str = ""
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    start: str = ""
    layers: int = -1
    adapter_rank: int = 0
    frozen_layers: int = 0
    vocabulary_size: int = 0
    vocabulary_text: list[str] = field(default_factory=list)
    spelling: list[str] = field(default_factory=lambda: ["punctuation"])
    storage: str = "int8"

    width: int = 256
    attention_layers: int = 1
    lstm_layers: int = 1
    lstm_size: int = 64
    longest: int = 24
    ablations: list[str] = field(default_factory=list)

    epochs: float = 0.0
    batch_pieces: int = 640
    learning_rate: float = 0.0
    decoder_learning_rate: float = 1.5e-3
    dropout: float = 0.1
    masking: float = 0.0
    start_weight: float = 0.0  # the part that the start's weights have in those that are written
    seed: int = 1
    corpus: list[Corpus] = field(default_factory=list)


T = TypeVar("T", Corpus, Recipe)


def read_recipe(path: Path) -> Recipe:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    corpora = table.pop("corpus", [])
    if not isinstance(corpora, list) or not all(isinstance(corpus, dict) for corpus in corpora):
        raise InputError(f"{path}: each corpus is a table that starts with [[corpus]]")
    recipe = assign(Recipe(), table, str(path))
    recipe.corpus = [assign(Corpus(), corpus, f"{path}: corpus {n}") for n, corpus in enumerate(corpora, 1)]
    return recipe


def assign(target: T, values: dict[str, Any], where: str) -> T:
    """Sets fields by name. A value must have the type of the default; one string may stand for a list of them."""
    keys = [each.name for each in fields(target) if each.name != "corpus"]
    for key, value in values.items():
        if key not in keys:
            nearest = difflib.get_close_matches(key, keys, 1, 0)[0]
            raise InputError(f"{where}: there is no setting {key!r}; the nearest is {nearest!r}")
        kind = type(getattr(target, key))
        if kind is list and isinstance(value, str):
            value = [value]
        elif kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind or (kind is list and not all(isinstance(item, str) for item in value)):
            wanted = {list: "a list of strings", str: "a string", int: "a whole number", float: "a number"}[kind]
            raise InputError(f"{where}: {key} must be {wanted}, not {value!r}")
        setattr(target, key, value)
    return target


def check(recipe: Recipe) -> None:
    """Refuses what cannot be trained, before any time is spent."""
    faults = {
        "name must be letters, digits, '.', '_' and '-'": not re.fullmatch(r"[\w.-]+", recipe.name, re.ASCII),
        "there is no corpus to train on": not recipe.corpus or not all(corpus.train for corpus in recipe.corpus),
        f"storage must be one of {', '.join(STORAGES)}": recipe.storage not in STORAGES,
        f"spelling may hold {', '.join(SPELLINGS)}": not set(recipe.spelling) <= set(SPELLINGS),
        f"ablations may hold {', '.join(ABLATIONS)}": not set(recipe.ablations) <= set(ABLATIONS),
        "ablations cannot be applied to a trained model (start)": recipe.ablations and recipe.start,
        "adapters cannot change the vocabulary: set adapter_rank or vocabulary_size, not both": (
            recipe.adapter_rank and recipe.vocabulary_size
        ),
        "width must be a multiple of 32": recipe.width % 32,
        "dropout must be at least 0 and under 1": not 0 <= recipe.dropout < 1,
        "masking must be at least 0 and under 1": not 0 <= recipe.masking < 1,
        "start_weight must be at least 0 and under 1": not 0 <= recipe.start_weight < 1,
        "start_weight needs a trained model (start)": recipe.start_weight and not recipe.start,
    }
    for key in ("batch_pieces", "lstm_layers", "lstm_size", "longest", "decoder_learning_rate"):
        faults[f"{key} must be above 0"] = not 0 < getattr(recipe, key) < math.inf
    for key in (
        "adapter_rank",
        "frozen_layers",
        "vocabulary_size",
        "width",
        "attention_layers",
        "learning_rate",
        "epochs",
    ):
        faults[f"{key} must be 0 or more"] = not 0 <= getattr(recipe, key) < math.inf
    for corpus in recipe.corpus:
        faults |= {
            f"the group {corpus.group!r} must be named in letters, digits and '_'": not re.fullmatch(
                r"\w*", corpus.group, re.ASCII
            ),
            f"decoders must be htlinker, hit or both, not {corpus.decoders}": (
                sorted(corpus.decoders) not in (["hit"], ["htlinker"], ["hit", "htlinker"])
            ),
            f"share must be above 0, not {corpus.share}": not 0 < corpus.share < math.inf,
            f"teacher_weight must be from 0 to 1, not {corpus.teacher_weight}": not 0 <= corpus.teacher_weight <= 1,
            "least_entities must be 0 or more": not 0 <= corpus.least_entities < math.inf,
            "least_entities is counted by a teacher, and the corpus has none": (
                corpus.least_entities > 0 and not corpus.teacher
            ),
        }
    for message, is_fault in faults.items():
        if is_fault:
            raise InputError(message)


def summary(recipe: Recipe) -> dict[str, Any]:
    """The recipe as a model records it: files by their last two parts, which say nothing of whose machine it was."""

    def short(path: str) -> str:
        return "/".join(Path(path).parts[-2:])

    values: dict[str, Any] = asdict(recipe) | {"start": Path(recipe.start).name, "encoder": short(recipe.encoder)}
    values["vocabulary_text"] = [short(path) for path in recipe.vocabulary_text]
    for corpus in values["corpus"]:
        corpus.update({key: [short(path) for path in corpus[key]] for key in ("train", "dev")})
        corpus["teacher"] = ", ".join(Path(teacher).name for teacher in corpus["teacher"])
        if not corpus["types"]:
            del corpus["types"]  # So that a checkpoint from before this key resumes.
    unused = ("name", "description", *(_FROM_START if recipe.start else ("start",)))
    if not recipe.start_weight:
        del values["start_weight"]
    return {key: value for key, value in values.items() if key not in unused}


def located(path: str) -> Path:
    """Recipes name files as `$CORPORA/genia/train.jsonl.gz`, so that they hold on any machine."""
    expanded = os.path.expandvars(path)
    if expanded.startswith("$"):
        raise InputError(f"{path}: set the environment variable {expanded[1:].partition('/')[0]}")
    return Path(expanded).expanduser()
