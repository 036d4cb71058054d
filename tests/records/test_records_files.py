"""XML, CSV, HTML and Avro files and folders, through `headtail tag`."""

import gzip
import io
import json
import select
import subprocess

import fastavro
import pytest
from support.avro import ENTITIES, record_schema
from support.fixtures import MODEL, found
from support.kafka import set_flags
from support.program import PROGRAM, headtail, parse_lines

RECORDS = [{"id": "1", "text": 'Café; "tea",\n\nand IL-2'}, {"id": "2", "text": "STAT3 binds."}]
CSV = 'id,text\n1,"Café; ""tea"",\n\nand IL-2"\n2,STAT3 binds.\n'
XML = "<set>\n" + "".join(f"<r><id>{r['id']}</id><text>{r['text']}</text></r>\n" for r in RECORDS) + "</set>\n"
ROW = record_schema("Row", id="string", text="string")


def container(records, codec="null", schema=ROW):
    out = io.BytesIO()
    fastavro.writer(out, schema, records, codec=codec, sync_interval=1)
    return out.getvalue()


def tag_files(tmp_path, files, settings=None, status=0):
    """The answers and the log."""
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    done = headtail("tag", "-m", MODEL, "--threads", 1, *set_flags(settings or {}), tmp_path, status=status)
    return parse_lines(done.stdout), done.stderr


def outcomes(answers):
    return [answer["error"]["code"] if "error" in answer else answer["id"] for answer in answers]


SAVED = {
    "clean.csv": CSV,
    "excel.csv": CSV.replace("id,", "id;")
    .replace("1,", "1;")
    .replace("2,", "2;")
    .replace("\n", "\r\n")
    .encode("utf-8-sig"),
    "titled.csv": "Report, final\n,\n" + CSV.replace("2,", ",\n\n2,") + ",\n",
    "padded.CSV": "sep=,\n" + CSV.replace("id,text", '"ID" , Text ,').rstrip(),
    "joined.csv": CSV.replace("2,", "id,text\n2,"),
    "unicode.tsv.gz": gzip.compress(
        CSV.replace("id,", "id\t").replace("1,", "1\t").replace("2,", "2\t").encode("utf-16")
    ),
    "no-ending": CSV,
    "spaced-name": CSV.replace("id,text", "id,text,Date of entry"),
    "clean.xml": XML,
    "latin.xml": ('<?xml version="1.0" encoding="ISO-8859-1"?>\n' + XML).encode("latin-1"),
    "wide.xml": ('<?xml version="1.0" encoding="UTF-16"?>\r\n' + XML).encode("utf-16"),
    "joined.xml": XML.replace("</r>\n<r>", '</r></set>\n<?xml version="1.0"?>\n<set><r>'),
    "wider.jsonl": json.dumps(RECORDS, ensure_ascii=False).encode("utf-32"),
    "plain.avro": container(RECORDS),
    "part-0": container(RECORDS, "deflate"),
}


def test_every_form_gives_what_json_gives(tmp_path):
    files = {f"{number:02}-{name}": content for number, (name, content) in enumerate(SAVED.items(), 1)}
    answers, log = tag_files(
        tmp_path, {"00.json": json.dumps(RECORDS), ".hidden": b"\0", **files}, {"input.record": "r"}
    )
    assert [found(answer) for answer in answers[:2]] == [[("text", "IL-2")], [("text", "STAT3")]]
    assert dict(zip(SAVED, zip(answers[2::2], answers[3::2], strict=True), strict=True)) == dict.fromkeys(
        SAVED, tuple(answers[:2])
    )
    assert log == ""


@pytest.mark.parametrize(
    ("start", "line"), [("Export of today\nid;text\n", 2), ("Read the title, text, and notes\n", 1)]
)
def test_what_may_be_csv_is_read_as_text_with_a_warning(tmp_path, start, line):
    answers, log = tag_files(tmp_path, {"export": start + "1;IL-2\n"})
    assert len(answers) == line + 1 and f"line {line} looks like a CSV header" in log
    assert tag_files(tmp_path, {}, {"input.format": "text"}) == (answers, "")


def test_a_bad_row_is_answered_and_the_rest_go_on(tmp_path):
    rows = [b"id,text", b"1,a, b", b"2,caf\xe9", b'3,a 5" disk', b'4,"%s"' % (b"x\n" * 50_000), b'5,"open', b"6,fine"]
    files = {"a.csv": b"\n".join(rows), "b.tsv": 'id\ttext\n7\t"Yes" he said\n8\t"open\n9\tfine\n'}
    answers, _ = tag_files(tmp_path, files, {"input.max_bytes": 1000}, status=1)
    assert outcomes(answers) == ["invalid_csv", "invalid_utf8", "3", "too_large", "invalid_csv", "6", "7", "8", "9"]
    assert "a.csv, line 2: the row has 3 cells and the header 2" in answers[0]["error"]["message"]
    assert "CSV UTF-8" in answers[1]["error"]["message"]
    assert "line 50006: a quote" in answers[4]["error"]["message"]


