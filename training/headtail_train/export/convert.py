"""Rewrites a pretrained model as the three files that the worker reads."""

from pathlib import Path

from safetensors.torch import save

from ..errors import InputError
from ..files import read_json, write_whole
from ..model.families import encoder_config
from .hub import fetch, find, weight_files
from .tensors import read_stored


def convert_model(source: str, out: Path) -> None:
    """Tensors keep their names, types and values, so transformers reads the result too."""
    if Path(source).resolve() == out.resolve():
        raise InputError(f"{out} is the model to convert; write to another folder")
    config = fetch(source, "config.json")
    encoder_config(read_json(config), source)
    tokenizer = _tokenizer_json(source)
    # Tied tensors share their memory, which safetensors does not allow.
    tensors = {name: tensor.contiguous().clone() for name, tensor in read_stored(weight_files(source)).items()}
    write_whole(out / "model.safetensors", save(tensors, {"format": "pt"}))
    write_whole(out / "tokenizer.json", tokenizer)
    if settings := find(source, "tokenizer_config.json"):
        write_whole(out / "tokenizer_config.json", settings.read_bytes())
    write_whole(out / "config.json", config.read_bytes())


def _tokenizer_json(source: str) -> bytes:
    if path := find(source, "tokenizer.json"):
        return path.read_bytes()
    # Without its files, transformers would make a tokenizer that has only the special pieces.
    if not any(find(source, name) for name in ("vocab.txt", "vocab.json", "sentencepiece.bpe.model")):
        raise InputError(f"{source} has no tokenizer: no tokenizer.json, vocab.txt, vocab.json or SentencePiece model")
    try:
        from transformers import AutoTokenizer

        text: str = AutoTokenizer.from_pretrained(source, trust_remote_code=False).backend_tokenizer.to_str()
    except ImportError:
        raise InputError(f"{source} has no tokenizer.json; to make one, install headtail-train[convert]") from None
    except Exception as error:  # transformers has no common class for its faults.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{source}: transformers cannot read its tokenizer: {reason}") from None
    return text.encode()
