"""Naming models, and sharing the hub's cache with the program."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
from cli import tiny
from cli.hub import only_hub
from support.fixtures import MODEL
from support.program import BUILD, ROOT, headtail, parse_lines, tag

TEXT = "a few short words to tag in one go"
# huggingface_hub reads its variables when it is imported, so these tests need an interpreter of their own.
TAG_WITH_EACH = f"""
import headtail, json, sys
for name in sys.argv[1:]:
    try:
        result = headtail.Tagger(name).tag({TEXT!r})
        print(json.dumps([result.model, [entity.text for entity in result.entities]]))
    except headtail.Error as error:
        print(json.dumps(str(error)))
"""


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with only_hub(monkeypatch, tmp_path / "home") as server:
        files, base = tiny.adapted("maker/base")
        server.repositories = {"maker/base": {"model.safetensors": base}, "maker/flat": tiny.flat()}
        server.adapters = tiny.save(tmp_path / "the adapters", files)
        yield server


@pytest.fixture
def binding(python):
    def run(*names):
        printed, errors = python(TAG_WITH_EACH, *names).communicate(timeout=200)
        assert len(printed.splitlines()) == len(names), errors
        return [json.loads(line) for line in printed.splitlines()]

    return run


def program(*names):
    results = [tag([{"text": TEXT}], "-m", name)[0] for name in names]
    assert all(result["entities"] for result in results)
    return [[result["model"], [entity["text"] for entity in result["entities"]]] for result in results]


@pytest.mark.parametrize("binding_first", [True, False])
def test_neither_fetches_what_the_other_has(binding_first, hub, binding):
    first, second = (binding, program) if binding_first else (program, binding)
    found = first(hub.adapters, "maker/flat")
    assert hub.requests
    hub.requests.clear()
    assert second(hub.adapters, "maker/flat") == found
    assert not hub.requests


def test_what_the_hub_has_wrong_is_named(hub, binding):
    flat = tiny.flat()
    hub.repositories["maker/base"]["model.safetensors"] += b" "
    hub.repositories["maker/masked"] = tiny.flat("BertForMaskedLM")
    hub.repositories["maker/pickled"] = {name: flat[name] for name in flat.keys() - {"model.safetensors"}}
    index = json.dumps({"weight_map": {"classifier.bias": "one.safetensors"}}).encode()
    shards = {"model.safetensors.index.json": index, "one.safetensors": flat["model.safetensors"]}
    hub.repositories["maker/sharded"] = hub.repositories["maker/pickled"] | shards
    changed, masked, pickled, missing, sharded = binding(
        hub.adapters, "maker/masked", "maker/pickled", "maker/missing", "maker/sharded"
    )
    assert "does not have the SHA-256" in changed and "convert-model" in pickled and "no model maker/missing" in missing
    assert "BertForMaskedLM" in masked and not any(re.search("masked.*safetensors", path) for path, _ in hub.requests)
    assert [sharded] == program("maker/sharded")


def test_offline_a_small_model_works_and_another_says_what_to_do(hub, binding, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    small, adapted = binding("genia-small", "news")
    assert small[0].startswith("genia-small@") and not hub.requests
    assert "HF_HUB_OFFLINE is set" in adapted and "`headtail models pull news --to FOLDER`" in adapted


def test_the_package_holds_the_models_that_the_program_lists(ht):
    assert ht.shipped_models() == [model["name"] for model in parse_lines(headtail("models", "--json").stdout)]


def test_replaced_weights_are_unlisted_and_found_by_their_hash(ht, tagger, tmp_path, monkeypatch):
    monkeypatch.setattr(ht._models, "_SHIPPED", tmp_path)
    name, _, old_hash = tagger.model.partition("@")
    shutil.copytree(MODEL, tmp_path / tagger.model)
    tiny.save(tmp_path / name, tiny.nested())
    assert ht.shipped_models() == [name] and ht.Tagger(name).types == ["A", "B"]
    assert ht.Tagger(f"{name}@{old_hash.upper()}").model == tagger.model


def test_names(ht, tagger, tmp_path, monkeypatch):
    assert ht.Tagger(f"{MODEL}@{tagger.model.partition('@')[2].upper()}").model == tagger.model
    monkeypatch.chdir(tmp_path)
    tiny.save(tmp_path / "news", tiny.nested())
    assert ht.Tagger("news").types == ["A", "B"]
    for name, message in {
        "genia-smal": "did you mean genia-small",
        "": "name a shipped one",
        "news/mine": "there is no folder news/mine",
        "news/config.json": "is a file",
        "genia@00000000": "the model here is genia@",
        tmp_path / "genia": "there is no folder",
    }.items():
        with pytest.raises(ht.Error, match=message):
            ht.Tagger(name)


def test_from_c_a_missing_encoder_gives_the_command_that_fetches_it(hub, tmp_path):
    example = tmp_path / "tag"
    link = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lheadtail"]
    subprocess.run(
        ["cc", f"-I{ROOT}/engine/include", ROOT / "examples/library/tag.c", *link, "-o", example], check=True
    )
    refusal = subprocess.run([example, hub.adapters, TEXT], capture_output=True, text=True).stderr
    _, *arguments, folder = shlex.split(re.search("`(headtail .*)`", refusal)[1])
    headtail(*arguments, tmp_path / folder)
    assert subprocess.check_output([example, tmp_path / folder, TEXT])
