"""The keys that the engine serves: model.cache, model.threshold and output.outermost."""

import json

from support.program import ROOT, headtail, tag

MODEL = ROOT / "tests" / "fixtures" / "0.1.0" / "model"
STORY = ["The IL-2 gene is active in T cells.", "STAT3 binds NF-kappa B in monocytes.", "B cells make IL-4."]


def test_the_cache_changes_no_result():
    records = [{"id": str(n), "text": " ".join([f"Update {n}.", *STORY[n % 3 :]])} for n in range(20)]
    cached = tag(records, "-m", MODEL)
    assert all(result["entities"] for result in cached)
    assert cached == tag(records, "-m", MODEL, "--set", "model.cache=0")


def test_bench_runs_the_model_on_every_copy():
    arguments = "bench", "-", "-m", MODEL, "--seconds", 0.1, "--json", "--set", "model.cache=1MiB"
    result = json.loads(headtail(*arguments, stdin=STORY[0]).stdout)
    assert result["pieces_per_second"] > 5 * result["sentences_per_second"] > 0


def test_a_threshold_changes_the_hash_and_the_released_one_still_pins_the_model():
    def model_of(name, *flags):
        return tag([{"text": STORY[0]}], "-m", name, *flags)[0]["model"]

    released = json.loads((MODEL.parent / "result.json").read_text())["model"]
    pinned = f"{MODEL}@{released.split('@')[1]}"
    assert model_of(pinned) == released
    strict = model_of(pinned, "--set", "model.threshold=0.9")
    assert len({released, strict, model_of(MODEL, "--set", "model.threshold=0.8")}) == 3
    assert strict == model_of(MODEL, "--set", "model.threshold=0.90")


def test_outermost_keeps_only_entities_that_lie_in_no_other():
    def texts(*flags):
        return [entity["text"] for entity in tag([{"text": STORY[0]}], "-m", MODEL, *flags)[0]["entities"]]

    assert texts() == ["IL-2 gene", "IL-2", "T cells"]
    assert texts("--set", "output.outermost=true") == ["IL-2 gene", "T cells"]
    assert texts("--set", "output.outermost=true", "--set", "output.types=protein") == ["IL-2"]
