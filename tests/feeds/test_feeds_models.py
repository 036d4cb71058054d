"""The shipped models, through the program."""

import pytest
from support.program import ROOT, tag

pytestmark = pytest.mark.release  # They download their encoder.


def entities(model, text):
    [result] = tag([{"text": text}], "-m", ROOT / "models" / model)
    return [(entity["text"], entity["type"], entity["depth"]) for entity in result["entities"]]


def test_news_nests_names_without_article_title_or_possessive():
    text = "OSLO (AP) - The Bank of England's governor met President Ann Lee, who praised it."
    assert entities("news", text) == [
        ("OSLO", "LOC", 0),
        ("AP", "ORG", 0),
        ("Bank of England", "ORG", 0),
        ("England", "LOC", 1),
        ("Ann Lee", "PER", 0),
    ]


def test_news_reads_a_headline_in_capitals():
    found = entities("news", "BANK OF JAPAN KEEPS RATES ON HOLD")
    assert found == [("BANK OF JAPAN", "ORG", 0), ("JAPAN", "LOC", 1)]


def test_news_does_not_join_two_names():
    found = entities("news", "He asked the Federal Trade Commission to examine Exxon Mobil Corp's deal.")
    assert found == [("Federal Trade Commission", "ORG", 0), ("Exxon Mobil Corp", "ORG", 0)]


def test_pubmed_finds_the_types_of_both_corpora():
    found = entities(
        "pubmed", "Cyclosporine blocks the IL-2 gene in T cells, but causes hypertension and renal failure."
    )
    assert {("IL-2 gene", "DNA"), ("T cells", "cell_type")} <= {entity[:2] for entity in found}
    assert [entity[:2] for entity in found if entity[1] in ("chemical", "disease")] == [
        ("Cyclosporine", "chemical"),
        ("hypertension", "disease"),
        ("renal failure", "disease"),
    ]


@pytest.mark.parametrize("model", ["biomed", "biomed-small"])
def test_a_gene_is_found_within_a_disease(model):
    found = entities(model, "Two infants had adenosine deaminase deficiency.")
    assert found == [("adenosine deaminase deficiency", "disease", 0), ("adenosine deaminase", "gene", 1)]


@pytest.mark.parametrize(
    ("model", "text", "wanted"),
    [
        ("biomed", "During the COVID-19 outbreak, we isolated SARS-CoV-2.", "COVID-19/disease SARS-CoV-2/species"),
        ("biomed", "KRAS G12C is common in adenocarcinoma.", "KRAS/gene G12C/variant adenocarcinoma/disease"),
        ("biomed", "WARFARIN AND HYPERTENSION", "WARFARIN/chemical HYPERTENSION/disease"),
        ("news", "REFILE-UPDATE 3-Sandvik to shut two plants", "Sandvik/ORG"),
        ("news", "heavy snow closed roads in #tirol, says @unesco", "tirol/LOC unesco/ORG"),
        ("news", "airbus won an order in lisbon", "airbus/ORG lisbon/LOC"),
        ("news", "Lego® and Canon™ cut prices.", "Lego/ORG Canon/ORG"),
        ("news", "Pharmacies ran out of Tamiflu, Roche said.", "Tamiflu/MISC Roche/ORG"),
        ("news-multilingual", "Anna Berg bor i Uppsala och arbetar på Volvo.", "Anna Berg/PER Uppsala/LOC Volvo/ORG"),
        ("news-multilingual", "Компания Яндекс открыла офис в Казани.", "Яндекс/ORG Казани/LOC"),
        ("news-multilingual", "Die Universität Graz wächst.", "Universität Graz/ORG Graz/LOC"),
    ],
)
def test_the_names_of_todays_feeds_are_found(model, text, wanted):
    assert " ".join(f"{name}/{kind}" for name, kind, _ in entities(model, text)) == wanted
