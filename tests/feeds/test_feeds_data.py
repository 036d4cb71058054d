"""What the feeds' models are trained on, and how they are scored."""

import json
import random
from itertools import combinations

import numpy as np
import pytest
from headtail_train.errors import InputError
from recipes.common import abstracts, finish, restyle, scoring
from recipes.common.labelled import Span, parse, read_rows, write_rows
from recipes.multilingual import prepare as multilingual
from recipes.news import flat_corpora, marks, taught, worldwide
from recipes.news import measure as measure_news
from recipes.news import prepare as news
from recipes.news.names import Rules
from recipes.news.patterns import Patterns
from safetensors.numpy import load_file, save_file
from support.program import ROOT

TYPES = {"PER", "ORG", "LOC", "EVENT", "MISC"}


def assert_well_formed(sentence):
    assert sentence.tokens and not any("{" in token for token in sentence.tokens), sentence
    assert all(0 <= s.start < s.end <= len(sentence.tokens) and s.type in TYPES for s in sentence.spans), sentence
    assert not any(a.crosses(b) or a[:2] == b[:2] for a, b in combinations(sentence.spans, 2)), sentence


@pytest.mark.parametrize("slot", ["headline", "sentence", "dateline", "slug"])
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
    for path in ("wikigold/all", "btc/all", "wnut17/train"):
        write_corpus(tmp_path / f"{path}.jsonl.gz", {"a": "nothing"})
    paragraph = taught.Paragraph("Acme grew.", {Span(0, 4, "ORG"): 1.0})
    for out in ("first", "second"):
        news.prepare(
            tmp_path, news.read_sources(tmp_path, lambda rows: [[] for _ in rows]), [paragraph], tmp_path / out
        )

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


def test_finishing_forbids_only_names_past_the_limit(tmp_path):
    decoder = {"name": "htlinker", "kind": "htlinker", "group": "news", "threshold": 0.99}
    (tmp_path / "headtail.json").write_text(json.dumps({"name": "news", "decoders": [decoder]}))
    save_file({"decoders.htlinker.distance": np.zeros((32, 5), np.float16)}, tmp_path / "adapters.safetensors")
    finish.finish(tmp_path)
    choices = finish.CHOICES["news"]
    distance = load_file(tmp_path / "adapters.safetensors")["decoders.htlinker.distance"]
    assert (distance < -20).all(1).tolist() == [words > choices.longest_name for words in range(1, 33)]
    assert json.loads((tmp_path / "headtail.json").read_text())["decoders"][0] == decoder | choices.decoder


@pytest.mark.parametrize("name", finish.CHOICES)
def test_a_shipped_model_has_the_choices_of_its_recipe(name):
    settings, choices = json.loads((ROOT / "models" / name / "headtail.json").read_text()), finish.CHOICES[name]
    assert settings == settings | choices.model
    [decoder, *_] = [each for each in settings["decoders"] if each["group"] == choices.group]
    assert decoder == decoder | choices.decoder


def scores_of(spacy, first, known=None):
    """The teachers' labels as brackets, and the merged ones by their text and type."""
    spacy, first = parse(spacy), parse(first)
    text = " ".join(spacy.tokens)
    merged = taught.merged(text, scoring.in_code_points(spacy), scoring.in_code_points(first), known or {})
    return {f"{text[span.start : span.end]}/{span.type}": score for span, score in merged.items()}


def test_a_name_that_one_teacher_sees_is_in_doubt_unless_it_is_well_known():
    labels = ("[Ann]PER met [Acme]ORG in Oslo", "[Ann]PER met [Acme]LOC in [Oslo]LOC")
    scores = scores_of(*labels)
    assert scores["Ann/PER"] == 1 > scores["Acme/ORG"] > 0.5 > scores["Acme/LOC"] == scores["Oslo/LOC"]
    assert scores_of(*labels, {"Acme": "ORG", "Oslo": "LOC"}) == {"Ann/PER": 1, "Acme/ORG": 1, "Oslo/LOC": 1}


def test_the_flat_teacher_does_not_outvote_nesting():
    assert scores_of("[Air Mali]ORG", "[Air [Mali]LOC]ORG") == {"Air Mali/ORG": 1, "Mali/LOC": 1}
    assert scores_of("[Mali]LOC [Navy]ORG", "[[Mali]LOC Navy]ORG") == {"Mali Navy/ORG": 1, "Mali/LOC": 1}
    assert scores_of("the [Party]ORG", "the Party") == {}


def test_a_handle_is_a_name_without_its_mark(tmp_path):
    write_corpus(tmp_path / "btc/all.jsonl.gz", {"a": "[@]ORG [acme]ORG in [#Oslo]LOC #rain http://t.co/x", "b": "hi"})
    assert [str(tweet) for tweet in flat_corpora.tweets(tmp_path)] == ["@ [acme]ORG in # [Oslo]LOC # rain"]


def test_a_marked_name_keeps_its_offsets_in_the_text():
    row = marks.as_typed(parse("[Acme Tools]ORG ® 's sale in # [oslo]LOC ."), "1")
    assert row["text"] == "Acme Tools®'s sale in #oslo."
    assert [row["text"][each["start"] : each["end"]] for each in row["entities"]] == ["Acme Tools", "oslo"]


def test_world_news_is_scored_without_articles_and_possessives():
    sentence = parse("[The Gambia 's]LOC [Air [Mali]LOC]ORG [Theo]PER [Cup]EVENT")
    text = " ".join(sentence.tokens)
    names = worldwide.bare_names(text, scoring.in_code_points(sentence))
    assert [text[span.start : span.end] for span in names] == ["Gambia", "Air Mali", "Theo"]


def test_other_languages_are_written_as_their_feeds_write_them():
    portuguese = multilingual.with_contractions(parse("em o [Banco de o [Brasil]LOC]ORG e de [o Globo]ORG"))
    assert str(portuguese) == "no [Banco do [Brasil]LOC]ORG e de [o Globo]ORG"
    assert str(multilingual.in_cyrillic(parse("[Ljubo]PER i [Wayne]PER"))) == "[Љубо]PER и [Wayne]PER"
    german = multilingual.with_names_in_compounds(parse("der [SPD-Chef]ORGpart [Ann]PER"), {("SPD",): "ORG"})
    assert str(german) == "der [SPD]ORG - Chef [Ann]PER"
