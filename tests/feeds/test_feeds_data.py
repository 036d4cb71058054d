"""What the feeds' models are trained on, and how they are scored."""

import json
import random
from itertools import combinations

import pytest
import torch
from headtail_train import oracle
from headtail_train.data.batches import Batch
from headtail_train.data.corpus import Example
from headtail_train.errors import InputError
from headtail_train.export.reader import load_encoder
from headtail_train.export.writer import export
from recipes.common import abstracts, finish, restyle, scoring
from recipes.common.labelled import Span, parse, read_rows, write_rows
from recipes.news import measure as measure_news
from recipes.news import prepare as news
from recipes.news import teacher
from recipes.news.names import Rules
from recipes.news.patterns import Patterns
from safetensors.torch import load_file, save_file

TYPES = {"PER", "ORG", "LOC", "EVENT", "MISC"}

torch.set_num_threads(1)  # On matrices this small, threads only wait for each other.


def assert_well_formed(sentence):
    assert sentence.tokens and not any("{" in token for token in sentence.tokens), sentence
    assert all(0 <= s.start < s.end <= len(sentence.tokens) and s.type in TYPES for s in sentence.spans), sentence
    assert not any(a.crosses(b) or a[:2] == b[:2] for a, b in combinations(sentence.spans, 2)), sentence


@pytest.mark.parametrize("slot", ["headline", "sentence", "dateline"])
def test_patterns_give_well_nested_names_without_articles(slot):
    patterns, rng = Patterns.newswire(), random.Random(0)
    for _ in range(3000):
        sentence = patterns.make(slot, rng)
        assert_well_formed(sentence)
        assert all(sentence.tokens[span.start].lower() != "the" for span in sentence.spans), sentence


def test_a_slot_in_capitals_keeps_its_types():
    patterns = Patterns("== city LOC\nOslo\n== bank ORG\nBank of {city}\n== line\n{BANK} says")
    assert str(patterns.make("line", random.Random(0))) == "[BANK OF [OSLO]LOC]ORG says"


def test_headline_styles():
    sentence = restyle.without_full_stop(parse("the [Bank of [Japan]LOC]ORG 's plan for [eBay]ORG ."))
    assert str(restyle.in_title_case(sentence)) == "The [Bank of [Japan]LOC]ORG 's Plan for [eBay]ORG"
    assert str(restyle.in_capitals(sentence)) == "THE [BANK OF [JAPAN]LOC]ORG 'S PLAN FOR [EBAY]ORG"
    assert restyle.without_full_stop(parse("[Acme Inc .]ORG")).tokens[-1] == "."


def test_a_swapped_name_takes_its_inner_names_with_it():
    sentence = parse("[Ann]PER left [Air [Mali]LOC]ORG for [Oslo]LOC")
    swapped = restyle.with_name(sentence, Span(2, 4, "ORG"), parse("[[Rio]LOC City Council]ORG"))
    assert str(swapped) == "[Ann]PER left [[Rio]LOC City Council]ORG for [Oslo]LOC"


def write_corpus(path, documents):
    rows = [parse(text).row(f"{path.name}-{doc}") | {"doc": doc} for doc, text in documents.items()]
    write_rows(path, rows)


def test_news_is_prepared_without_test_splits_and_keeps_dev_apart(tmp_path):
    write_corpus(
        tmp_path / "gum/train.jsonl.gz", {str(n): "[the Bank of [Mali]place]organization won" for n in range(30)}
    )
    write_corpus(tmp_path / "gum/dev.jsonl.gz", {"a": "in [Devville]place"})
    write_corpus(tmp_path / "litbank-mentions/train.jsonl.gz", {"a": "said [Mr. Wilcox]PER"})
    web = {f"mail-{n}": f"Dear [Reader{n}x]PER" for n in range(20)}
    write_corpus(tmp_path / "uner-ewt/dev.jsonl.gz", web)
    for out in ("first", "second"):
        news.prepare(tmp_path, tmp_path / out, lambda rows: [[] for _ in rows])

    assert (tmp_path / "first/train.jsonl.gz").read_bytes() == (tmp_path / "second/train.jsonl.gz").read_bytes()
    train, dev = ([row["tokens"] for row in read_rows(tmp_path / f"first/{s}.jsonl.gz")] for s in ("train", "dev"))
    held_out = {tokens[-1].lower() for tokens in dev}
    assert "devville" in held_out and 1 < len(held_out) < len(web)
    assert not held_out & {token.lower() for tokens in train for token in tokens}
    assert ["THE", "BANK", "OF", "MALI", "WON"] in train


def abstract(text, *names):
    entities = [{"start": text.index(name), "end": text.index(name) + len(name), "type": "x"} for name in names]
    return {"id": "1", "text": text, "entities": entities}


