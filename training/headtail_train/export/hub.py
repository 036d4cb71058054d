"""The files of a pretrained model, which is a folder or a repository on the Hugging Face hub."""

import hashlib
import re
import shutil
from http import HTTPStatus
from pathlib import Path
from typing import Any

from ..data.text import Tokenizer
from ..data.tokenizers import SubwordTokenizer
from ..errors import InputError
from ..files import read_json

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")


def find(source: str, name: str, revision: str = "main") -> Path | None:
    """None if the model has no such file."""
    if Path(source).is_dir():
        return Path(source, name) if Path(source, name).exists() else None
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, name, revision=revision))
    except Exception as error:  # The hub's client has no common class for its faults and its HTTP library's.
        if _is_absent(error):
            return None
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{source} is not a folder, and the hub did not give its {name}: {reason}") from None


def _is_absent(error: Exception) -> bool:
    """The client takes a mirror's plain 404 for a fault of the network, and gives it as the cause."""
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    if isinstance(error, LocalEntryNotFoundError):
        response = getattr(error.__cause__, "response", None)
        return response is not None and response.status_code == HTTPStatus.NOT_FOUND
    return isinstance(error, EntryNotFoundError)


def fetch(source: str, name: str, revision: str = "main") -> Path:
    path = find(source, name, revision)
    if path is None:
        where = source if Path(source).is_dir() else f"{source} is not a folder, and on the hub it"
        raise InputError(f"{where} has no {name}")
    return path


def weight_files(source: str) -> list[Path]:
    """One file or its shards, as safetensors if the model has them."""
    for name in _WEIGHTS:
        if whole := find(source, name):
            return [whole]
        if index := find(source, f"{name}.index.json"):
            return [fetch(source, shard) for shard in _shard_names(index)]
    raise InputError(f"{source} has no weights: neither {' nor '.join(_WEIGHTS)}")


def _shard_names(index: Path) -> list[str]:
    shards = read_json(index).get("weight_map")
    if not isinstance(shards, dict) or not all(isinstance(n, str) and Path(n).name == n for n in shards.values()):
        raise InputError(f"{index}: weight_map must give each tensor the name of a file beside the index")
    return sorted(set(shards.values()))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def describe_base(source: str, tokenizer: Tokenizer) -> dict[str, Any]:
    """The `base` entry of headtail.json."""
    path = find(source, "model.safetensors")
    if path is None:
        raise InputError(
            f"adapters need a base encoder in one model.safetensors, which {source} lacks; "
            f"run `headtail-train convert-model {source} -o FOLDER` and give that folder as the encoder"
        )
    # A model does not record where its files were.
    name = f"local/{Path(source).resolve().name}" if Path(source).is_dir() else source
    base = {"id": name, "revision": "main", "sha256": _sha256(path), "bytes": path.stat().st_size}
    # The hub's client keeps each commit's files in a folder of that name.
    if not Path(source).is_dir() and re.fullmatch("[0-9a-f]{40}", path.parent.name):
        base["commit"] = path.parent.name
    if isinstance(tokenizer, SubwordTokenizer):
        base["tokenizer_sha256"] = hashlib.sha256(tokenizer.json_file).hexdigest()
    return base


def base_file(folder: Path, base: dict[str, Any], name: str) -> Path:
    """A file of the base encoder of the adapters in `folder`."""
    if (folder / "base" / name).exists():
        return folder / "base" / name
    return fetch(base["id"], name, base.get("commit") or base.get("revision", "main"))


def copy_local_base(base: dict[str, Any], source: Path, folder: Path) -> None:
    """The worker looks for a base encoder on the hub and in base/, so one that is a local folder goes there."""
    (folder / "base").mkdir(exist_ok=True)
    for name in ("model.safetensors", "tokenizer.json") if "tokenizer_sha256" in base else ("model.safetensors",):
        if (source / name).resolve() != (folder / "base" / name).resolve():
            shutil.copyfile(source / name, folder / "base" / name)
