"""The choices, made on dev, that turn a trained model into the shipped one."""

import json
from pathlib import Path
from typing import Any

from headtail_train.errors import InputError
from headtail_train.files import read_text, write_whole
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

# In words. Without a limit, a name's head is now and then linked to the tail of a later name.
LONGEST_NAME = 12
# The best for outermost PER, ORG and LOC. The trainer's choice is higher, as it also counts the noisy MISC labels.
THRESHOLD = 0.6

# The least mean score at which a name is marked in the other places of its record.
NAME_AGREEMENT = 0.3

_NEVER = -30


def finish_news(folder: Path) -> None:
    settings = json.loads(read_text(folder / "headtail.json"))
    weights = folder / "adapters.safetensors"
    try:
        tensors = load_file(weights)
    except SafetensorError as error:
        raise InputError(f"{weights}: {error}") from None
    settings["spelling"] = ["punctuation", "capitals"]
    for decoder in settings["decoders"]:
        if decoder["kind"] == "htlinker" and decoder["group"] == "news":
            decoder.update(threshold=THRESHOLD, drop_bridges=True)
            tensors[f"decoders.{decoder['name']}.distance"][LONGEST_NAME:] = _NEVER
    write_whole(weights, save(tensors, {"format": "pt"}))
    _write_settings(folder, settings)


def finish_pubmed(folder: Path) -> None:
    """GENIA's terms may rightly start and end with terms of their own type. BC5CDR is flat."""
    settings = json.loads(read_text(folder / "headtail.json")) | {"text_language": "en"}
    for decoder in settings["decoders"]:
        if decoder["group"] == "bc5cdr":
            decoder["drop_bridges"] = True
    _write_settings(folder, settings)


def finish_biomed(folder: Path) -> None:
    settings = json.loads(read_text(folder / "headtail.json"))
    settings["spelling"] = ["greek", "punctuation", "capitals"]
    settings |= {"text_language": "en", "name_agreement": NAME_AGREEMENT}
    for decoder in settings["decoders"]:
        decoder["drop_bridges"] = True
    _write_settings(folder, settings)


def _write_settings(folder: Path, settings: dict[str, Any]) -> None:
    write_whole(folder / "headtail.json", (json.dumps(settings, indent=2, ensure_ascii=False) + "\n").encode())
