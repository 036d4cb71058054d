"""Users' own JSON records, through `headtail tag`. tests/unit/records has the corner cases."""

import json

import pytest
from support.fixtures import MODEL, SENTENCE_TEXT, found
from support.kafka import set_flags
from support.program import headtail, parse_lines, tag


def flags(settings=None):
    return "-m", MODEL, "--threads", 1, *set_flags(settings or {})


def test_a_result_is_the_documented_record():
    [result] = tag([{"id": "s1", "tokens": ["The", "IL-2", "gene"]}], *flags())
    assert result.pop("model").startswith("fixture@")
    assert all(0.9 < entity.pop("score") <= 1 for entity in result["entities"])
    both = {"field": "tokens", "start": 4, "token_start": 1, "sentence": 0}
    outer = {"type": "DNA", "text": "IL-2 gene", "name": "IL-2 gene", "end": 13, "token_end": 3}
    inner = {"type": "protein", "text": "IL-2", "name": "IL-2", "end": 8, "token_end": 2}
    assert result == {
        "id": "s1",
        "offset_unit": "codepoints",
        "source": None,
        "sentences": [],
        "entities": [both | outer | {"parent": None, "depth": 0}, both | inner | {"parent": 0, "depth": 1}],
        "copied": {},
    }


@pytest.mark.parametrize(("unit", "start"), [("codepoints", 6), ("utf16", 7), ("utf8", 11)])
def test_offsets_count_the_text_and_not_its_escapes(unit, start):
    record = {"text": "🧬\t我 \0\nIL-2 binds."}
    lines = json.dumps(record) + "\n" + json.dumps(record, ensure_ascii=False)
    escaped, plain = parse_lines(headtail("tag", *flags({"output.offsets": unit}), stdin=lines).stdout)
    assert escaped == plain and plain["offset_unit"] == unit
    assert [(entity["text"], entity["start"]) for entity in plain["entities"]] == [("IL-2", start)]


def test_each_bad_line_is_answered_and_the_rest_go_on():
    cases = [
        (b'\xef\xbb\xbf{"id": 17, "text": "IL-2"}', "17", None, ""),
        (b'{"id": "null", "text": null}', "null", None, ""),
        (b'{"id": "a", "body": "private"}', "a", "missing_field", "id, body"),
        (b'{"id": "b", "text": ["private", 5]}', "b", "wrong_type", "text[1] is a number"),
        (b'{"text": "private\xff", "id": "c"}', "c", "invalid_utf8", "at byte 17"),
        (b'{"text": "private\\udc00", "id": "d"}', "d", "invalid_utf8", "at byte 17"),
        (b'{"id": "e", "text": private}', "e", "invalid_json", "at byte 20"),
        (b'{"id": "f", "text": "private', "f", "cut_short", "cut short"),
        (b'{"id": "g", "deep": ' + b"[" * 64 + b"]" * 64 + b"}", "g", "too_deep", "input.max_depth"),
        (b'{"text": "' + b"private " * (1 << 19) + b'"}', None, "too_large", "input.max_bytes"),
        (b'{"id": "last", "text": "IL-2"}', "last", None, ""),
    ]
    done = headtail("tag", *flags(), stdin=b"\n".join(case[0] for case in cases), status=1)
    assert "private" not in done.stdout + done.stderr
    for answer, (_, name, code, words) in zip(parse_lines(done.stdout), cases, strict=True):
        error = answer.get("error", {})
        assert (answer["id"], error.get("code")) == (name, code) and words in error.get("message", "")


def test_fields_come_in_the_configured_order_with_their_concrete_paths():
    record = {
        "meta": {"pmid": 7},
        "passages": [{"text": "STAT3 binds."}, {"text": None}, {"text": "A study of IL-4"}],
        "headlines": [{"value": "IL-2"}, {"value": "monocytes"}],
        "tokens": ["IL-2"],
    }
    settings = {"input.id": "meta.pmid", "input.text": "headlines[0].value,passages[].text", "output.sentences": True}
    [result] = tag([record], *flags(settings))
    assert result["id"] == "7"
    assert found(result) == [
        ("headlines[0].value", "IL-2"),
        ("passages[0].text", "STAT3"),
        ("passages[2].text", "IL-4"),
    ]
    assert [entity["sentence"] for entity in result["entities"]] == [0, 1, 2]
    assert result["sentences"][2] == {"field": "passages[2].text", "start": 0, "end": 15}


def test_empty_strings_in_a_list_do_not_shift_the_names_of_the_others():
    [result] = tag([{"text": ["", "", "STAT3 binds.", "", "STAT3 binds."]}], *flags({"input.text": "text[]"}))
    assert found(result) == [("text[2]", "STAT3"), ("text[4]", "STAT3")]


def test_debezium_json_needs_only_paths():
    def change(op, row):
        return {"schema": {"type": "struct"}, "payload": {"op": op, "before": None, "after": row}}

    rows = [{"id": number, "lang": lang, "body": "STAT3 binds."} for number, lang in enumerate(["en", "de"])]
    settings = {
        "input.id": "payload.after.id",
        "input.text": "payload.after.body",
        "input.where": "payload.op!=d,payload.after.lang=en",
        "output.copy": "payload.op",
    }
    [result] = tag([change("c", rows[0]), change("u", rows[1]), change("d", None)], *flags(settings))
    assert (result["id"], result["copied"]) == ("0", {"payload.op": "c"})
    assert found(result) == [("payload.after.body", "STAT3")]


def test_merge_returns_the_users_own_record():
    record = {"id": 10**30, "text": SENTENCE_TEXT, "more": {"é\0": [1.5, None, True]}}
    [plain] = tag([record], *flags())
    [merged] = tag([record], *flags({"output.merge": True}))
    assert merged == record | {"entities": plain.pop("entities"), "headtail": plain}
    assert tag([merged], *flags({"output.merge": True})) == [merged]


def test_filters_run_before_nesting():
    record = {"text": f"{SENTENCE_TEXT} STAT3 activates monocytes."}
    [proteins] = tag([record], *flags({"output.types": "protein"}))
    assert [(e["text"], e["parent"], e["depth"]) for e in proteins["entities"]] == [
        ("IL-2", None, 0),
        ("STAT3", None, 0),
    ]

    [everything] = tag([record], *flags())
    lowest, *others = sorted(everything["entities"], key=lambda entity: entity["score"])
    [confident] = tag([record], *flags({"output.min_score": (lowest["score"] + others[0]["score"]) / 2}))
    assert sorted(e["text"] for e in confident["entities"]) == sorted(e["text"] for e in others)


@pytest.mark.parametrize("setting", ["input.text=a[", "input.where=lang", "input.max_depth=0"])
def test_a_wrong_setting_is_named(setting):
    done = headtail("tag", *flags(), "--set", setting, stdin='{"text": ""}', status=2)
    assert setting.partition("=")[0] in done.stderr and not done.stdout