def test_abstracts_are_cut_between_sentences_but_never_in_an_entity():
    text = "On L-dopa\nGiven i.v. 3 times. St. Vitus dance and hyperkalemia followed."
    assert [str(s) for s in abstracts.sentences_of(abstract(text, "L-dopa", "St. Vitus dance", "kalemia"))] == [
        "On [L - dopa]x",
        "Given i . v . 3 times .",
        "[St . Vitus dance]x and hyperkalemia followed .",
    ]


def test_every_new_name_is_kept_and_half_of_the_rest():
    texts = ["[Aspirin]x a", "[aspirin]x b", "[aspirin]x [ulcer]x c", "d", "e", "[ulcer]x f"]
    assert [sentence.tokens[-1] for sentence in abstracts.instructive(map(parse, texts))] == ["a", "c", "d", "f"]


def test_a_broken_line_is_named(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"id": 1}\n\n{"id"\n')
    with pytest.raises(InputError, match=r"rows\.jsonl:3: not JSON"):
        list(read_rows(tmp_path / "rows.jsonl"))


def test_gold_is_found_in_a_raw_article():
    text = "Café news\n\nOslo's  Café Nord"
    sentences = [parse("Café news"), parse("[Oslo]LOC 's [Café Nord]ORG")]
    assert [text[s.start : s.end] for s in scoring.article_case(text, sentences).gold] == ["Oslo", "Café Nord"]
    with pytest.raises(ValueError, match="expected 'Oslo'"):
        scoring.article_case(text, sentences[1:])


def test_only_exact_outermost_names_score():
    case = scoring.sentence_case(parse("[Air Mali]ORG left [Oslo]LOC for [Rome]LOC"))
    found = scoring.in_code_points(parse("[Air [Mali]LOC]ORG left [Oslo]PER for [Rome]MISC"))
    result = scoring.score([case], [found], measure_news.outer_names)
    assert (result.right, result.found, result.gold, result.f1) == (1, 2, 3, 40)
    assert measure_news.inner_names(found) == ((4, 8, "LOC"),)


def test_meantime_mentions_count_only_when_they_are_names():
    row = parse("[Analysts]PER say [the [Acme]ORG chief]PER left [the [US]LOC Navy , which paid]ORG").row("1")
    names = measure_news.meantime_names(row, Rules(["analyst"]))
    assert str(names) == "Analysts say the [Acme]ORG chief left the [[US]LOC Navy]ORG , which paid"


def test_adapters_keep_the_part_of_a_change_that_the_inputs_meet():
    torch.manual_seed(0)
    change = torch.randn(40, 30)
    inputs = torch.randn(200, 4) @ torch.randn(4, 30)
    b, a = teacher.low_rank(change, inputs, 4)
    assert (b.shape, a.shape) == ((40, 4), (4, 30))
    torch.testing.assert_close(inputs @ (b @ a).T, inputs @ change.T, atol=1e-2, rtol=0)


def test_adapters_stand_in_for_a_fine_tuned_encoder(tmp_path):
    base, tuned = tmp_path / "base", tmp_path / "tuned"
    oracle.random_model(base, 1)
    model = load_encoder(str(base)).eval()
    with torch.no_grad():
        for name, weight in model.encoder.layers.named_parameters():
            if weight.dim() == 2:
                weight += 0.05 * torch.randn(len(weight), 2) @ torch.randn(2, weight.shape[1])
            elif "norm" in name:
                weight += 0.1 * torch.randn_like(weight)
    export(model, tuned, "fp32", {})
    sample = [{"tokens": ["the", "cell", "of", "a", "gene", "."]}, {"tokens": ["in", "T", "cells"]}]
    batch = Batch.of(model.tokenizer.sentences(Example(sample[0]["tokens"]), 64), model.device)
    assert (load_encoder(str(base))(batch) - model(batch)).abs().max() > 0.1
    adapted = teacher.adapters_like(str(tuned), str(base), 4, sample)
    torch.testing.assert_close(adapted(batch), model(batch), atol=1e-3, rtol=0)


def test_finishing_forbids_only_names_past_the_limit(tmp_path):
    decoder = {"name": "htlinker", "kind": "htlinker", "group": "news", "threshold": 0.9}
    (tmp_path / "headtail.json").write_text(json.dumps({"decoders": [decoder]}))
    save_file({"decoders.htlinker.distance": torch.zeros(32, 5).half()}, tmp_path / "adapters.safetensors")
    finish.finish_news(tmp_path)
    distance = load_file(tmp_path / "adapters.safetensors")["decoders.htlinker.distance"]
    assert (distance < -20).all(1).tolist() == [words > finish.LONGEST_NAME for words in range(1, 33)]
    assert json.loads((tmp_path / "headtail.json").read_text())["decoders"][0]["threshold"] == finish.THRESHOLD