@pytest.mark.parametrize(
    ("name", "start"), [("a.csv", '1,a 5" disk'), ("a.tsv", '1\ta 5" disk'), ("b.tsv", '1\t"Yes, he said')]
)
def test_a_stray_quote_in_a_row_that_is_too_large_costs_no_other_row(tmp_path, name, start):
    delimiter = start[1]
    rows = [f"id{delimiter}text", start + " x" * 100_000, f"2{delimiter}fine", f"3{delimiter}fine"]
    answers, _ = tag_files(tmp_path, {name: "\n".join(rows)}, {"input.max_bytes": 1000}, status=1)
    assert outcomes(answers) == ["too_large", "2", "3"]


def test_a_row_that_is_too_large_ends_after_its_quoted_cell(tmp_path):
    cell = '"%s"' % ('a ""b"",\n' * 20_000)
    answers, _ = tag_files(tmp_path, {"a.csv": f"id,text\n1, {cell}\n2,fine"}, {"input.max_bytes": 1000}, status=1)
    assert outcomes(answers) == ["too_large", "2"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("settings", "root"), [({}, "{}"), ({"input.record": "r"}, "<set>{}</set>")])
def test_a_byte_order_mark_overrules_the_encoding_that_xml_declares(tmp_path, encoding, settings, root):
    xml = '<?xml version="1.0" encoding="ISO-8859-1"?>' + root.format("<r><id>café</id><text>x</text></r>")
    answers, _ = tag_files(tmp_path, {"saved-again.xml": xml.encode(encoding)}, settings)
    assert outcomes(answers) == ["café"]


def test_joined_xml_documents_are_not_read_in_the_wrong_encoding(tmp_path):
    def document(encoding):
        return f'<?xml version="1.0" encoding="{encoding}"?><s><r><id>é</id><text>a</text></r></s>\n'.encode(encoding)

    joined = document("ISO-8859-1") + document("iso-8859-1") + document("UTF-8")
    answers, log = tag_files(tmp_path, {"joined.xml": joined}, {"input.record": "r"}, status=1)
    assert outcomes(answers) == ["é", "é"]
    assert "line 3: this XML document is not in ISO-8859-1" in log


def test_a_bad_element_is_answered_and_the_rest_go_on(tmp_path):
    texts = ["R & D", "<i>open", "x" * 200_000, "<b>" * 100 + "</b>" * 100, "&known;"]
    records = "".join(f"<r><id>{n}</id><text>{text}</text></r>\n" for n, text in enumerate(texts))
    xml = f'<!DOCTYPE set [<!ENTITY known "x">]>\n<set><list>\n{records}<r><id>5</id><text>cut'
    answers, _ = tag_files(tmp_path, {"a.xml": xml}, {"input.record": "r", "input.max_bytes": 1000}, status=1)
    assert outcomes(answers) == ["invalid_xml", "invalid_xml", "too_large", "too_deep", "4", "cut_short"]
    assert [answer["id"] for answer in answers] == ["0", "1", None, "3", "4", "5"]
    assert "a.xml, line 4: not valid XML: mismatched tag at byte 28" in answers[1]["error"]["message"]


def test_a_file_that_cannot_be_read_says_why_and_the_next_is_read(tmp_path):
    whole = container(RECORDS)
    causes = {
        "a.csv": (
            "ID;Body\n1;x\n",
            'column "text". Name the column of the text in input.text; the likeliest header has: ID, Body',
        ),
        "b.csv": ("text,text\nx,y\n", 'the column "text" twice'),
        "c.xml": (
            "<set>\n<title>R & D</title></set>",
            "line 2: not valid XML: not well-formed (invalid token) at byte 16",
        ),
        "d.xml": ("<set><r><id>d</id><text/></r>", "cut short"),
        "e.avro": (container(RECORDS, "bzip2"), 'compressed with "bzip2"'),
        "f.avro": (whole[:-3], "cut short after record 1"),
        "g.avro": (whole[:-1] + bytes([whole[-1] ^ 1]), "block after record 1 is damaged"),
        "h.avro": (CSV, "does not start as an Avro container file"),
        "i.xml": ("<set><rs/></set>", 'no element "r"; the nearest that it has is "rs"'),
    }
    files = {name: content for name, (content, _) in causes.items()} | {"z.csv": CSV}
    answers, log = tag_files(tmp_path, files, {"input.record": "r"}, status=1)
    assert outcomes(answers) == ["d", "1", "1", "1", "2"]
    for name, (_, cause) in causes.items():
        assert any(name in line and cause in line for line in log.splitlines()), (name, log)


