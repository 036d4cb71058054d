"""The engine computes what PyTorch computes."""

import random

import pytest
import torch
from engine.traces import traces
from headtail_train import oracle
from support.program import ROOT, headtail, tag

TOLERANCE = 1e-3
SENTENCES = [
    oracle.SAMPLE,
    "cells",
    "NF-κB and TNF-α induce the IL-2 receptor alpha gene in Jurkat cells.",
    "Human B cells bind resting T cells, and the gene in the cell is not a promoter but the IL-2 gene (1, 2, 3).",
]
SHAPES = {
    "plain": {},
    "int8 and smoothed": {"storage": "int8", "smooth": True},
    "fp16 with no projection": {"storage": "fp16", "width": 0, "smooth": True},
    "adapters": {"adapters": True, "smooth": True},
    "no encoder layers": {"layers": 0, "attention_layers": 2, "lstm_layers": 2},
    "two groups": {"groups": 2, "attention_layers": 0},
    "roberta": {"family": "roberta", "storage": "int8", "smooth": True},
    "xlm-roberta with adapters": {"family": "xlm-roberta", "adapters": True},
    "camembert": {"family": "camembert"},
    "distilbert with adapters": {"family": "distilbert", "adapters": True, "smooth": True},
    "electra": {"family": "electra", "smooth": True},
}


def assert_same_logits(folder, device="cpu"):
    model = oracle.load(folder)
    for sentence, found in zip(SENTENCES, traces(folder, SENTENCES, device), strict=True):
        expected = model.spans([sentence])
        assert found.keys() == expected.keys()
        for decoder, spans in expected.items():
            assert spans and found[decoder].keys() == spans.keys()
            ours, theirs = (torch.tensor([side[key] for key in spans]) for side in (found[decoder], spans))
            torch.testing.assert_close(ours, theirs, atol=TOLERANCE, rtol=0)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_logits_of_random_models(shape, device, tmp_path):
    assert_same_logits(oracle.random_model(tmp_path, seed=1, **SHAPES[shape]), device)


def test_logits_of_the_bundled_model():
    assert_same_logits(ROOT / "models" / "genia-small")


@pytest.mark.release
@pytest.mark.parametrize("name", ["biomed", "genia", "germeval", "news", "news-multilingual", "pubmed"])
def test_logits_of_the_shipped_adapters(name, tmp_path):
    headtail("models", "pull", name, "--to", tmp_path / name)
    assert_same_logits(tmp_path / name)


def random_sentences(count):
    chance = random.Random(7)
    words = oracle.SAMPLE.replace("-", " - ").replace(",", " ,").split()[:-1]
    return [chance.choices(words, k=chance.randint(1, 30)) for _ in range(count)]


@pytest.mark.parametrize("decoder", ["htlinker", "hit", "both"])
def test_entities_are_the_ones_that_training_was_scored_on(decoder, tmp_path):
    folder = oracle.random_model(tmp_path, seed=2, groups=2)
    model, sentences = oracle.load(folder), random_sentences(40)
    results = tag([{"tokens": tokens} for tokens in sentences], "-m", folder, "--decoder", decoder, "--precision=fp32")
    assert sum(len(result["entities"]) for result in results) > 40
    for tokens, result in zip(sentences, results, strict=True):
        found = {
            (each["token_start"], each["token_end"] - 1, each["type"]): each["score"] for each in result["entities"]
        }
        assert found == pytest.approx(model.entities(tokens, decoder), abs=TOLERANCE)


def test_int8_results_are_the_same_in_any_batch_on_any_number_of_threads():
    records = [{"tokens": tokens} for tokens in random_sentences(60)]
    options = ["-m", "genia-small", "--decoder", "both", "--device", "cpu", "--precision", "int8"]
    together = tag(records, *options, "--threads", 1)
    assert sum(len(result["entities"]) for result in together) > 30  # About 60, by the instruction set.
    assert tag(records[::-1], *options, "--threads", 3)[::-1] == together
    for record, result in list(zip(records, together, strict=True))[:3]:
        assert tag([record], *options, "--threads", 2) == [result]


def test_a_flat_model_gives_the_probabilities_of_transformers(tmp_path):
    from transformers import BertConfig, BertForTokenClassification, BertTokenizer

    pieces = (ROOT / "models" / "genia-small" / "vocab.txt").read_text().split("\n")[:-1]
    tokenizer = BertTokenizer({piece: index for index, piece in enumerate(pieces)}, do_lower_case=False)
    labels = ["O", "B-PER", "I-PER"]
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 2, "num_hidden_layers": 2}
    torch.manual_seed(3)
    config = BertConfig(vocab_size=len(pieces), id2label=dict(enumerate(labels)), initializer_range=0.2, **sizes)
    model = BertForTokenClassification(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)

    for sentence, found in zip(SENTENCES, traces(tmp_path, SENTENCES), strict=True):
        encoded = tokenizer(sentence, return_tensors="pt")
        words = encoded.word_ids()
        firsts = [words.index(word) for word in range(words[-2] + 1)]
        ours = torch.tensor([[found["bio"][word, word, label][1] for label in labels] for word in range(len(firsts))])
        torch.testing.assert_close(ours, model(**encoded).logits[0, firsts].log_softmax(-1), atol=TOLERANCE, rtol=0)
