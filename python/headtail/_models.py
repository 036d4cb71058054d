"""From what a user calls a model to an open one: a folder, a shipped name or a hub id, perhaps with "@HASH"."""

import difflib
import os
import re
from contextlib import ExitStack
from pathlib import Path

from headtail._library import Error, StrPath, c_string, call, lib

_SHIPPED = Path(__file__).with_name("models")
_HUB_ID = re.compile(r"[\w-][\w.-]*/[\w-][\w.-]*", re.ASCII)


def shipped_models() -> list[str]:
    """The names of the models in the package. Weights that a release has replaced are there too, as NAME@HASH."""
    names = (config.parent.name for config in _SHIPPED.glob("[!.]*/config.json"))
    return sorted(name for name in names if "@" not in name)


def _refuse_name(name: str) -> Error:
    names = shipped_models()
    if close := difflib.get_close_matches(name.lower(), names, n=1):
        return Error(f"there is no model {name}; did you mean {close[0]}?")
    return Error(f"there is no model {name}; name a shipped one ({', '.join(names)}), a folder, or a hub id")


def _locate(name: str, model_hash: str | None) -> Path:
    if name in shipped_models() and not Path(name, "config.json").exists():
        replaced = _SHIPPED / f"{name}@{model_hash}"
        return replaced if model_hash and replaced.is_dir() else _SHIPPED / name
    if os.path.isdir(name):
        return Path(name)
    if os.path.exists(name):
        raise Error(f"{name} is a file; a model is a folder")
    if "/" not in name:
        raise _refuse_name(name)
    # "models/mine" with a slip in it must not be sent to the hub.
    if not _HUB_ID.fullmatch(name) or os.path.isdir(name.partition("/")[0]):
        raise Error(f"there is no folder {name}")
    from headtail import _hub

    return _hub.get_model(name)


def _attach_base(model: int, name: str) -> None:
    from headtail import _hub

    info = lib.ht_model_describe(model).contents
    repository, revision = info.base_id.decode(), info.base_revision.decode()
    try:
        if tokenizer_sha256 := lib.ht_model_base_tokenizer(model):
            tokenizer = _hub.get_pinned_file(repository, "tokenizer.json", revision, tokenizer_sha256.decode())
            call(lib.ht_model_set_base_tokenizer, model, c_string(tokenizer))
        weights = _hub.get_pinned_file(repository, "model.safetensors", revision, info.base_sha256.decode())
    except Error as error:
        advice = f"Where there is a network, `headtail models pull {name} --to FOLDER` makes a folder that needs none"
        raise Error(f"{name} needs its encoder: {str(error).rstrip('.')}. {advice}", error.status) from error.__cause__
    call(lib.ht_model_set_base, model, c_string(weights))


def open_model(model: StrPath, cleanup: ExitStack) -> int:
    """Returns an ht_model that is ready to run, which `cleanup` frees."""
    name = os.path.expanduser(model)
    if isinstance(model, os.PathLike):
        name = os.path.abspath(name)  # A Path is never a shipped name or a hub id.
    pinned = None if os.path.isdir(name) else re.fullmatch(r"(.+)@([^/@]*)", name)
    bare_name, model_hash = (pinned[1], pinned[2].lower()) if pinned else (name, None)
    handle: int = call(lib.ht_model_open, c_string(_locate(bare_name, model_hash)))
    cleanup.callback(lib.ht_model_free, handle)
    if pinned:
        found = call(lib.ht_model_id, handle).decode()
        if found.rpartition("@")[2] != model_hash:
            raise Error(f"{name} was asked for, but the model here is {found}: its weights or thresholds differ")
    if lib.ht_model_describe(handle).contents.needs_base:
        _attach_base(handle, name)
    return handle
