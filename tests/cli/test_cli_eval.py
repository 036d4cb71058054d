"""`headtail eval` against a scorer of its own over what `tag` finds, and `headtail bench`."""

import json
import math
import random
import re
from xml.etree import ElementTree

import pytest
from support.program import headtail, tag

SENTENCES = [
    "The IL-2 receptor alpha gene is induced in human T cells by NF-kappa B .",
    "🧬 Montréal 's U937 cells express c-fos mRNA and the glucocorticoid receptor .",
    "A mutated HIV-1 enhancer no longer binds Sp1 in Jurkat cells or in monocytes .",
    "Nothing is here .",
]
GENIA = "-m", "genia-small"


def found(records, *arguments):
    """For each record, the set of (start, end, type) that `tag` finds, in the unit that labels use."""
    prefix = "token_" if "tokens" in records[0] else ""
    return [
        {(e[prefix + "start"], e[prefix + "end"], e["type"]) for e in result["entities"]}
        for result in tag(records, *arguments)
    ]


def lines(records, labels):
    return "".join(
        json.dumps({**record, "entities": [{"start": s, "end": float(e), "type": t} for s, e, t in spans]}) + "\n"
        for record, spans in zip(records, labels, strict=True)
    )


def evaluate(records, labels, *arguments):
    return json.loads(headtail("eval", "-", "--json", *arguments, stdin=lines(records, labels)).stdout)


def counts(row):
    return row["gold"], row["predicted"], row["correct"]


def expect(gold, predicted, reduce=lambda spans: spans):
    pairs = [(reduce(g), reduce(p)) for g, p in zip(gold, predicted, strict=True)]
    return sum(len(g) for g, _ in pairs), sum(len(p) for _, p in pairs), sum(len(g & p) for g, p in pairs)


def within(a, b):
    return b[0] <= a[0] and a[1] <= b[1]


def outermost(spans):
    return {a for a in spans if not any(within(a, b) and a[:2] != b[:2] for b in spans)}


def nested(spans):
    return {a for a in spans if any(a != b and (within(a, b) or within(b, a)) for b in spans)}


@pytest.fixture(scope="module")
def corpus(small):
    """Records of tokens, labels that agree in part with the tiny model, and what that finds."""
    seed = random.Random(3)
    words = ["a", "IL-2", "cells", "", "of the", "x", ",", "é"]
    records = [{"tokens": seed.choices(words, k=12)} for _ in range(40)]
    predicted = found(records, "-m", small)
    gold = [
        {span for span in sorted(spans) if seed.random() < 0.6}
        | {(start, start + seed.randint(1, 8), seed.choice("ABC")) for start in seed.sample(range(5), 2)}
        for spans in predicted
    ]
    return records, gold, predicted


def test_every_table_agrees_with_an_independent_scorer(small, corpus):
    records, gold, predicted = corpus
    scores = evaluate(records, gold, "-m", small)
    labelled, guessed, correct = expect(gold, predicted)
    assert 0 < correct < min(labelled, guessed)
    assert counts(scores) == (labelled, guessed, correct)
    assert (scores["precision"], scores["recall"], scores["f1"]) == pytest.approx(
        (100 * correct / guessed, 100 * correct / labelled, 200 * correct / (labelled + guessed)), abs=1e-3
    )
    reductions = {
        ("types", "A"): lambda spans: {s for s in spans if s[2] == "A"},
        ("types", "C"): lambda spans: {s for s in spans if s[2] == "C"},
        ("lengths", "2"): lambda spans: {s for s in spans if s[1] - s[0] == 2},
        ("lengths", "7+"): lambda spans: {s for s in spans if s[1] - s[0] >= 7},
        ("elements", "head"): lambda spans: {s[0] for s in spans},
        ("elements", "tail and type"): lambda spans: {s[1:] for s in spans},
        ("elements", "head and tail"): lambda spans: {s[:2] for s in spans},
    }
    for (table, row), reduce in reductions.items():
        assert counts(scores[table][row]) == expect(gold, predicted, reduce), row
    row, pairs = scores["nesting"]["nested"], list(zip(gold, predicted, strict=True))
    assert (row["gold"], row["predicted"]) == expect(gold, predicted, nested)[:2]
    assert row["found"] == sum(len(nested(g) & p) for g, p in pairs)
    assert row["correct"] == sum(len(nested(p) & g) for g, p in pairs)
    assert f"{scores['f1']:.2f}" in headtail("eval", "-", "-m", small, stdin=lines(records, gold)).stdout


def test_outermost_entities_of_some_renamed_types(small, corpus):
    records, gold, _ = corpus
    scores = evaluate(records, gold, "-m", small, "--outermost", "--types", "A", "--rename", "C=A")
    kept = [{(start, end, "A") for start, end, kind in spans if kind != "B"} for spans in gold]
    assert counts(scores) == expect(kept, found(records, "-m", small, "--set", "output.types=A"), outermost)


