"""Finding, fetching and copying models."""

import hashlib
import json
import shutil
import subprocess
import time

import pytest
from cli import tiny
from cli.hub import only_hub
from cli.terminal import on_terminal
from support.program import PROGRAM, ROOT, headtail, parse_lines, tag

RECORD = [{"text": "a few short words to tag in one go"}]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with only_hub(monkeypatch, tmp_path / "home") as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url + "/")
        yield server


@pytest.fixture
def adapters(hub, tmp_path):
    files, hub.base = tiny.adapted("maker/base")
    hub.repositories["maker/base"] = {"model.safetensors": hub.base}
    hub.blob = hub.cache / "models--maker--base" / "blobs" / hashlib.sha256(hub.base).hexdigest()
    return tiny.save(tmp_path / "adapters", files)


def entities(model, **options):
    found = tag(RECORD, "-m", model, **options)[0]["entities"]
    assert found
    return found


def refusal(model, status=1, **options):
    return headtail("tag", "-m", model, status=status, **options).stderr


def test_a_base_is_fetched_once(hub, adapters, small):
    assert "Fetches maker/base" in headtail("models", "show", adapters).stdout
    assert not hub.requests
    assert entities(adapters) == entities(small)
    assert hub.blob.read_bytes() == hub.base
    hub.requests.clear()
    assert entities(adapters) == entities(small)
    assert not hub.requests
    assert json.loads(headtail("models", "show", adapters, "--json").stdout)["ready"]


def test_a_terminal_sees_a_progress_bar(hub, adapters):
    hub.faults = ["slow"]
    shown = on_terminal("stderr", "models", "pull", adapters)
    assert "[############            ]  50%" in shown


def test_a_wrong_hash_leaves_nothing(hub, adapters):
    hub.faults = ["corrupt"]
    assert "SHA-256" in refusal(adapters)
    assert not list(hub.blob.parent.iterdir())


