"""The model setting `name_agreement`, against the same model without it."""

import random
import re
from collections import Counter, defaultdict

import pytest
from cli import tiny
from support.program import headtail, tag

LEAST_MEAN = 0.3
WORDS = ["ab", "abc", "Ab", "b", "cd", "x1", "de-f", "gh", "(", "i", "né"]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("agreement")
    # A high threshold leaves much of the text unmarked.
    decoder = {"name": "htlinker", "kind": "htlinker", "group": "tiny", "types": ["A", "B"]}
    decoders = [decoder | {"gate": 0.3, "gate_weight": 0.5, "threshold": 0.8}]
    return [
        tiny.save(folder / name, tiny.nested() | tiny.description("AB", decoders=decoders, **more))
        for name, more in (("plain", {}), ("agreeing", {"name_agreement": LEAST_MEAN}))
    ]


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(0)
    return [
        "\n\n".join(" ".join(rng.choices(WORDS, k=rng.randrange(1, 9))) for _ in range(rng.randrange(1, 9)))
        for _ in range(200)
    ]


def entities(model, texts, *more):
    results = tag([{"text": text} for text in texts], "-m", model, "--offsets", "codepoints", *more)
    return [result["entities"] for result in results]


def scores(entities):
    return {(entity["start"], entity["end"], entity["type"]): entity["score"] for entity in entities}


def agreed(text, found):
    votes, places = defaultdict(Counter), Counter(entity["text"] for entity in found)
    for entity in found:
        votes[entity["text"]][entity["type"]] += entity["score"]
    type_of = {name: vote.most_common(1)[0][0] for name, vote in votes.items()}
    expected = scores(entity | {"type": type_of[entity["text"]]} for entity in found)
    edges = {0, *(word.end() for word in re.finditer(r"\w+|\W", text))}
    taken = {at for entity in found for at in range(entity["start"], entity["end"])}
    missed = []
    for start in sorted(edges):
        for name in sorted(votes, key=len, reverse=True):
            end = start + len(name)
            if len(name) > 1 and text.startswith(name, start) and end in edges and taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                places[name] += 1
                missed.append((start, end, name))
    means = {(start, end, type_of[name]): votes[name].total() / places[name] for start, end, name in missed}
    return expected | {span: mean for span, mean in means.items() if mean >= LEAST_MEAN}, len(missed)


def test_names_get_one_type_and_their_other_places(models, texts):
    retyped = added = missed = 0
    for text, before, after in zip(texts, *(entities(model, texts) for model in models), strict=True):
        expected, places = agreed(text, before)
        assert scores(after) == pytest.approx(expected, abs=1e-5)
        assert all(text[: entity["start"]].count("\n\n") == entity["sentence"] for entity in after)
        retyped += len(scores(before).keys() - expected.keys())
        added += len(after) - len(before)
        missed += places
    assert retyped > 0
    assert 0 < added < missed


def test_filters_choose_among_the_agreed_entities(models, texts):
    filtered = entities(models[1], texts, "--set", "output.types=A", "--set", "output.min_score=0.4")
    for some, everything in zip(filtered, entities(models[1], texts), strict=True):
        assert scores(some) == scores(each for each in everything if each["type"] == "A" and each["score"] >= 0.4)


def test_markup_changes_only_the_offsets(models, texts):
    pages = ["<p>" + text.replace("\n\n", "</p><p>").replace("é", "&eacute;") for text in texts]
    marked = entities(models[1], pages, "--set", "input.markup=html")
    for page, of_page, of_text in zip(pages, marked, entities(models[1], texts), strict=True):
        assert [(each["name"], each["type"]) for each in of_page] == [(each["name"], each["type"]) for each in of_text]
        assert all(page[each["start"] : each["end"]].replace("&eacute;", "é") == each["name"] for each in of_page)


def test_two_groups_are_refused(tmp_path):
    decoder = {"name": "htlinker", "kind": "htlinker", "types": ["A", "B"], "gate": 0.3, "gate_weight": 0.5}
    decoders = [decoder | {"group": group, "threshold": 0.5} for group in "xy"]
    model = tiny.save(tmp_path / "m", tiny.nested() | tiny.description("AB", decoders=decoders, name_agreement=0.3))
    assert "name_agreement needs" in headtail("tag", "-m", model, stdin="ab\n", status=1).stderr
