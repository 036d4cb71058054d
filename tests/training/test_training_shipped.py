import json

import pytest
from headtail_train.train.recipe import read_recipe, summary
from support.program import ROOT, headtail

MODELS = sorted(path.parent for path in (ROOT / "models").glob("*/headtail.json"))


@pytest.mark.parametrize("folder", MODELS, ids=lambda folder: folder.name)
def test_a_shipped_model_is_small_and_its_card_names_its_encoder(folder):
    settings = json.loads((folder / "headtail.json").read_text())
    assert settings["name"] == folder.name.partition("@")[0]
    assert sum(path.stat().st_size for path in folder.iterdir()) <= (7e6 if "base" in settings else 22e6)
    assert settings.get("base", {"id": "MiniLM"})["id"].split("/")[-1] in (folder / "README.md").read_text()


def test_all_the_models_fit_in_110_mb():
    assert sum(path.stat().st_size for folder in MODELS for path in folder.iterdir()) < 110e6


@pytest.mark.parametrize("folder", [each for each in MODELS if "@" not in each.name], ids=lambda folder: folder.name)
def test_a_shipped_model_records_the_numbers_of_its_recipe(folder):
    written = summary(read_recipe(ROOT / "training/recipes" / f"{folder.name}.toml"))
    recorded = json.loads((folder / "headtail.json").read_text())["training"]["recipe"]
    for ours, theirs in zip([written, *written["corpus"]], [recorded, *recorded["corpus"]], strict=True):
        numbers = {key: value for key, value in theirs.items() if isinstance(value, int | float)}
        assert numbers == {key: ours[key] for key in numbers}


@pytest.mark.release
@pytest.mark.parametrize(
    ("model", "corpus", "decoder", "least"),
    [
        ("genia-small", "genia", None, 75),
        ("genia", "genia", None, 77.5),
        ("genia", "genia", "htlinker", 76.4),
        ("genia", "genia", "hit", 76.2),
        ("germeval", "germeval2014", None, 83),
    ],
)
def test_accuracy_holds_and_int8_costs_little(corpora, model, corpus, decoder, least):
    given = ["eval", "-m", ROOT / "models" / model, "--json", corpora / corpus / "test.jsonl.gz"]
    given += ["--decoder", decoder] if decoder else []
    int8, fp32 = (json.loads(headtail(*given, "--precision", p, timeout=1800).stdout)["f1"] for p in ("int8", "fp32"))
    assert int8 >= least
    assert abs(int8 - fp32) <= 0.3