@pytest.mark.parametrize(("faults", "resumes"), [(["busy", "cut"], True), (["cut", "no ranges"], False)])
def test_a_broken_download_goes_on(hub, adapters, faults, resumes):
    hub.faults = list(faults)
    entities(adapters)
    assert hub.starts[-1] == (len(hub.base) // 2 if resumes else 0)


def start_held_download(hub, adapters):
    hub.faults = ["hold"]
    process = subprocess.Popen([PROGRAM, "models", "pull", adapters], stderr=subprocess.DEVNULL)
    assert hub.holding.wait(30)
    return process


def test_two_workers_fetch_it_once(hub, adapters):
    first = start_held_download(hub, adapters)
    with subprocess.Popen([PROGRAM, "models", "pull", adapters], stderr=subprocess.PIPE, text=True) as second:
        assert "waiting for another process" in second.stderr.readline()
        assert not hub.blob.exists()
        hub.release.set()
        assert (first.wait(30), second.wait(30)) == (0, 0)
    assert len(hub.starts) == 1


def test_a_killed_download_does_no_harm(hub, adapters):
    first = start_held_download(hub, adapters)
    first.kill()
    first.wait()
    assert not hub.blob.exists()
    entities(adapters)
    assert list(hub.blob.parent.iterdir()) == [hub.blob]


def test_a_damaged_cache_is_mended(hub, adapters):
    expected = entities(adapters)
    hub.blob.write_bytes(hub.base[:-4] + b"oops")
    assert "is damaged" in refusal(adapters, env={"HF_HUB_OFFLINE": "1"})
    assert entities(adapters) == expected
    assert hub.blob.read_bytes() == hub.base


def test_offline_the_error_says_what_to_copy_where(hub, adapters):
    offline = {"HF_HUB_OFFLINE": "1"}
    message = refusal(adapters, env=offline)
    assert f"Copy {hub.url}/maker/base/resolve/main/model.safetensors" in message
    assert f"to {hub.blob} " in message
    hub.blob.parent.mkdir(parents=True)
    hub.blob.write_bytes(hub.base)
    entities(adapters, env=offline)
    assert not hub.requests


def test_a_hub_that_is_down_gets_the_same_advice(hub, adapters):
    hub.faults = ["busy"] * 4
    message = refusal(adapters, env={"HF_ENDPOINT": hub.url.replace("//", "//me:hunter2@")})
    assert "HTTP 503" in message
    assert str(hub.blob) in message
    assert "hunter2" not in message


def test_the_token_goes_to_the_hub_alone(hub, adapters):
    hub.token = "hf_right"
    assert "needs HF_TOKEN" in refusal(adapters)
    assert "hf_wrong" not in refusal(adapters, env={"HF_TOKEN": "hf_wrong"})
    (hub.cache.parent / "token").write_text("hf_right\n")
    entities(adapters)
    assert [token for _, token in hub.requests[-2:]] == ["Bearer hf_right", None]


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY"])
def test_a_proxy_is_used(hub, adapters, variable):
    entities(adapters, env={variable: hub.store})
    assert hub.requests[0][0].startswith(hub.url)  # Only a proxy is asked for a whole URL.


def test_a_pulled_folder_needs_no_network(hub, adapters, tmp_path):
    expected, folder = entities(adapters), tmp_path / "new" / "folder"
    for _ in range(2):
        headtail("models", "pull", adapters, "--to", folder)
    shutil.rmtree(hub.cache)
    assert entities(folder, env={"HF_HUB_OFFLINE": "1"}) == expected
    assert {path.name for path in folder.iterdir()} == {path.name for path in adapters.iterdir()} | {"base"}
    assert "holds other files" in headtail("models", "pull", folder, "--to", tmp_path, status=2).stderr


def test_a_model_runs_by_its_hub_id(hub, tmp_path):
    hub.repositories["maker/flat"] = tiny.flat()
    assert "HF_HUB_OFFLINE" in refusal("maker/flat", env={"HF_HUB_OFFLINE": "true"})
    (result,) = tag(RECORD, "-m", "maker/flat")
    assert result["model"].startswith("maker/flat@")
    assert result["entities"] == entities(tiny.save(tmp_path / "flat", tiny.flat()))

    hub.repositories["maker/flat"] = tiny.nested()
    assert tag(RECORD, "-m", result["model"]) == [result]
    headtail("models", "pull", "maker/flat")
    assert tag(RECORD, "-m", "maker/flat")[0]["model"].startswith("tiny@")


@pytest.mark.parametrize("terse", [False, True])
def test_a_hub_model_is_checked_against_the_hash_that_the_hub_gives(hub, terse):
    hub.repositories["maker/flat"], hub.terse, hub.faults = tiny.flat(), terse, ["corrupt"]
    assert "SHA-256" in refusal("maker/flat")
    entities("maker/flat")


def with_config(files, **keys):
    return files | {"config.json": json.dumps(json.loads(files["config.json"]) | keys).encode()}


def without(files, *names):
    return {name: content for name, content in files.items() if name not in names}


CONVERT = "headtail-train convert-model maker/other -o FOLDER"
UNUSABLE = {
    "DebertaV2ForTokenClassification": with_config(
        tiny.flat("DebertaV2ForTokenClassification"), model_type="deberta-v2"
    ),
    "modernbert": without(with_config(tiny.flat(), model_type="modernbert"), "vocab.txt"),
    "BertForMaskedLM": tiny.flat("BertForMaskedLM"),
    'hidden_act is "relu"': with_config(tiny.flat(), hidden_act="relu"),
    "WordLevel": tiny.flat() | {"tokenizer.json": b'{"model": {"type": "WordLevel", "vocab": {"a": 0}}}'},
    f"no tokenizer.json or vocab.txt. Convert a tokenizer in an older form with: {CONVERT}": without(
        tiny.flat(), "vocab.txt"
    ),
    "plain names": without(tiny.flat(), "model.safetensors")
    | {"model.safetensors.index.json": b'{"weight_map": {"a": "../model.safetensors"}}'},
}


@pytest.mark.parametrize("reason", UNUSABLE)
def test_what_cannot_run_is_refused_before_its_weights_come(hub, reason):
    hub.repositories["maker/other"] = UNUSABLE[reason]
    assert reason in refusal("maker/other")
    assert not hub.starts


def test_what_the_hub_cannot_serve_is_named(hub, tmp_path):
    hub.repositories["maker/other"] = without(tiny.flat(), "model.safetensors") | {"pytorch_model.bin": b"pickle"}
    message = refusal("maker/other")
    assert "no model.safetensors" in message and CONVERT in message
    folder = tiny.save(tmp_path / "pickled", hub.repositories["maker/other"])
    assert f"headtail-train convert-model {folder} -o FOLDER" in refusal(folder)
    assert "no such model" in refusal("maker/none", status=2)


def test_a_cache_from_the_first_release_is_completed_once(hub):
    hub.repositories["maker/flat"] = tiny.flat()
    expected = entities("maker/flat")
    repository = hub.cache / "models--maker--flat"
    shutil.rmtree(repository / ".no_exist")
    hub.requests.clear()
    assert entities("maker/flat") == entities("maker/flat") == expected
    assert [path.rpartition("/")[2] for path, _ in hub.requests] == ["tokenizer.json"] * 2  # One HEAD and one GET.

    shutil.rmtree(repository / ".no_exist")
    hub.older[(repository / "refs" / "main").read_text()] = {"tokenizer.json": b"{}"}
    assert "tokenizer.json: it holds no vocabulary" in refusal("maker/flat")


def test_shards_are_fetched_and_copied(hub, tmp_path):
    head = tiny.Weights(3)
    head.linear("classifier", len(json.loads(tiny.flat()["config.json"])["id2label"]))
    shards = {"model-1.safetensors": tiny.encoder(), "model-2.safetensors": head}
    index = {"weight_map": {tensor: name for name, tensors in shards.items() for tensor in tensors}}
    files = without(tiny.flat(), "model.safetensors")
    expected = entities(
        tiny.save(tmp_path / "whole", files | {"model.safetensors": tiny.safetensors(tiny.encoder() | head)})
    )
    files |= {name: tiny.safetensors(tensors) for name, tensors in shards.items()}
    files["model.safetensors.index.json"] = json.dumps(index).encode()

    hub.repositories["maker/part"] = without(files, "model-2.safetensors")
    assert "no model-2.safetensors" in refusal("maker/part")
    hub.repositories["maker/shards"] = files | {"aliases.csv": b"id,name,type\n"}
    assert entities("maker/shards") == expected
    headtail("models", "pull", "maker/shards", "--to", tmp_path / "copy", env={"HF_HUB_OFFLINE": "1"})
    assert entities(tmp_path / "copy") == expected
    assert (tmp_path / "copy" / "aliases.csv").exists()


@pytest.mark.parametrize("headers", [{"Retry_After": 1}, {"RateLimit": '"resolvers";r=0;t=1'}], ids=str)
def test_a_rate_limit_is_waited_for(hub, adapters, headers):
    hub.limits, started = [headers], time.monotonic()
    assert "HTTP 429; trying again in 1 s" in headtail("models", "pull", adapters).stderr
    assert time.monotonic() - started >= 1
    assert hub.blob.exists()


def test_a_long_rate_limit_is_reported_at_once(hub, adapters):
    hub.limits = [{"Retry_After": 86400}]
    assert "asks for 86400 seconds" in refusal(adapters)


def test_the_token_may_be_in_any_file(hub, adapters, tmp_path):
    hub.token = "hf_right"
    (tmp_path / "secret").write_text("hf_right\n")
    entities(adapters, env={"HF_TOKEN_PATH": str(tmp_path / "secret")})


def change_base(folder, **keys):
    description = json.loads((folder / "headtail.json").read_text())
    description["base"] |= keys
    (folder / "headtail.json").write_text(json.dumps(description))


@pytest.mark.parametrize("main_has_moved", [True, False], ids=["main has moved", "a mirror has only main"])
def test_a_base_comes_from_its_commit(hub, adapters, main_has_moved):
    name = json.loads(headtail("models", "show", adapters, "--json").stdout)["model"]
    change_base(adapters, commit="c" * 40)
    if main_has_moved:
        hub.older["c" * 40] = hub.repositories["maker/base"]
        hub.repositories["maker/base"] = {"model.safetensors": b"newer weights"}
    assert tag(RECORD, "-m", adapters)[0]["model"] == name


def test_adapters_take_their_tokenizer_from_their_base(hub, tmp_path):
    from headtail_train import oracle

    folder = oracle.random_model(tmp_path / "adapters", family="roberta", adapters=True)
    change_base(folder, id="maker/base")
    expected = tag(RECORD, "-m", folder)
    files = {path.name: path.read_bytes() for path in (folder / "base").iterdir()}
    (folder / "base" / "tokenizer.json").write_bytes(files["tokenizer.json"] + b" ")
    assert "is not the tokenizer that" in refusal(folder)
    shutil.rmtree(folder / "base")

    hub.repositories["maker/base"] = files | {"tokenizer.json": b"{}"}
    assert "SHA-256" in refusal(folder)
    hub.repositories["maker/base"] = files
    assert not json.loads(headtail("models", "show", folder, "--json").stdout)["ready"]
    assert tag(RECORD, "-m", folder) == expected
    headtail("models", "pull", folder, "--to", tmp_path / "copy", env={"HF_HUB_OFFLINE": "1"})
    shutil.rmtree(hub.cache)
    assert tag(RECORD, "-m", tmp_path / "copy", env={"HF_HUB_OFFLINE": "1"}) == expected


def test_a_slip_in_a_name_or_path_does_not_reach_the_hub(hub, small, monkeypatch):
    monkeypatch.chdir(small.parent)
    assert "did you mean genia-small?" in refusal("genia-smal", status=2)
    assert "no folder tiny/inner" in refusal("tiny/inner", status=2)
    assert "is a file" in refusal("tiny/config.json", status=2)
    assert not hub.requests


def test_a_hash_must_match(small):
    name = tag(RECORD, "-m", small)[0]["model"]
    entities(f"{small}@{name.split('@')[1]}")
    assert name in refusal(f"{small}@00000000", status=2)


def test_the_shipped_models_are_listed():
    listed = parse_lines(headtail("models", "list", "--json").stdout)
    folders = sorted(path.parent.name for path in ROOT.glob("models/*/config.json"))
    assert [model["name"] for model in listed] == [name for name in folders if "@" not in name]
    assert "genia-small" in headtail("models").stdout


def test_a_replaced_model_is_found_by_its_released_hash(hub):
    old, new = (json.loads(headtail("models", "show", "--json", name).stdout) for name in ("news@E67BF7A6", "news"))
    assert old["model"] == "news@e67bf7a6" != new["model"]
    assert old["types"] == new["types"]


def test_the_default_model_says_what_it_knows():
    done = headtail("tag", stdin="IL-2\n")
    assert json.loads(done.stdout)["model"].startswith("genia-small@")
    assert "molecular biology" in done.stderr
    assert headtail("tag", "-m", "genia-small", stdin="IL-2\n").stderr == ""


def test_an_installed_program_finds_its_own_models(tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copy(PROGRAM, tmp_path / "bin")
    (tmp_path / "link").symlink_to(tmp_path / "bin" / "headtail")
    tiny.save(tmp_path / "share" / "headtail" / "models" / "genia-small", tiny.nested())
    done = subprocess.run([tmp_path / "link", "tag"], input=b"word\n", capture_output=True, check=True)
    assert json.loads(done.stdout)["model"].startswith("tiny@")


@pytest.mark.release
@pytest.mark.parametrize("model", ["dslim/bert-base-NER", "dslim/distilbert-NER"])
def test_a_hub_model_gives_the_tags_of_transformers(model):
    from transformers import pipeline

    texts = [
        "Wolfgang Schäuble met Christine Lagarde of the European Central Bank in Frankfurt on Tuesday.",
        "Shares of Hewlett-Packard fell in New York after the U.S. Senate passed the CHIPS Act.",
        "Ngozi Okonjo-Iweala told the BBC that Nigeria's ports were ready for the Olympic Games.",
        "nothing here has a name",
    ]
    peer = pipeline("ner", model, aggregation_strategy="first")
    results = tag([{"text": text} for text in texts], "-m", model, "--precision", "fp32")
    for text, result in zip(texts, results, strict=True):
        # distilbert-NER takes the hyphen of Hewlett-Packard for a name, and headtail lets none start at such a hyphen.
        ours, theirs = result["entities"], [e for e in peer(text) if e["word"] != "-"]
        assert [(e["type"], e["start"], e["end"]) for e in ours] == [
            (e["entity_group"], e["start"], e["end"]) for e in theirs
        ]
        assert [e["score"] for e in ours] == pytest.approx([e["score"] for e in theirs], abs=0.002)
    assert sum(len(result["entities"]) for result in results) >= 10
