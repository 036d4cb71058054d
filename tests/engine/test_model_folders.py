"""A damaged folder gives an error that names the file and the fault, and a model's hash follows its content."""

import json
import os
import shutil
import struct

import pytest
from headtail_train import oracle
from support.program import headtail, tag

WEIGHTS = "model.safetensors"
TENSOR = "encoder.layer.1.output.dense.weight"


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return oracle.random_model(tmp_path_factory.mktemp("sound"))


@pytest.fixture
def folder(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "model")


def rewritten(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def with_json(change):
    def damage(content):
        change(value := json.loads(content))
        return json.dumps(value).encode()

    return rewritten(damage)


def with_keys(**keys):
    return with_json(lambda value: value.update(keys))


def with_tensors(change):
    def damage(content):
        [size] = struct.unpack_from("<Q", content)
        change(header := json.loads(content[8 : 8 + size]), data := bytearray(content[8 + size :]))
        text = json.dumps(header).encode()
        return struct.pack("<Q", len(text)) + text + data

    return rewritten(damage)


def with_entry(**keys):
    return with_tensors(lambda header, _: header[TENSOR].update(keys))


def with_nan(header, data):
    struct.pack_into("<f", data, header[TENSOR]["data_offsets"][0], float("nan"))


def as_pipe(path):
    path.unlink()
    os.mkfifo(path)


DAMAGE = [
    (WEIGHTS, os.unlink, "No such file"),
    (WEIGHTS, as_pipe, "not a regular file"),
    (WEIGHTS, rewritten(lambda _: b""), "cut short"),
    (WEIGHTS, rewritten(lambda content: content[:100]), "cut short"),
    (WEIGHTS, rewritten(lambda content: content[:-1]), "cut short"),
    (WEIGHTS, rewritten(lambda content: content + b"\0"), "after its last tensor"),
    (WEIGHTS, rewritten(lambda _: b"version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"),
    (WEIGHTS, rewritten(lambda content: b"\xff" * 8 + content[8:]), "not a safetensors file"),
    (WEIGHTS, rewritten(lambda content: content[:9] + b"\x1b" + content[10:]), "header is damaged"),
    (WEIGHTS, with_entry(shape=[2**40, 2**40]), f"shape of tensor {TENSOR}"),
    (WEIGHTS, with_entry(shape=[-1]), f"{TENSOR} has no valid"),
    (WEIGHTS, with_entry(shape=[128, 64]), f"{TENSOR} is 128 x 64, but the model needs 64 x 128"),
    (WEIGHTS, with_entry(dtype="I32"), f"{TENSOR} is I32"),
    (WEIGHTS, with_entry(data_offsets=[0, 64 * 128 * 4]), "does not start where"),
    (WEIGHTS, with_tensors(lambda header, _: header.update(other=header.pop(TENSOR))), f"no tensor {TENSOR}"),
    (WEIGHTS, with_tensors(with_nan), f"{TENSOR} holds a NaN"),
    ("config.json", os.unlink, "No such file"),
    ("config.json", rewritten(lambda content: content[:20]), "not JSON: line"),
    ("config.json", with_keys(hidden_size="64"), "hidden_size must be a whole number"),
    ("config.json", with_keys(num_attention_heads=3), "multiple of num_attention_heads"),
    ("config.json", with_keys(hidden_act="relu"), 'hidden_act is "relu"'),
    ("config.json", with_keys(model_type="deberta-v2", architectures=["DebertaV2Model"]), "DebertaV2Model"),
    ("headtail.json", rewritten(lambda _: b"[]"), "JSON object"),
    ("headtail.json", with_keys(format=2), "upgrade"),
    ("headtail.json", with_keys(decoders=[]), "decoders must be a list"),
    ("headtail.json", with_keys(merges=[]), "merges has no entry"),
    ("headtail.json", with_keys(name="\x1b[31m"), "name must be a printable string"),
    ("headtail.json", with_json(lambda value: value["decoders"][0].update(threshold=2)), "threshold must be"),
    ("headtail.json", with_json(lambda value: value["decoders"][0]["types"].pop()), "different types"),
    ("tokenizer_config.json", os.unlink, "No such file"),
    ("tokenizer_config.json", with_keys(do_lower_case="no"), "true or false"),
    ("vocab.txt", os.unlink, "No such file"),
    ("vocab.txt", rewritten(lambda content: content[:200]), "vocab_size in config.json"),
    ("vocab.txt", rewritten(lambda content: content.replace(b"[SEP]", b"[PES]")), "[SEP]"),
]


@pytest.mark.parametrize(("name", "damage", "fault"), DAMAGE, ids=[f"{name}: {fault}" for name, _, fault in DAMAGE])
def test_damage_is_named(folder, name, damage, fault):
    damage(folder / name)
    done = headtail("tag", "-m", folder, stdin='{"text": "T cells"}', status=None)
    assert done.returncode in (1, 2) and not done.stdout
    assert f"{folder / name}: " in done.stderr and fault in done.stderr and "\x1b" not in done.stderr


def test_a_wrong_base_is_named(tmp_path):
    base = oracle.random_model(tmp_path, adapters=True) / "base" / WEIGHTS
    shutil.copyfile(oracle.random_model(tmp_path / "other", layers=1) / WEIGHTS, base)
    assert str(base) in headtail("tag", "-m", tmp_path, status=1).stderr


def hash_of(folder):
    return tag([{"text": ""}], "-m", folder)[0]["model"].split("@")[1]


@pytest.mark.parametrize(
    ("name", "change", "same"),
    [
        ("headtail.json", with_keys(name="other", description="", training={"steps": 1}), True),
        ("config.json", rewritten(lambda content: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")), True),
        ("vocab.txt", rewritten(lambda content: content.replace(b"\n", b"\r\n")), True),
        ("headtail.json", with_json(lambda value: value["decoders"][1].update(threshold=0.41)), False),
        ("tokenizer_config.json", with_keys(do_lower_case=True), False),
        ("vocab.txt", rewritten(lambda content: content.replace(b"human", b"mouse")), False),
        (WEIGHTS, rewritten(lambda content: content[:-4] + bytes([content[-4] ^ 1]) + content[-3:]), False),
    ],
)
def test_the_hash_changes_only_with_what_changes_results(sound, folder, name, change, same):
    change(folder / name)
    assert (hash_of(folder) == hash_of(sound)) == same


def test_the_hash_of_another_family_covers_its_weights(tmp_path):
    folder = oracle.random_model(tmp_path, family="roberta")
    before = hash_of(folder)
    assert hash_of(folder) == before
    rewritten(lambda content: content[:-4] + bytes([content[-4] ^ 1]) + content[-3:])(folder / WEIGHTS)
    assert hash_of(folder) != before
