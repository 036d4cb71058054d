"""What real text does to taggers. Mostly, a messy text must give the entities of its clean form."""

import base64
import html
import json
import random
import unicodedata

import pytest
from safetensors.numpy import load_file, save_file
from stream.kit import write_gene_model
from support.program import headtail

CLEAN = "Activation of the IL-2 gene requires NF-kappa B in human T cells."
GENE = ("DNA", "IL-2 gene")


def names(result):
    return [(entity["type"], entity["name"]) for entity in result["entities"]]


def texts(result):
    return [entity["text"] for entity in result["entities"]]


def scores(result):
    """Equal only if the model read the same pieces."""
    assert result["entities"]
    return [(entity["type"], entity["score"]) for entity in result["entities"]]


def sentences(text, result):
    return [text[sentence["start"] : sentence["end"]] for sentence in result["sentences"]]


def test_white_space_moves_no_offset(send):
    clean, messy = send(
        CLEAN, "\t  Activation   of the\u00a0IL-2\r\ngene requires NF-kappa \t B in human\u2009T cells. \n"
    )
    assert GENE in names(clean)
    assert (names(messy), scores(messy)) == (names(clean), scores(clean))
    assert "IL-2\r\ngene" in texts(messy)


@pytest.mark.parametrize(("unit", "shift"), [("codepoints", 6), ("utf16", 9), ("utf8", 16)])
def test_offsets_after_characters_beyond_the_first_plane(send, unit, shift):
    clean, shifted = send(CLEAN, "🔬𝄞𠮷é\n\n" + CLEAN, output_offsets=unit)
    starts = [entity["start"] - shift for entity in shifted["entities"] if entity["sentence"] == 1]
    assert starts == [entity["start"] for entity in clean["entities"]] != []
    assert shifted["offset_unit"] == unit
    assert shifted["sentences"][1] == {"field": "text", "start": shift, "end": shift + len(CLEAN)}


def test_marks_ligatures_and_invisible_characters(send):
    clean, messy = send(
        "In Izmir, the fibronectin gene was induced by interleukin-4 in human monocytes.",
        "In İzmir, the ﬁbronectin gene\u0301 was induced by inter\u00adleukin-4 "
        "in\u200b human mono\u200dcytes\u0323\u0301.",
    )
    assert scores(messy) == scores(clean)
    assert {"ﬁbronectin gene\u0301", "inter\u00adleukin-4"} <= set(texts(messy))


def test_no_entity_ends_between_a_letter_and_its_mark(send):
    text = "".join(character + "\u0301" * (not character.isspace()) for character in CLEAN[:-1])
    [result] = send(text)
    assert result["entities"]
    for entity in result["entities"]:
        assert not any(map(unicodedata.combining, text[entity["start"]] + text[entity["end"] : entity["end"] + 1]))


def test_greek_letters_are_found_like_their_names(send):
    spelt, greek = send(
        "TNF-alpha and IL-1beta activate NF-kappaB by degrading IkappaBalpha.",
        "TNF‐α and IL–1β activate NF-κB by degrading IκBα.",
    )
    assert scores(greek) == scores(spelt)
    assert {"TNF‐α", "IL–1β", "NF-κB", "IκBα"} <= set(texts(greek))


def test_curly_quotes_and_dashes_do_no_harm(send):
    [result] = send("The “IL-2 gene” is bound by NF-κB—but not by TNF-α — in the donor’s T cells.")
    assert not any("“" in text or "”" in text for text in texts(result))
    assert {"IL-2 gene", "NF-κB", "TNF-α"} <= set(texts(result))


def test_an_unknown_word_comes_back_as_it_was_sent(send):
    [result] = send("Transcription of the human ꙮ🧪 receptor gene is induced in T cells.")
    assert any("ꙮ🧪" in text for text in texts(result))


def test_the_same_name_twice(send):
    [result] = send("NF-kappa B binds the promoter, and NF-kappa B is then degraded.")
    assert [entity["start"] for entity in result["entities"] if entity["text"] == "NF-kappa B"] == [0, 35]


@pytest.mark.parametrize("joint", [". ", ", and "], ids=["stops", "no-stops"])
def test_text_longer_than_the_encoder_takes(send, joint):
    clauses = [f"NF-kappa B binds {'very ' * (number % 7)}tightly to the IL-2 gene" for number in range(80)]
    [result] = send(joint.join(clauses))
    spans = [(entity["start"], entity["end"], entity["type"]) for entity in result["entities"]]
    assert len(set(spans)) == len(spans)
    assert len(result["sentences"]) == (80 if joint == ". " else 1)
    assert names(result).count(("protein", "NF-kappa B")) == 80


