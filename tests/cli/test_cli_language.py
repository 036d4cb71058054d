"""What a model that knows only English says of other languages."""

import pytest
from cli import tiny
from support.program import headtail, tag

ENGLISH = "The minister said on Monday that the talks were over.\n"
GERMAN = "Die Ministerin ist am Montag mit dem Zug nach Bonn gefahren.\n"


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    files = tiny.nested() | tiny.description("AB", text_language="en")
    return tiny.save(tmp_path_factory.mktemp("language") / "tiny", files)


def warnings(model, lines):
    return headtail("tag", "-m", model, "--from", "text", stdin=lines).stderr.count("news-multilingual")


@pytest.mark.parametrize(
    "lines",
    [
        GERMAN,
        "Le ministre est arrivé dans la ville pour une visite.\n" * 50,
        "Министр прибыл в Казань.\n",
        "部长星期一抵达上海进行访问。\n",
        pytest.param(ENGLISH * 2000 + GERMAN * 2000, id="late"),
        pytest.param((ENGLISH * 2 + GERMAN) * 200, id="mixed"),
    ],
    ids=lambda lines: lines[:12],
)
def test_another_language_is_named_once(english, lines):
    assert warnings(english, lines) == 1


@pytest.mark.parametrize(
    "lines",
    [
        "EU chief Ursula von der Leyen visits Kyiv\n",
        "NF-κB, TNF-α, IL-1β, IFN-γ\n",
        "12 34 56\n\n",
        pytest.param(ENGLISH * 500 + GERMAN + ENGLISH * 500, id="stray"),
    ],
    ids=lambda lines: lines[:12],
)
def test_english_is_left_in_peace(english, lines):
    assert warnings(english, lines) == 0


def test_only_a_model_that_names_english_warns_and_its_hash_is_the_same(english, small):
    assert warnings(small, GERMAN) == 0
    assert len({tag([{"text": "ab"}], "-m", model)[0]["model"] for model in (english, small)}) == 1
