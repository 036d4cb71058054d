"""The choices, made on dev, that turn a trained model into the shipped one."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from headtail_train.errors import InputError
from headtail_train.files import read_json, write_whole
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

_NEVER = -30


@dataclass(frozen=True)
class Choices:
    group: str
    decoder: dict[str, Any]  # keys for each decoder of that group
    model: dict[str, Any] = field(default_factory=dict)
    # In words. Without a limit, a name's head is now and then linked to the tail of a later name.
    longest_name: int | None = None


_ENGLISH = {"text_language": "en"}
_BIOMED = _ENGLISH | {"spelling": ["greek", "punctuation", "capitals"], "name_agreement": 0.3}
_NEWS = {"spelling": ["punctuation", "capitals"], "name_agreement": 0.3}
_ENGLISH_NEWS = _NEWS | _ENGLISH | {"name_agreement": 0.5}
CHOICES = {
    "biomed": Choices("biomed", {"drop_bridges": True}, _BIOMED),
    "biomed-small": Choices("biomed", {"drop_bridges": True}, _BIOMED),
    "news": Choices("news", {"drop_bridges": True, "threshold": 0.5}, _ENGLISH_NEWS, 16),
    "news-small": Choices("news", {"drop_bridges": True, "threshold": 0.5}, _ENGLISH_NEWS, 16),
    "news-multilingual": Choices("news", {"drop_bridges": True}, _NEWS),
    # GENIA's terms may rightly start and end with terms of their own type. BC5CDR is flat.
    "pubmed": Choices("bc5cdr", {"drop_bridges": True}, _ENGLISH),
}


def finish(folder: Path) -> None:
    settings = read_json(folder / "headtail.json")
    if settings["name"] not in CHOICES:
        raise InputError(f"{folder} holds the model {settings['name']}; there are choices for {', '.join(CHOICES)}")
    choices = CHOICES[settings["name"]]
    for decoder in settings["decoders"]:
        if decoder["group"] == choices.group:
            decoder.update(choices.decoder)
            if choices.longest_name:
                _limit_length(folder, decoder["name"], choices.longest_name)
    text = json.dumps(settings | choices.model, indent=2, ensure_ascii=False) + "\n"
    write_whole(folder / "headtail.json", text.encode())


def _limit_length(folder: Path, decoder: str, words: int) -> None:
    [weights] = folder.glob("*.safetensors")
    try:
        tensors = load_file(weights)
    except SafetensorError as error:
        raise InputError(f"{weights}: {error}") from None
    tensors[f"decoders.{decoder}.distance"][words:] = _NEVER
    write_whole(weights, save(tensors, {"format": "pt"}))