def test_a_type_that_the_model_lacks_is_pointed_out(small, corpus):
    assert "count as missed: C." in headtail("eval", "-", "-m", small, stdin=lines(*corpus[:2])).stderr


def test_the_sweep_gives_what_each_threshold_would(small, corpus, tmp_path):
    records, gold, _ = corpus
    report = evaluate(records, gold, "-m", small, "--plot", tmp_path / "sweep.svg")
    assert report["model"] == evaluate(records, gold, "-m", small)["model"]
    sweep = report["thresholds"]
    assert len(sweep) == 19
    for threshold in "0.20", "0.70":
        predicted = found(records, "-m", small, "--set", f"model.threshold={threshold}")
        assert counts(sweep[threshold]) == expect(gold, predicted)
    words = "".join(ElementTree.parse(tmp_path / "sweep.svg").getroot().itertext())
    assert f"highest F1: {max(row['f1'] for row in sweep.values()):.1f}" in words
    assert ".svg" in headtail("eval", "-", "--plot", tmp_path / "gold.jsonl", status=2).stderr


@pytest.mark.parametrize("unit", ["codepoints", "utf8", "utf16"])
def test_raw_text_is_labelled_by_characters(small, unit):
    records, arguments = [{"text": " ".join(SENTENCES)}], ("-m", small, "--offsets", unit)
    (spans,) = found(records, *arguments)
    shuffled = random.Random(1).sample(sorted(spans), len(spans) - 1)
    assert counts(evaluate(records, [shuffled], *arguments)) == (len(spans) - 1, len(spans), len(spans) - 1)


def test_each_decoder_is_taken_apart():
    records = [{"tokens": re.findall(r"\w+|\S", sentence)} for sentence in SENTENCES]
    gold = found(records, *GENIA, "--decoder", "hit")
    gold[3] = {(0, 3, "DNA")}
    parts = evaluate(records, gold, *GENIA, "--decoder", "both", "--full")["decoders"]
    for decoder in "hit", "htlinker":
        assert counts(parts[f"{decoder}: alone"]) == expect(gold, found(records, *GENIA, "--decoder", decoder))
    assert parts["htlinker: head tagger"]["gold"] == sum(len({span[0] for span in spans}) for spans in gold)
    assert parts["hit: pair detector"]["gold"] == sum(len({span[:2] for span in spans}) for spans in gold)
    gaps = sum(len({gap for start, end, _ in spans for gap in range(start, end - 1)}) for spans in gold)
    assert parts["hit: gap tagger"]["gold"] == gaps
    assert 0 < parts["hit: gap tagger"]["correct"] <= gaps - 2
    assert parts["hit: with gold pairs"]["precision"] == 100
    assert parts["hit: without the gap constraint"]["predicted"] >= parts["hit: alone"]["predicted"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"tokens": ["a"]}', '"entities"'),
        ('{"tokens": ["a"], "entities": [{"start": 0, "end": 2, "type": "A"}]}', "there are 1 tokens"),
        ('{"text": "é", "entities": [{"start": 0, "end": 2, "type": "A"}]}', "--offsets"),
        ('{"text": "a", "entities": [{"start": 0, "end": 0, "type": "A"}]}', "exclusive"),
        ('{"text": "a", "entities": [[0, 1, "A"]]}', "must be an object"),
        ('{"words": ["a"], "entities": []}', "words"),
    ],
)
def test_bad_labels_are_named_by_line(small, line, words):
    done = headtail("eval", "-", "-m", small, stdin='{"text": "a", "entities": []}\n' + line, status=1)
    assert "line 2" in done.stderr
    assert words in done.stderr


def test_a_record_that_is_a_deletion_is_not_scored(small):
    records = [{"text": "a few words"}, {"id": "2", "op": "d"}]
    assert evaluate(records, [[], []], "-m", small, "--set", "input.delete_where=op=d")["records"] == 1


def test_bench_takes_the_formats_that_tag_does(small):
    done = headtail("bench", "-m", small, "--seconds", 0.1, "--from", "csv", "--json", "-", stdin="text\na few words\n")
    assert json.loads(done.stdout)["records_per_second"] > 0


def test_bench_sizes_a_deployment(small):
    arguments = "bench", "-", "-m", small, "--seconds", 0.1, "--rate", 1e6
    result = json.loads(headtail(*arguments, "--json", stdin="One is here. Two is here.\n").stdout)
    assert result["sentences_per_second"] == pytest.approx(2 * result["records_per_second"], rel=1e-3)
    assert result["workers"] == pytest.approx(math.ceil(1e6 / 0.7 / result["records_per_second"]), abs=1)
    assert 0 < result["latency_median_seconds"] <= result["latency_p99_seconds"]
    assert "for 1,000,000 records a second" in headtail(*arguments, stdin="words\n").stdout
    assert "no record could be tagged" in headtail(*arguments, stdin="{}\n", status=1).stderr