def test_abbreviations_headlines_and_wrapped_lines(send):
    expected = [
        "GATA-1 in U.S. donors",
        "As J. M. Roe et al. saw (Fig. 3), 0.5 mg of E.\ncoli LPS induces the IL-2\nGene.",
        "p53 was unchanged.",
    ]
    text = f" {expected[0]}\r\n \r\n{expected[1]}  {expected[2]}\n"
    [result] = send(text)
    assert sentences(text, result) == expected
    assert ("DNA", "IL-2 Gene") in names(result)
    for entity in result["entities"]:
        assert entity["text"] in expected[entity["sentence"]]


def test_every_line_can_end_a_sentence(send):
    text = "GATA-1 in\nerythroid cells\r\nIt binds. It acts."
    [result] = send(text, input_newlines="break")
    assert sentences(text, result) == ["GATA-1 in", "erythroid cells", "It binds.", "It acts."]


def test_nothing_gives_a_result_with_nothing(send):
    for result in send("", " \r\n\u3000", "\u200b\0", {"tokens": []}, {"tokens": ["", " "]}, {"text": None}):
        assert result["entities"] == []


def test_token_indices_count_the_senders_tokens(send):
    tokens = [
        "",
        "Activation of",
        " ",
        "the",
        "",
        "IL-2 gene",
        "is",
        "NF-kappa",
        "B-dependent",
        "in",
        "T",
        "cells",
        ".",
    ]
    [result] = send({"tokens": tokens})
    covers = {entity["text"]: (entity["token_start"], entity["token_end"]) for entity in result["entities"]}
    assert (covers["IL-2 gene"], covers["T cells"]) == ((5, 6), (10, 12))


def test_a_word_of_a_megabyte(send):
    sequence = "".join(random.Random(1).choices("ACGT", k=1_000_000))
    encoded = base64.b32encode(random.Random(2).randbytes(600_000)).decode()
    for result in send(*(f"Here is {word} and more.\n\n{CLEAN}" for word in (sequence, encoded, ";" * 3000))):
        assert GENE in names(result)


def test_chinese_and_right_to_left_text(send):
    texts = [
        f"{start}{CLEAN}"
        for start in ("这种蛋白质很重要。它在哪里？", "\u202bهذا البروتين مهم\u202c؟ ", "\u200fזהו חלבון.\n\n")
    ]
    for text, result in zip(texts, send(*texts), strict=True):
        assert GENE in names(result)
        assert sentences(text, result)[-1] == CLEAN


def test_special_names_and_escapes_are_plain_text(send):
    spaced, special = send(f"[ SEP ] [ CLS ] < b > % s % n [31m {CLEAN}", f"[SEP] [CLS] <b> %s%n \x1b[31m {CLEAN}")
    assert scores(special) == scores(spaced)


def test_markup_gives_the_entities_that_a_reader_sees(send):
    seen = [
        "T cells",
        "The IL2 gene needs Ca2+ (p < 0.05), says AT&T.",
        "TNF-α activates monocytes",
        "It binds c-Jun",
        "and GATA-1",
    ]
    page = (
        "<!DOCTYPE html><style>p { color: red }</style><h1>T&nbsp;cells</h1><p class='a>b'>The <i>IL2</i>\n gene needs "
        "Ca<sup>2+</sup> (p < 0.05), says AT&amp;T.<script>'IL-4 gene'</script><!-- IL-6 gene -->"
        "<ul><li>TNF-&alpha; activates monocytes<li>It binds <b>c-Jun<li>and GATA&#x2D;1"
    )
    [plain], [marked] = send("\n\n".join(seen)), send(page, input_markup="html")
    assert (names(marked), scores(marked)) == (names(plain), scores(plain))
    assert {"IL2</i>\n gene", "TNF-&alpha;"} <= set(texts(marked))
    assert sentences(page, marked)[3:] == ["It binds <b>c-Jun", "and GATA&#x2D;1"]


def test_a_name_is_what_a_reader_would_type(send):
    text = (
        "Activation of the inter\u00adleukin-2 gene¹² requires NF-\nkappa B\x92s help in mono-\ncytes\fand T cells🔬."
    )
    clean, messy = send(
        "Activation of the interleukin-2 gene requires NF-kappa B’s help in monocytes and T cells 🔬.", text
    )
    assert (names(messy), scores(messy)) == (names(clean), scores(clean))
    assert {"inter\u00adleukin-2 gene", "mono-\ncytes", "T cells"} <= set(texts(messy))


def test_treebank_brackets_are_brackets(send):
    tokens = "Interleukin 2 {} IL-2 {} activates T cells ."
    plain, treebank = send(*({"tokens": tokens.format(*pair).split()} for pair in ("()", ("-LRB-", "-RRB-"))))
    assert (names(treebank), scores(treebank)) == (names(plain), scores(plain))


