"""The trainer's rearranged arithmetic against the plain forms: the papers', PyTorch's and transformers'."""

import itertools
import math
from pathlib import Path

import pytest
import torch
from headtail_train import oracle
from headtail_train.data.batches import Batch, Targets
from headtail_train.data.corpus import Example, Span
from headtail_train.data.tokenizers import WordPieceTokenizer
from headtail_train.export.reader import load_model
from headtail_train.model import crf
from headtail_train.model.devices import place
from headtail_train.model.htlinker import HTLinker
from headtail_train.model.layers import Arithmetic
from headtail_train.model.native import library
from headtail_train.train.distill import load_teacher
from headtail_train.train.vocabulary import specialise
from torch.nn import functional

TEXTS = [oracle.SAMPLE, "cells", "The human IL-2 promoter"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return oracle.random_model(tmp_path_factory.mktemp("tiny"), 3, lstm_layers=2)


def batch_of(model, texts):
    sentences = [model.tokenizer.sentence(model.tokenizer.words(text)) for text in texts]
    return sentences, Batch.of(sentences, model.device)


def test_folded_htlinker_equals_the_papers_form():
    torch.manual_seed(0)
    width, types, rows, position_size = 16, 3, 4, 5
    decoder = HTLinker({"name": "a", "group": "a", "types": list("abc")}, width, 1e-12, rows).requires_grad_(False)
    for parameter in decoder.parameters():
        parameter.normal_()
    positions, position_weight = torch.randn(rows, position_size), torch.randn(types, position_size)
    decoder.distance.copy_(positions @ position_weight.T)
    states, lengths = torch.randn(3, 7, width), [7, 1, 5]
    spans = decoder.spans(states, torch.arange(7) < torch.tensor(lengths)[:, None], -math.inf)

    assert len(spans.head) == sum(n * (n + 1) // 2 for n in lengths)
    for sentence, head, tail, logit in zip(spans.sentence, spans.head, spans.tail, spans.logit, strict=True):
        word, condition = states[sentence, tail], states[sentence, head]
        normal = (word - word.mean()) / word.std(correction=0)  # equation 7
        conditioned = decoder.gain(condition) * normal + decoder.shift(condition)  # 8, 9
        joined = torch.cat([positions[min(tail - head, rows - 1)], conditioned])  # 5, 6, 11
        literal = torch.cat([position_weight, decoder.tail.weight], 1) @ joined + decoder.tail.bias  # 12
        torch.testing.assert_close(logit, literal, atol=1e-3, rtol=1e-4)


@torch.no_grad()
def test_hit_equals_its_plain_form(tiny):
    model = load_model(tiny)
    hit, (sentences, batch) = model.decoders["hit"], batch_of(model, TEXTS)
    states = model(batch)
    spans = hit.spans(states, batch.word_mask, -math.inf)
    for index, sentence in enumerate(sentences):
        words, layer = states[index, : len(sentence.words)], hit.attention[0]
        query, key, value = layer.qkv(words).chunk(3, 1)
        bounds = layer.norm(words + layer.output((query @ key.T / math.sqrt(32)).softmax(1) @ value))
        inner = hit.lstm(words)[0]
        for row in (spans.sentence == index).nonzero()[:, 0]:
            i, j = spans.head[row], spans.tail[row]
            start, end = functional.gelu(hit.head(bounds[i])), functional.gelu(hit.tail(bounds[j]))
            pair = hit.biaffine(start) @ end + hit.head_score @ start + hit.width[j - i]
            region = hit.region(torch.cat([bounds[i], bounds[j], inner[i : j + 1].mean(0)]))
            types = hit.classifier(functional.gelu(region)).log_softmax(0)[1:]
            torch.testing.assert_close((spans.gate_logit[row], spans.logit[row]), (pair, types), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("steps", [1, 2, 3, 6])
def test_crf_agrees_with_trying_every_path(steps):
    torch.manual_seed(steps)
    emissions, transitions = torch.randn(steps + 1, steps, 2), torch.randn(2, 2)
    mask, tags = torch.arange(steps) < torch.arange(steps + 1)[:, None], torch.randint(2, (steps + 1, steps))
    best, loss = crf.viterbi(emissions, transitions, mask), 0
    for length in range(1, steps + 1):
        scores = {
            path: sum(emissions[length, i, tag] for i, tag in enumerate(path))
            + sum(transitions[pair] for pair in itertools.pairwise(path))
            for path in itertools.product((0, 1), repeat=length)
        }
        assert tuple(best[length, :length].tolist()) == max(scores, key=scores.get)
        loss += torch.stack(list(scores.values())).logsumexp(0) - scores[tuple(tags[length, :length].tolist())]
    torch.testing.assert_close(crf.negative_log_likelihood(emissions, transitions, tags, mask), loss)


@torch.no_grad()
def test_an_exported_encoder_runs_the_same_in_transformers(tiny):
    from transformers import AutoTokenizer, BertModel

    model, bert = load_model(tiny), BertModel.from_pretrained(tiny, add_pooling_layer=False)
    sentences, batch = batch_of(model, TEXTS)
    for text, sentence, ours in zip(TEXTS, sentences, model.encoder(batch), strict=True):
        assert AutoTokenizer.from_pretrained(tiny)(text).input_ids == sentence.pieces
        pieces = bert(torch.tensor([sentence.pieces])).last_hidden_state[0, 1:-1]
        theirs = torch.stack([word.mean(0) for word in pieces.split(sentence.piece_counts)])
        torch.testing.assert_close(ours[: len(theirs)], theirs, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("adapters", [False, True])
def test_int8_storage_stays_close(tmp_path, adapters):
    exact, rounded = (
        load_model(oracle.random_model(tmp_path / storage, storage=storage, smooth=True, adapters=adapters))
        for storage in ("fp32", "int8")
    )
    batch = batch_of(exact, TEXTS)[1]
    assert 0 < (rounded(batch) - exact(batch)).norm() / exact(batch).norm() < 0.05


def gradients_of(model):
    sentences, batch = batch_of(model, TEXTS)
    sentences[0].entities = [Span(1, 5, "DNA"), Span(1, 4, "protein", 0.6)]
    states, targets = model(batch), Targets.of(sentences, model.decoders["hit"].types, model.device)
    sum(decoder.loss(states, batch.word_mask, targets) for decoder in model.decoders_of()).backward()
    return {name: p.grad.to_dense() for name, p in model.named_parameters() if p.requires_grad}


def expected_arithmetic(*, own_kernels, frozen):
    flags = set(Path("/proc/cpuinfo").read_text().split())
    if own_kernels and {"avx512_bf16", "avx512_vnni"} <= flags:
        return Arithmetic.NATIVE
    return Arithmetic.INT8 if frozen and "avx2" in flags else Arithmetic.FP32


@pytest.mark.parametrize(("adapters", "own_kernels"), [(False, True), (True, True), (True, False)])
def test_this_cpus_fastest_arithmetic_gives_the_gradients_of_fp32(tmp_path, monkeypatch, adapters, own_kernels):
    if not own_kernels:
        monkeypatch.setattr(library, "available", lambda: False)
    folder = oracle.random_model(tmp_path, adapters=adapters)
    model = load_model(folder)
    place(model, "cpu")
    assert model.arithmetic is expected_arithmetic(own_kernels=own_kernels, frozen=adapters)
    fast = gradients_of(model)
    for name, exact in gradients_of(load_model(folder)).items():
        assert (fast[name] - exact).norm() <= 0.15 * exact.norm() + 1e-4, name


@torch.no_grad()
def test_a_teacher_without_the_trainers_kernels_stays_close(tiny, monkeypatch):
    monkeypatch.setattr(library, "available", lambda: False)
    exact, teacher = load_model(tiny), load_teacher(tiny, "cpu")
    assert teacher.arithmetic is expected_arithmetic(own_kernels=False, frozen=True)
    batch = batch_of(exact, TEXTS)[1]
    assert (teacher(batch) - exact(batch)).norm() / exact(batch).norm() < 0.05


@pytest.mark.parametrize(("has_gcc", "cause"), [(True, "-mno-such"), (False, "No such file or directory: 'gcc'")])
def test_a_failed_compile_of_the_kernels_says_why(tmp_path, monkeypatch, capsys, has_gcc, cause):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    if not has_gcc:
        monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(library, "_cpu_has_features", lambda: True)
    monkeypatch.setattr(library, "_FLAGS", ["-mno-such"])
    monkeypatch.setattr(library, "_library", library._library.__wrapped__)
    assert not library.available()
    said = capsys.readouterr().err
    assert "could not be built" in said
    assert cause in said


def test_raw_text_is_cut_into_sentences_but_not_through_entities():
    tokenizer = WordPieceTokenizer(["[UNK]", "[CLS]", "[SEP]"], {"do_lower_case": False}, ["greek", "punctuation"])
    text = "Dr. Ng saw NF‐κB. Yahoo! Inc. rose.\nSo did cells"
    spans = [(text.index(name), text.index(name) + len(name)) for name in ("NF‐κB", "Yahoo! Inc.", "cell")]
    example = Example(text=text, entities=[Span(*span, "X") for span in spans])
    sentences = tokenizer.sentences(example, 64)
    assert [" ".join(word.text for word in sentence.words) for sentence in sentences] == [
        "Dr . Ng saw NF - kappaB .",
        "Yahoo ! Inc . rose .",
        "So did cells",
    ]
    assert [sentence.entities for sentence in sentences] == [[Span(4, 7, "X")], [Span(0, 4, "X")], []]
    assert sum(sentence.unreachable for sentence in sentences) == 1
    short = tokenizer.sentences(example, 7)
    assert max(len(sentence.pieces) for sentence in short) <= 7
    assert sum(len(sentence.entities) for sentence in short) == 2


@torch.no_grad()
def test_a_domain_vocabulary_shortens_common_words_and_keeps_the_rest(tiny):
    model = load_model(tiny)
    before = model(batch_of(model, ["The human gene"])[1])
    specialise(model, ["lymphocytes"] * 8 + ["monocytes"], 1000)
    assert [len(model.tokenizer.pieces(word)) for word in ("lymphocytes", "monocytes")] == [1, 9]
    torch.testing.assert_close(model(batch_of(model, ["The human gene"])[1]), before, atol=1e-4, rtol=1e-4)
