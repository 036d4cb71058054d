"""Models and encoders from the Hugging Face hub, in the cache that the program uses.

What is in the cache is used without asking the network. huggingface_hub is slow to import, so only a model that needs
it imports this module.
"""

import hashlib
import json
from pathlib import Path

from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

from headtail._library import Error, c_string, call, lib

_SETTINGS = ("headtail.json", "tokenizer_config.json", "tokenizer.json", "vocab.txt", "aliases.csv")
_WHOLE_WEIGHTS = ("model.safetensors", "adapters.safetensors")
_SHARD_INDEX = "model.safetensors.index.json"


def _is_absent(error: Exception) -> bool:
    if isinstance(error, errors.LocalEntryNotFoundError):
        # huggingface_hub takes a mirror's plain 404, without the hub's own headers, for a failure of the network.
        return isinstance(error.__cause__, errors.HfHubHTTPError) and error.__cause__.response.status_code == 404
    return isinstance(error, errors.EntryNotFoundError | errors.RevisionNotFoundError)


def _download(repository: str, name: str, revision: str) -> Path | None:
    """None if the hub does not have it."""
    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # The versions of huggingface_hub use different HTTP clients, each with its own errors.
        if _is_absent(error):
            return None
        reason = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else error
        missing = f"{name} of {repository} is not in the cache, {constants.HF_HUB_CACHE}"
        raise Error(f"{missing}, and cannot be fetched: {reason}", "model") from error


def _sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def get_pinned_file(repository: str, name: str, revision: str, sha256: str) -> Path:
    """A file of a base encoder, checked against its SHA-256."""
    folder = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}")
    # Whoever fetched it may have asked for another revision.
    for cached in folder / "blobs" / sha256, *folder.glob(f"snapshots/*/{name}"):
        if cached.is_file() and _sha256_of(cached) == sha256:
            return cached
    # A mirror may have only the newest commit. The SHA-256 says whether that will do.
    path = _download(repository, name, revision) or _download(repository, name, "main")
    if not path:
        raise Error(f"the hub has no {name} in {repository}", "model")
    if _sha256_of(path) != sha256:
        raise Error(f"{path.resolve()} does not have the SHA-256 {sha256}; if it is damaged, delete it", "model")
    return path


def _shards_of(folder: Path) -> set[str]:
    try:
        return set(json.loads((folder / _SHARD_INDEX).read_bytes())["weight_map"].values())
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Error(f"{folder / _SHARD_INDEX} does not list the shards", "model") from error


def _holds_weights(folder: Path) -> bool:
    if any((folder / name).exists() for name in _WHOLE_WEIGHTS):
        return True
    return (folder / _SHARD_INDEX).exists() and all((folder / name).exists() for name in _shards_of(folder))


def _find_cached_model(repository: str) -> Path | None:
    config = try_to_load_from_cache(repository, "config.json")
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    if not _holds_weights(folder):
        return None
    if constants.HF_HUB_OFFLINE or (folder / "headtail.json").exists():
        return folder
    # Another tool may have fetched only a part. The cache also notes a file that the hub lacks.
    if try_to_load_from_cache(repository, "tokenizer.json") is None:
        return None
    return folder if (folder / "tokenizer.json").exists() or (folder / "vocab.txt").exists() else None


def get_model(repository: str) -> Path:
    """The folder of a whole model."""
    if cached := _find_cached_model(repository):
        return cached
    config = _download(repository, "config.json", "main")
    if not config:
        raise Error(f"there is no model {repository} on the hub, and no such folder here")
    # The rest comes from the same commit, even if the branch moves meanwhile.
    folder, commit = config.parent, config.parent.name
    for name in _SETTINGS:
        _download(repository, name, commit)
    if not (folder / "tokenizer.json").exists():
        # huggingface_hub makes this note itself, but not for a mirror. Without it, every start would ask again.
        absent = folder.parents[1] / ".no_exist" / commit
        absent.mkdir(parents=True, exist_ok=True)
        (absent / "tokenizer.json").touch()
    call(lib.ht_model_check, c_string(folder))  # A model that cannot run is refused before its weights come.
    for name in _WHOLE_WEIGHTS:
        if _download(repository, name, commit):
            return folder
    if not _download(repository, _SHARD_INDEX, commit):
        convert = f"headtail-train convert-model {repository} -o FOLDER"
        raise Error(f"{repository} has no model.safetensors. Convert its weights with: {convert}", "model")
    for name in sorted(_shards_of(folder)):
        _download(repository, name, commit)
    return folder