def test_no_name_lies_in_a_web_address(send):
    [result] = send("The IL-2 gene (https://example.org/GATA-1/IL-4/NF-kappaB) is active in T cells.")
    assert set(texts(result)) - {"IL-2"} == {"IL-2 gene", "T cells"}


def test_a_span_has_one_type(send):
    [result] = send(CLEAN, model_threshold=0.001)
    spans = [(entity["start"], entity["end"]) for entity in result["entities"]]
    assert len(set(spans)) == len(spans) > 4


def test_escaped_html_and_skipped_elements(send):
    page = f"<nav>GATA-1 binds DNA</nav><p>{CLEAN.replace('IL-2', '<i>IL</i>&#45;2')}</p>"
    [clean], [escaped] = send(CLEAN), send(html.escape(page), input_markup="escaped-html", input_skip="nav")
    assert (names(escaped), scores(escaped)) == (names(clean), scores(clean))
    assert "IL&lt;/i&gt;&amp;#45;2 gene" in texts(escaped)


def test_escaped_html_that_is_not_read_so_is_mentioned_once():
    pages = "\n".join([json.dumps({"text": html.escape(f"<p>{CLEAN}</p>")})] * 3)
    for markup, count in (("none", 1), ("html", 1), ("escaped-html", 0)):
        said = headtail("tag", "--set", f"input.markup={markup}", stdin=pages).stderr
        assert said.count("input.markup=escaped-html") == count


def test_a_bom_is_skipped_and_a_nul_ends_nothing(send):
    bom, nul = send(b'\xef\xbb\xbf{"text": "%s"}' % CLEAN.encode(), "\0 \0" + CLEAN.replace("gene", "ge\0ne"))
    assert scores(bom) == scores(nul)
    assert "IL-2 ge\0ne" in texts(nul)


def test_bad_unicode_is_refused_with_its_offset(send):
    *refused, after = send(b'{"text": "caf\xe9 au lait"}', b'{"text": "abc\\ud83d alone"}', CLEAN)
    for answer in refused:
        assert answer["error"]["code"] == "invalid_utf8"
        assert "byte 13" in answer["error"]["message"]
    assert GENE in names(after)


def test_missing_fields_and_a_number_as_id(send):
    numbered, missing = send({"id": 42, "text": CLEAN}, {"headline": "a", "body": CLEAN})
    assert numbered["id"] == "42"
    assert "headline" in missing["error"]["message"] and "body" in missing["error"]["message"]


def test_alone_and_in_a_full_batch(send):
    others = [f"Then {'some ' * (number % 9)}B cells made IL-{number}." for number in range(120)]
    [alone], together = send(CLEAN), send(*others[:60], CLEAN, *others[60:])
    assert together[60]["entities"] == alone["entities"]


def test_a_nan_is_an_error_of_that_record_alone(send, tmp_path):
    model = write_gene_model(tmp_path / "model")
    tensors = load_file(model / "model.safetensors")
    tensors["embeddings.word_embeddings.weight"][4] = 3e38  # Finite, but the layer norm's sum is not.
    save_file(tensors, model / "model.safetensors")
    (model / "vocab.txt").write_text((model / "vocab.txt").read_text().replace("[MASK]", "poison"))
    before, poisoned, after = send("a gene", "a poison gene", "a gene", model_name=str(model))
    assert poisoned["error"]["code"] == "model_failed"
    assert texts(before) == texts(after) == ["gene"]


def test_markup_that_is_not_read_as_markup_is_mentioned_once(kafka, workers):
    pages = [json.dumps({"text": f"<p>{CLEAN}</p>"})] * 3
    source, sink = kafka.topics()
    kafka.produce(source, pages)
    assert workers.drain(source, sink).log.count("input.markup") == 1
    assert headtail("tag", stdin="\n".join(pages)).stderr.count("input.markup") == 1
    assert "input.markup" not in headtail("tag", stdin=json.dumps({"text": "R&D saw p < 0.05."})).stderr


def test_a_result_too_large_for_the_broker(kafka, workers):
    source, sink = kafka.topic("in"), kafka.topic("out", config={"max.message.bytes": 4000})
    kafka.create(sink + ".dlq")
    kafka.produce(source, [json.dumps({"text": text}) for text in (f"{CLEAN} " * 10_000, CLEAN)])
    worker = workers.start(source, sink)
    [_], [letter] = kafka.read(sink, at_least=1), kafka.read(sink + ".dlq", at_least=1)
    assert b"max.message.bytes" in dict(letter.headers())["headtail.error.message"]
    assert worker.metrics()["headtail_sentences_total"] < 2000