def test_xml_of_many_records_asks_for_input_record(tmp_path):
    [answer], _ = tag_files(tmp_path, {"a.xml": XML}, status=1)
    assert "input.record; its fields: r.id, r.text" in answer["error"]["message"]


def test_a_path_into_an_element_that_holds_only_text_is_named(tmp_path):
    _, log = tag_files(tmp_path, {"a.xml": "<r>IL-2</r>"}, {"input.text": "body.text"}, status=1)
    assert 'the path "body.text" met text at the top of the record, where it needs a value with the field "body"' in log


def test_an_html_file_is_one_record(tmp_path):
    page = "<!DOCTYPE html>\n<nav>monocytes</nav>\n<p>A study of\n<b>IL-2</b></p>\n"
    answers, log = tag_files(tmp_path, {"b/index.html": page, "a/index.htm": page}, {"input.skip": "nav"})
    assert outcomes(answers) == [f"{tmp_path}/a/index.htm", f"{tmp_path}/b/index.html"]
    assert [(entity["name"], entity["start"]) for entity in answers[0]["entities"]] == [("IL-2", page.index("IL-2"))]
    assert log == ""


def test_a_named_format_picks_a_folders_files(tmp_path):
    files = {"a.xml.gz": gzip.compress(XML.encode()), "a.xml.gz.md5": "MD5", "README.txt": "words"}
    answers, log = tag_files(tmp_path, files, {"input.format": "xml", "input.record": "r"})
    assert outcomes(answers) == ["1", "2"] and "left out 2 of its files" in log


def test_a_path_that_is_like_no_field_is_named_with_the_fields(tmp_path):
    _, log = tag_files(tmp_path, {"a.csv": "PMID;Title\n1;IL-2\n"}, {"input.text": "Title", "output.copy": "Summary"})
    assert '"Summary" has matched no record, of 1 so far; the first has the fields PMID, Title. If' in log


def test_a_path_that_finds_nothing_is_named_once(tmp_path):
    records = [{"headline": "a", "body": "b", "abstract": "c", "meta": {"url": "d"}}] * 3 + [
        {"headline": "", "late": ""}
    ]
    settings = {
        "input.text": "headline,bdy,abstract[].text,late,rare.text",
        "output.copy": "url",
        "input.optional": "rare",
    }
    _, log = tag_files(tmp_path, {"a.json": json.dumps(records)}, settings)
    misspelt, shape, deeper = log.splitlines()
    assert 'input.text: the path "bdy" has matched no record' in misspelt and 'exists is "body"' in misspelt
    assert '"abstract[].text" met a string at "abstract"' in shape
    assert 'output.copy: the path "url" has matched no record, of 4' in deeper and '"meta.url"' in deeper


@pytest.mark.parametrize("count", [0, 700])
def test_an_avro_file_holds_what_json_lines_hold(count):
    records = [{"id": str(n), "text": "The IL-2 gene. " * (2000 if n == 300 else n % 3)} for n in range(count)]
    lines = "".join(json.dumps(record) + "\n" for record in records)
    command = ["tag", "-m", MODEL, "--threads", "1", "--set", "output.copy=id", "--set", "output.sentences=true"]
    written = subprocess.run([PROGRAM, *command, "--to", "avro"], input=lines.encode(), capture_output=True, check=True)
    results = list(fastavro.reader(io.BytesIO(written.stdout), ENTITIES))
    expected = parse_lines(headtail(*command, stdin=lines).stdout)
    for entity in (entity for result in results + expected for entity in result["entities"]):
        assert 0 < entity.pop("score") <= 1  # Its last digits follow the batch.
    assert results == expected and len(results) == count


def test_an_avro_file_has_the_schemas_own_text_and_is_whole_while_the_input_rests():
    command = [PROGRAM, "tag", "-m", MODEL, "--threads", "1", "--to", "avro"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"IL-2 binds.\n")
        process.stdin.flush()
        written = b""
        while not written or written.count(written[-16:]) < 2:  # The header and each block end with one marker.
            assert select.select([process.stdout], [], [], 60)[0]
            written += process.stdout.read1()
    reader = fastavro.reader(io.BytesIO(written))
    assert json.loads(reader.metadata["avro.schema"]) == ENTITIES
    assert [found(result) for result in reader] == [[("text", "IL-2")]]
