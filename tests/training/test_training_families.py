"""A model on a real encoder of each family, trained for a few CPU minutes, in int8 and in fp32."""

import json
import os
from pathlib import Path

import pytest
from headtail_train.command import main
from headtail_train.data.corpus import write_examples
from headtail_train.data.formats import read_examples
from recipes.news.worldwide import as_core_types
from support.program import headtail

pytestmark = pytest.mark.release


def dev_examples(corpora):
    """Two corpora, because among EWT's 966 names a handful that change would move F1 by the whole bound."""
    news = list(read_examples(corpora / "worldwide/dev.jsonl.gz"))
    for each in news:
        each.entities = as_core_types(each.entities)
    return [each for each in [*read_examples(corpora / "uner-ewt/dev.jsonl.gz"), *news] if each.entities]


@pytest.mark.parametrize(
    ("encoder", "frozen_layers"),
    [("FacebookAI/roberta-base", 9), ("FacebookAI/xlm-roberta-base", 9), ("dslim/distilbert-NER", 4)],
)
def test_int8_costs_a_trained_model_little(corpora, tmp_path, encoder, frozen_layers):
    """With HT_TEST_TRAINED set to a folder, the models stay there and a second run only scores them."""
    work = Path(os.environ.get("HT_TEST_TRAINED", tmp_path))
    model, train, tune, dev = work / Path(encoder).name, work / "train.jsonl", work / "tune.jsonl", work / "dev.jsonl"
    # Short sentences with names teach the most for their cost.
    named = [each for each in read_examples(corpora / "wikigold/all.jsonl.gz") if each.entities]
    named = [each for each in named if len(each.tokens) <= 30]
    write_examples(train, named[:560])
    write_examples(tune, named[560:600])
    write_examples(dev, dev_examples(corpora))
    recipe = work / "recipe.toml"
    recipe.write_text(f"""
        adapter_rank = 8
        epochs = 3
        batch_pieces = 128
        decoder_learning_rate = 4e-3
        [[corpus]]
        decoders = "htlinker"
        types = ["PER", "ORG", "LOC"]
        train = "{train}"
        dev = "{tune}"
    """)
    if not (model / "headtail.json").exists():
        given = ["train", recipe, "-o", model, "--encoder", encoder, "--set", f"frozen_layers={frozen_layers}"]
        assert main([str(argument) for argument in given]) == 0
    given = ["eval", "-m", model, "--json", dev]
    int8, fp32 = (json.loads(headtail(*given, "--precision", p, timeout=3600).stdout)["f1"] for p in ("int8", "fp32"))
    print(f"{encoder}: F1 {int8:.2f} in int8, {fp32:.2f} in fp32")
    assert fp32 > 50
    assert abs(int8 - fp32) <= 0.3
