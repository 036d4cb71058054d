"""GENIA as it would arrive in a feed: as whole abstracts, in markup, and in today's spelling. Run with -s for figures.

A document is {"text", "entities"}, with offsets in code points. HT_TEST_MODEL names another model than the bundled one.
"""

import html
import itertools
import json
import os
import random
import re

import pytest
from support.program import headtail, read_corpus, tag

pytestmark = pytest.mark.release

MODEL = ("-m", os.environ.get("HT_TEST_MODEL", "genia-small"))
GREEK = {"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "zeta": "ζ", "kappa": "κ"}
LETTER = f"(?<![a-z])({'|'.join(GREEK)})(?![a-z])"


def placed(sentences, text):
    """The document of a text, from its labelled sentences. None if their tokens are not in it."""
    entities, position = [], 0
    for sentence in sentences:
        spans = []
        for token in sentence["tokens"]:
            start = len(text) - len(text[position:].lstrip())
            if text.startswith(token, start):
                position = start + len(token)
            elif token != ".":  # The corpus adds one to a sentence that has none.
                return None
            spans.append((start, position))
        entities += [e | {"start": spans[e["start"]][0], "end": spans[e["end"] - 1][1]} for e in sentence["entities"]]
    return None if text[position:].strip() else {"text": text, "entities": entities, "sentences": sentences}


def abstracts(corpora, split):
    texts = {row["id"]: row["text"] for row in read_corpus(corpora / "raw" / "pubmed-genia.jsonl.gz")}
    groups = itertools.groupby(read_corpus(corpora / "genia" / f"{split}.jsonl.gz"), lambda row: row["doc"])
    documents = [placed(list(sentences), texts[name]) for name, sentences in groups if name in texts]
    assert documents.count(None) <= 3
    return list(filter(None, documents))


def rewritten(document, pattern, replace):
    """Replaces each match, and moves the entities with the text."""
    parts, starts, ends, length, done = [], [], [0], 0, 0
    for match in itertools.chain(re.finditer(pattern, document["text"]), [None]):
        kept = document["text"][done : match.start() if match else None]
        starts += range(length, length + len(kept))
        ends += range(length + 1, length + len(kept) + 1)
        new, old = (replace(match), len(match[0])) if match else ("", 0)
        starts += [length + len(kept)] * old
        length += len(kept) + len(new)
        ends += [length] * old
        parts += [kept, new]
        done = match.end() if match else done
    entities = [
        entity | {"start": starts[entity["start"]], "end": ends[entity["end"]]} for entity in document["entities"]
    ]
    return {"text": "".join(parts), "entities": entities}


def spans(rows, start="start", end="end"):
    return {(number, e[start], e[end], e["type"]) for number, row in enumerate(rows) for e in row["entities"]}


def f1(found, gold):
    return 200 * len(found & gold) / (len(found) + len(gold))


def found_in(documents, *options):
    return spans(tag([{"text": document["text"]} for document in documents], *MODEL, *options))


def score(documents, *options):
    return f1(found_in(documents, *options), spans(documents))


def test_raw_text_scores_like_tokens(corpora, tmp_path):
    documents = abstracts(corpora, "test")
    sentences = [sentence for document in documents for sentence in document["sentences"]]
    results = tag([{"tokens": sentence["tokens"]} for sentence in sentences], *MODEL)
    as_tokens, as_text = f1(spans(results, "token_start", "token_end"), spans(sentences)), score(documents)
    print(f"{len(documents)} abstracts: F1 {as_tokens:.2f} as tokens, {as_text:.2f} as raw text")
    assert as_text >= as_tokens - 1.5 > 60

    gold = tmp_path / "gold.jsonl"
    gold.write_text("".join(json.dumps({"text": d["text"], "entities": d["entities"]}) + "\n" for d in documents))
    assert json.loads(headtail("eval", *MODEL, "--json", gold).stdout)["f1"] == pytest.approx(as_text, abs=0.01)


def marked_up(document, head, block, inline, generator):
    """Title and body in blocks, signs as references, and inline tags around and within words."""
    document = rewritten(document, "[&<>'\"-]", lambda sign: html.escape(sign[0]).replace("-", "&#x2D;"))

    def decorate(match):
        if match[0] == "\n":
            return f"</{head}>\n<!-- IL-2 gene -->\n<{block} id='a>b'>"
        name = generator.choice(inline)
        return generator.choice(["", "", "", f"<{name}>", f"</{name}>", f"</{name}><{name} class='c'>"])

    document = rewritten(document, r"\n|(?<= )(?=\w)|(?<=[a-z])(?=[ .,])|(?<=[A-Z]{2})(?=\d)", decorate)
    return rewritten(document, r"\A|\Z", lambda edge: f"</{block}>" if edge.start() else f"<{head}>")


@pytest.mark.parametrize(
    "tags",
    [("h1", "p", ["i", "b", "span", "sup"]), ("article-title", "jats:p", ["italic", "sc", "sub", "named-content"])],
    ids=["html", "jats"],
)
def test_markup_scores_like_plain_text(corpora, tags):
    documents, generator = abstracts(corpora, "test"), random.Random(1)
    plain = score(documents)
    marked = score([marked_up(document, *tags, generator) for document in documents], "--set", "input.markup=html")
    print(f"F1 {plain:.2f} as plain text, {marked:.2f} in markup")
    assert marked >= plain - 0.5 > 60


def in_greek(document):
    """ "I kappa B alpha" becomes "IκBα", and "IL-1 beta" "IL-1β"."""
    document = rewritten(document, LETTER, lambda name: GREEK[name[0]])
    return rewritten(document, r"(?<=\bI) (?=κ)|(?<=κ) (?=B)|(?<=[0-9B]) (?=[αβγ])", lambda _: "")


def typeset(document):
    marks = {"'": "’′", '"': "“”", "-": "‐‑–−"}
    return rewritten(document, "['\"-]", lambda mark: marks[mark[0]][mark.start() % len(marks[mark[0]])])


def dashed(document):
    """About two dashes an abstract, in place of commas. The model cannot tell them from hyphens."""
    return rewritten(document, r", (?=which|but|including|such as|suggesting|indicating|and|an? |the )", lambda _: "—")


def quoted(document):
    starts = {entity["start"] for entity in document["entities"][::3]}
    outer = [e for e in document["entities"] if e["start"] in starts and not is_nested(e, document)]
    quotes = {entity["start"]: "“" for entity in outer} | {entity["end"]: "”" for entity in outer}
    return rewritten(document, "", lambda place: quotes.get(place.start(), ""))


def is_nested(inner, document):
    return sum(outer["start"] <= inner["start"] and inner["end"] <= outer["end"] for outer in document["entities"]) > 1


def test_greek_letters(corpora):
    documents = abstracts(corpora, "dev")
    respelt = list(map(in_greek, documents))
    recalls = []
    for version, pattern in ((documents, LETTER), (respelt, f"[{''.join(GREEK.values())}]")):
        found, gold = found_in(version), spans(version)
        named = {span for span in gold if re.search(pattern, version[span[0]]["text"][span[1] : span[2]])}
        recalls.append(100 * len(named & found) / len(named))
        print(f"F1 {f1(found, gold):.2f}; recall {recalls[-1]:.1f} of the {len(named)} names with {pattern}")
    assert recalls[1] >= recalls[0] - 3 > 60


@pytest.mark.parametrize(("change", "most_lost"), [(typeset, 0), (quoted, 1), (dashed, 2)])
def test_typography(corpora, change, most_lost):
    documents = abstracts(corpora, "dev")
    before, after = score(documents), score(list(map(change, documents)))
    print(f"F1 {before:.2f} in ASCII, {after:.2f} {change.__name__}")
    assert after >= before - most_lost > 60


def test_text_without_full_stops(corpora):
    """All abstracts as one sentence, which runs in windows."""
    text, entities = "", []
    for document in abstracts(corpora, "dev"):
        entities += [e | {"start": e["start"] + len(text), "end": e["end"] + len(text)} for e in document["entities"]]
        text += document["text"] + " "
    whole = {"text": text, "entities": entities}
    before, after = score([whole]), score([rewritten(whole, r"[.?](?=\s)", lambda _: ";")])
    print(f"F1 {before:.2f} with full stops, {after:.2f} without")
    assert after >= before - 3 > 60
