"""Taggers that transformers has saved: each family, each notation of labels, and a table that stays on disk."""

import json
import os
import subprocess

import pytest
import torch
import transformers
from engine.traces import traces
from safetensors.torch import save_file
from support.program import PROGRAM, read_corpus, tag

from engine import tiny_tokenizers as tiny

LABELS = ["O", "B-PER", "I-PER"]
SENTENCES = ["the", "the cells , Ab1 ( éЖ ) abcde US ﬁ .", " ".join(tiny.training_words()[:15])]
SIZES = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 2, "num_hidden_layers": 2}
ROBERTA = SIZES | {"max_position_embeddings": 130, "type_vocab_size": 1, "layer_norm_eps": 1e-5}
FAMILIES = {
    "roberta": (tiny.bpe, ROBERTA),
    "xlm-roberta": (tiny.unigram, ROBERTA),
    "camembert": (tiny.unigram, ROBERTA),
    "distilbert": (tiny.wordpiece, {"dim": 64, "hidden_dim": 96, "n_heads": 2, "n_layers": 2}),
    "electra": (tiny.wordpiece, SIZES | {"embedding_size": 24}),
}


def save_tagger(folder, family, shard_size="1GB", **keys):
    make_tokenizer, sizes = FAMILIES[family]
    tokenizer = make_tokenizer()
    keys = sizes | {"vocab_size": tokenizer.get_vocab_size(), "initializer_range": 0.2} | keys
    torch.manual_seed(3)
    config = transformers.AutoConfig.for_model(family, id2label=dict(enumerate(LABELS)), **keys)
    model = transformers.AutoModelForTokenClassification.from_config(config).eval()
    for parameter in model.parameters():  # Otherwise all biases, and all norms, would be alike.
        parameter.data += 0.05 * torch.randn_like(parameter)
    model.save_pretrained(folder, max_shard_size=shard_size)
    tokenizer.save(str(folder / "tokenizer.json"))
    return model, tokenizer


@torch.no_grad()
def assert_same_probabilities(folder, model, encode, sentences):
    """`encode` gives the pieces of a list of words, and the word of each."""
    labels = list(model.config.id2label.values())
    for sentence, found in zip(sentences, traces(folder, sentences), strict=True):
        ids, words = encode(sentence.split(" "))
        firsts = [words.index(word) for word in range(words[-2] + 1)]
        theirs = model(torch.tensor([ids])).logits[0, firsts].log_softmax(-1)
        ours = torch.tensor([[found["bio"][word, word, label][1] for label in labels] for word in range(len(firsts))])
        torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)
        assert ours.argmax(-1).tolist() == theirs.argmax(-1).tolist()


def encoder_of(tokenizer):
    def encode(words):
        encoding = tokenizer.encode(words, is_pretokenized=True)
        return encoding.ids, encoding.word_ids

    return encode


@pytest.mark.parametrize("family", ["roberta", "xlm-roberta", "distilbert", "electra"])
def test_each_family_gives_the_probabilities_of_transformers(family, tmp_path):
    model, tokenizer = save_tagger(tmp_path, family)
    assert_same_probabilities(tmp_path, model, encoder_of(tokenizer), SENTENCES)


def test_shards_and_another_padding_id(tmp_path):
    keys = {"vocab_size": 701, "pad_token_id": 700, "max_position_embeddings": 800}
    model, tokenizer = save_tagger(tmp_path, "camembert", shard_size="100KB", **keys)
    assert len(list(tmp_path.glob("*.safetensors"))) > 2
    assert_same_probabilities(tmp_path, model, encoder_of(tokenizer), SENTENCES)


