"""Pretrained encoders in the forms that transformers saves, read by the trainer and run beside transformers."""

import json
import os

import pytest
import tokenizers
import torch
import transformers
from headtail_train import oracle
from headtail_train.command import main
from headtail_train.data.batches import Batch
from headtail_train.data.corpus import Example
from headtail_train.errors import InputError
from headtail_train.export.hub import describe_base
from headtail_train.export.reader import load_encoder
from headtail_train.model.families import FAMILIES

TEXTS = [oracle.SAMPLE, "cells", "The human IL-2 promoter"]


def pretrained(folder, family, form="whole"):
    """A tiny tagger that transformers made, with a tokenizer of its family's kind."""
    ours = oracle.random_model(folder.with_name("tokenizer"), family=family, layers=0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 96}
    sizes |= {"hidden_dim": 96, "embedding_size": 32, "max_position_embeddings": 130, "vocab_size": 400}
    if family == "distilbert":
        del sizes["intermediate_size"]
    torch.manual_seed(0)
    model = transformers.AutoModelForTokenClassification.from_config(transformers.AutoConfig.for_model(family, **sizes))
    for parameter in model.parameters():
        parameter.data.add_(torch.randn_like(parameter), alpha=0.1)
    if form == "pickle":
        model.config.save_pretrained(folder)
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    else:
        model.save_pretrained(folder, max_shard_size="100KB" if form == "shards" else "1GB")
    for name in ("tokenizer.json", "vocab.txt", "tokenizer_config.json"):
        if (ours / name).exists():
            (ours / name).rename(folder / name)
    return model.eval()


@torch.no_grad()
def assert_same_states(source, theirs):
    model = load_encoder(str(source)).eval()
    sentences = [model.tokenizer.sentence(model.tokenizer.words(text)) for text in TEXTS]
    for sentence, ours in zip(sentences, model.encoder(Batch.of(sentences, model.device)), strict=True):
        pieces = theirs.base_model(torch.tensor([sentence.pieces])).last_hidden_state[0, 1:-1]
        words = torch.stack([word.mean(0) for word in pieces.split(sentence.piece_counts)])
        torch.testing.assert_close(ours[: len(words)], words, atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gives_the_states_of_transformers(tmp_path, family):
    assert_same_states(tmp_path / "model", pretrained(tmp_path / "model", family))


@pytest.mark.parametrize(("family", "form"), [("roberta", "shards"), ("roberta", "pickle"), ("bert", "pickle")])
def test_shards_and_pickles_are_read_and_converted(tmp_path, family, form):
    source, out = tmp_path / "model", tmp_path / "converted"
    theirs = pretrained(source, family, form)
    assert not (source / "model.safetensors").exists()
    assert_same_states(source, theirs)
    with pytest.raises(InputError, match="headtail-train convert-model"):
        describe_base(str(source), load_encoder(str(source)).tokenizer)
    assert main(["convert-model", str(source), "-o", str(out)]) == 0
    assert {"config.json", "model.safetensors", "tokenizer.json"} <= set(os.listdir(out))
    assert_same_states(out, theirs)
    before, after = (load_encoder(str(folder)).tokenizer for folder in (source, out))
    assert before.sentence(before.words(oracle.SAMPLE)) == after.sentence(after.words(oracle.SAMPLE))


def test_a_pickle_that_holds_code_is_refused_and_not_run(tmp_path, capsys):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    pretrained(tmp_path / "model", "roberta", "pickle")
    torch.save({"weight": MakesAFolder()}, tmp_path / "model/pytorch_model.bin")
    assert main(["convert-model", str(tmp_path / "model"), "-o", str(tmp_path / "out")]) == 1
    assert "holds more than weights" in capsys.readouterr().err
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("config.json", {"model_type": "modernbert"}, "is a modernbert model"),
        ("config.json", {"hidden_act": "relu"}, "uses relu"),
        ("config.json", {"position_embedding_type": "relative_key"}, "has relative_key positions"),
        ("tokenizer.json", {"normalizer": {"type": "Nmt"}}, "has the step Nmt"),
        ("tokenizer.json", {"pre_tokenizer": {"type": "Whitespace"}}, "has the step Whitespace"),
        ("tokenizer.json", {"model": {"type": "WordLevel", "vocab": {}, "unk_token": "<unk>"}}, "WordLevel tokenizer"),
        ("tokenizer.json", {"post_processor": None}, "one piece before a sentence"),
        ("config.json", {}, "has no weights"),
    ],
)
def test_what_cannot_run_is_named_before_the_weights_are_looked_for(tmp_path, file, change, cause):
    folder = oracle.random_model(tmp_path, family="roberta", layers=0)
    (folder / "model.safetensors").unlink()
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | change))
    with pytest.raises(InputError, match=cause):
        load_encoder(str(folder))


def test_tokenizer_json_decides_the_case_and_its_added_tokens_are_refused(tmp_path):
    folder = oracle.random_model(tmp_path, layers=0)
    cased = transformers.AutoTokenizer.from_pretrained(folder).backend_tokenizer
    cased.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text("{}")
    assert [word.text for word in load_encoder(str(folder)).tokenizer.words("The IL")] == ["The", "IL"]
    cased.add_tokens(["interleukin"])
    cased.save(str(folder / "tokenizer.json"))
    with pytest.raises(InputError, match="added tokens, such as 'interleukin'"):
        load_encoder(str(folder))


@pytest.mark.parametrize("family", ["roberta", "xlm-roberta"])
def test_a_word_keeps_whether_a_space_came_before_it(tmp_path, family):
    folder = oracle.random_model(tmp_path, family=family, layers=0)
    ours, theirs = load_encoder(str(folder)).tokenizer, tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    text = "The IL-2 gene (human), resting cells."
    assert ours.sentence(ours.words(text)).pieces == theirs.encode(f" {text}").ids
    assert [word.spaced for word in ours.words("a,\u200bb\xa0c\x0cd .")] == [True, False, False, True, True, True]
    assert ours.words("a" * 101) == [("a" * 100, 0, 100, True), ("a", 100, 101, False)]
    tokens = Example([word.text for word in ours.words(text)])
    assert ours.sentences(tokens, 128)[0].pieces == theirs.encode(" " + " ".join(tokens.tokens)).ids
    assert ours.sentences(tokens, 128, detokenize=True)[0].pieces == theirs.encode(f" {text}").ids
    assert max(len(sentence.pieces) for sentence in ours.sentences(Example(text="a-b-" * 20), 8)) <= 8


@pytest.mark.release
@pytest.mark.parametrize("source", ["FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base", "dslim/distilbert-NER"])
def test_real_encoders_give_the_pieces_and_states_of_transformers(source):
    assert_same_states(source, transformers.AutoModel.from_pretrained(source).eval())
    ours, theirs = load_encoder(source).tokenizer, transformers.AutoTokenizer.from_pretrained(source)
    text = "Zürich (Reuters) - Müller met Zelenskyy, 45, in Київ."
    assert ours.sentence(ours.words(text)).pieces == theirs(f" {text}").input_ids