def test_a_large_table_is_read_from_disk_until_its_file_changes(tmp_path):
    model, tokenizer = save_tagger(tmp_path, "xlm-roberta", vocab_size=140_000, hidden_size=8)
    assert_same_probabilities(tmp_path, model, encoder_of(tokenizer), SENTENCES)
    command = [PROGRAM, "tag", "-m", tmp_path, "--device", "cpu"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        print('{"text": "the cells"}', file=process.stdin, flush=True)
        assert "entities" in json.loads(process.stdout.readline())
        os.truncate(tmp_path / "model.safetensors", 1000)
        output, errors = process.communicate('{"text": "other words"}\n', timeout=60)
    assert process.returncode == 1 and not output
    assert "model.safetensors: it was changed while the model was in use" in errors


def save_lookup_tagger(folder, labels):
    """A tagger with no layers, which gives the word "0" label 0, the word "1" label 1, and so on."""
    count = len(labels)
    (folder / "vocab.txt").write_text("\n".join([*map(str, range(count)), "[UNK]", "[CLS]", "[SEP]"]))
    sizes = {"vocab_size": count + 3, "hidden_size": 16, "num_hidden_layers": 0, "max_position_embeddings": 32}
    (folder / "config.json").write_text(json.dumps(sizes | {"id2label": dict(enumerate(labels))}))
    tensors = {
        "embeddings.word_embeddings.weight": torch.eye(count + 3, 16),
        "embeddings.position_embeddings.weight": torch.zeros(32, 16),
        "embeddings.token_type_embeddings.weight": torch.zeros(1, 16),
        "embeddings.LayerNorm.weight": torch.ones(16),
        "embeddings.LayerNorm.bias": torch.zeros(16),
        "classifier.weight": torch.eye(count, 16),
        "classifier.bias": torch.zeros(count),
    }
    save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.mark.parametrize(
    ("labels", "text", "expected"),
    [
        ("O B-LOC I-LOC", "1 2 1 0 2", "LOC:1 2|LOC:1|LOC:2"),
        ("O B_LOC I_LOC", "1 2 1 0 2", "LOC:1 2|LOC:1|LOC:2"),
        ("O LOC-B LOC-I", "1 2 1 0 2", "LOC:1 2|LOC:1|LOC:2"),
        ("O LOC_B LOC_I", "1 2 1 0 2", "LOC:1 2|LOC:1|LOC:2"),
        ("o b-loc i-loc", "1 2 1 0 2", "loc:1 2|loc:1|loc:2"),
        ("0 B-LOC I-LOC", "1 2 1 0 2", "LOC:1 2|LOC:1|LOC:2"),
        ("O B I", "1 2 1 0 2", "ENTITY:1 2|ENTITY:1|ENTITY:2"),
        ("O B-LOC M-LOC E-LOC S-LOC", "1 2 3 2 4 4", "LOC:1 2 3|LOC:2|LOC:4|LOC:4"),
        ("O B-LOC I-LOC L-LOC U-LOC", "1 2 3 2 4 4", "LOC:1 2 3|LOC:2|LOC:4|LOC:4"),
        ("O PER E_MAIL HEPATITIS-B", "1 1 2 2 3", "PER:1 1|E_MAIL:2 2|HEPATITIS-B:3"),
        ("O B-TYPE-I I-TYPE-I", "1 2", "TYPE-I:1 2"),
    ],
)
def test_labels_in_each_notation(labels, text, expected, tmp_path):
    [result] = tag([{"text": text}], "-m", save_lookup_tagger(tmp_path, labels.split()))
    assert "|".join(f"{entity['type']}:{entity['text']}" for entity in result["entities"]) == expected


@pytest.mark.release
@pytest.mark.parametrize("name", ["dslim/distilbert-NER", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"])
def test_real_encoders_label_each_word_as_transformers_does(name, corpora, tmp_path):
    """The two bare encoders get a random classifier."""
    torch.manual_seed(1)
    keys = {} if "NER" in name else {"id2label": dict(enumerate(LABELS))}
    model = transformers.AutoModelForTokenClassification.from_pretrained(name, **keys).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)

    def encode(words):
        encoding = tokenizer(words, is_split_into_words=True)
        return encoding["input_ids"], encoding.word_ids()

    split = tiny.wordpiece().pre_tokenizer.pre_tokenize_str
    files = ["uner-en-pud", "uner-de-pud", "uner-ru-pud"]
    rows = [row for folder in files for row in read_corpus(corpora / folder / "test.jsonl.gz")[:12]]
    sentences = [" ".join(word for word, _ in split(" ".join(row["tokens"]))) for row in rows]
    assert_same_probabilities(tmp_path, model, encode, sentences)
