"""`headtail dictionary` on each format. The entries are written here, in the publishers' layouts."""

import gzip
import struct

import pytest
from support.program import headtail, parse_lines


def term(name):
    return f'<Term IsPermutedTermYN="N"><TermUI>T1</TermUI><String>{name}</String></Term>'


def descriptor(number, name, tree, *terms):
    other = "<DescriptorUI>D9</DescriptorUI><DescriptorName><String>Other</String></DescriptorName>"
    return (
        f'<DescriptorRecord DescriptorClass = "1">\n<DescriptorUI>{number}</DescriptorUI>\n'
        f"<DescriptorName>\n <String>{name}</String>\n</DescriptorName>\n"
        f"<SeeRelatedList><SeeRelatedDescriptor><DescriptorReferredTo>{other}</DescriptorReferredTo>"
        f"</SeeRelatedDescriptor></SeeRelatedList>\n<TreeNumberList><TreeNumber>{tree}</TreeNumber></TreeNumberList>\n"
        f"<ConceptList><Concept><TermList>{''.join(map(term, terms))}</TermList></Concept></ConceptList>\n"
        "</DescriptorRecord>\n"
    )


def rows(*cells):
    return "".join("\t".join(row) + "\n" for row in cells)


MESH = (
    '<?xml version="1.0"?>\n<!DOCTYPE DescriptorRecordSet SYSTEM "absent.dtd">\n<DescriptorRecordSet>\n'
    + descriptor("D1", "Mood Illness", "F03.1", "Gloom &amp; Doom")
    + descriptor("D2", "Examplol", "D02.1")
    + descriptor("D3", "Cats", "B01.1")
    + "</DescriptorRecordSet>\n"
)
SUPPLEMENT = (
    '<SupplementalRecordSet>\n<SupplementalRecord SCRClass = "3"><SupplementalRecordUI>C1</SupplementalRecordUI>\n'
    "<SupplementalRecordName><String>Rare syndrome</String></SupplementalRecordName></SupplementalRecord>\n"
    "</SupplementalRecordSet>\n"
)
GENE = ["9606", "7", "ABC1", "-", "XY2|XY3", "-", "1", "-", "a b c one", "protein-coding", *"---", "first abc", *"--"]
GENE_INFO = rows(["#tax_id", *"abcdefghijklmno"], GENE)
HGNC = rows(
    ["HGNC ID", "Approved symbol", "Status", "Previous symbols", "Alias names", "NCBI Gene ID(supplied by NCBI)"],
    ["HGNC:1", "ABC1", "Approved", "OLD1, OLD2", '"one, and all", "second name"', "7"],
    ["HGNC:2", "NEW2", "Approved", "", "", ""],
    ["HGNC:3", "GONE3", "Symbol Withdrawn", "", "", ""],
)
HGNC_COMPLETE = rows(["hgnc_id", "symbol", "alias_symbol", "entrez_id"], ["HGNC:1", "ABC1", '"P1|P2"', "7"])
TAXA = rows(
    ["5", "|", "toy mouse", "|", "", "|", "common name", "|"],
    ["5", "|", "Mus exemplaris", "|", "", "|", "scientific name", "|"],
    ["5", "|", "ATCC 1", "|", "", "|", "type material", "|"],
)
OBO = (
    'format-version: 1.2\n\n[Term]\nid: X:1 ! note\nname: first\\, term\nsynonym: "the \\"one\\"" EXACT []\n'
    'synonym: "wider" BROAD []\n\n[Term]\nid: X:2\nname: old\nis_obsolete: true\n\n[Typedef]\nid: part_of\nname: part\n'
)
TOWNS = rows(
    ["8", "Köln", "Koeln", "CGN,Cologne", "0", "0", "P", "PPL", "DE", "", "07", "", "", "", "900000", *[""] * 4]
)
COUNTRIES = "# notes\n#ISO\tISO3\n" + rows(["DE", "", "", "", "Germany", "", "", "8", *[""] * 8, "9", "", ""])
CSV = 'id,name,type,synonyms\na:1,"Acme, Ltd",ORG,Zürich Works|ACM\n'


@pytest.fixture
def source(tmp_path):
    def write(content, name="source"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def chosen(model, path, name):
    done = headtail("dictionary", "lookup", *model, "-d", path, "--json", name, status=None)
    found = [(match["id"], match["name"], match["type"]) for match in parse_lines(done.stdout) if match["chosen"]]
    assert found or "links to nothing" in done.stderr, done.stderr
    assert done.returncode == (0 if found else 1)
    return found


@pytest.mark.parametrize(
    ("content", "entry", "names", "absent"),
    [
        (MESH, ("MESH:D1", "Mood Illness", "disease"), ["gloom and doom"], ["Other", "Cats"]),
        (MESH, ("MESH:D2", "Examplol", "chemical"), [], []),
        (SUPPLEMENT, ("MESH:C1", "Rare syndrome", "disease"), [], []),
        (GENE_INFO, ("NCBIGene:7", "ABC1", "gene"), ["XY3", "a b c one", "first abc"], ["protein-coding"]),
        (HGNC, ("NCBIGene:7", "ABC1", "gene"), ["OLD2", "one, and all", "second name"], ["GONE3"]),
        (HGNC, ("HGNC:2", "NEW2", "gene"), [], []),
        (HGNC_COMPLETE, ("NCBIGene:7", "ABC1", "gene"), ["P2"], []),
        (TAXA, ("NCBITaxon:5", "Mus exemplaris", "species"), ["toy mouse", "M. exemplaris"], ["ATCC 1"]),
        (OBO, ("X:1", "first, term", ""), ['the "one"'], ["wider", "old", "part"]),
        (TOWNS, ("GeoNames:8", "Köln", "LOC"), ["Koeln", "Cologne"], ["Cgn"]),
        ("DE.07\tRhineland\tRhineland\t6\n", ("GeoNames:6", "Rhineland", "LOC"), [], []),
        (COUNTRIES, ("GeoNames:9", "Germany", "LOC"), ["Germans"], []),
        (CSV, ("a:1", "Acme, Ltd", "ORG"), ["Zurich works", "Acme"], []),
        ('{"id": 12, "name": "Acme", "type": null, "synonyms": ["ACM"]}\n', ("12", "Acme", ""), ["ACM"], []),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
def test_a_source_gives_its_entries_directly_and_through_an_index(model, source, content, entry, names, absent):
    packed = source(gzip.compress(content.encode()), "packed")
    index = packed.with_name("index")
    headtail("dictionary", "build", packed, "-o", index)
    assert chosen(model, source(content), entry[1]) == [entry]
    for name in names:
        assert chosen(model, index, name) == [entry]
    for name in absent:
        assert chosen(model, index, name) == []


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        "sep=;\n\n Name ;ID;Notes;Synonyms;Type;;\n;;;;;;\nAcme, Ltd\u00a0; a:1 ;x;ACM | Zürich Works;ORG;;",
        "id\tname\ttype\na:1\tAcme, Ltd\tORG\nid\ttype\tname\na:1\tORG\tZürich Works\n",
    ],
    ids=["excel", "old mac", "semicolons and padding", "two files joined, with a row for each name"],
)
def test_a_table_may_be_saved_in_any_usual_way(model, source, content):
    assert chosen(model, source(content), "Zürich Works") == [("a:1", "Acme, Ltd", "ORG")]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "line 1: the file is empty"),
        ("Acme\nZorblax\n", "line 1: this is no publisher's format"),
        (CSV + "a:2,Smith, Jones,ORG,SJ\n", "line 3: the row has more cells"),
        (CSV + ",Nameless\n", "line 3: the row has no id"),
        (CSV + 'a:2,"Open\na:3,Next\n', "line 3: a quote is never closed"),
        (CSV.encode("cp1252"), "line 2: this is not UTF-8"),
        (CSV.encode("utf-16"), "line 1: this is not UTF-8 text"),
        (gzip.compress(CSV.encode(), mtime=0)[:-9], "the gzipped data is cut short"),
        ('{"id": "1", "name": "a"}\n{"id": "2"}\n', 'line 2: the entry needs a string as "name"'),
        (MESH[:-30], "the XML is damaged or cut short"),
        ("<rss/>", "line 1: of XML, only MeSH"),
        (GENE_INFO + "9606\t8\tCUT", "line 3: the row has 3 columns"),
        (HGNC_COMPLETE.replace("\t7", "\t7.0"), "line 2: the NCBI Gene ID is not a whole"),
        (TOWNS + "9\tCut", "line 2: a place of GeoNames"),
        (TAXA + "6\t|\tCut", "line 4: this is no row"),
        (OBO + "[Term]\nname: lost\n", "line 17: the term has no id"),
    ],
    ids=lambda value: "" if len(value) > 45 or isinstance(value, bytes) else value,
)
def test_a_damaged_source_is_named_with_its_line_and_the_old_index_stays(source, content, complaint):
    path, index = source(content), source("old", "index")
    message = headtail("dictionary", "build", path, "-o", index, status=1).stderr
    assert f"{path}, line " in message and complaint in message
    assert index.read_text() == "old" and len(list(path.parent.iterdir())) == 2


def test_a_damaged_index_is_refused(model, source):
    index = source("", "index")
    headtail("dictionary", "build", source(CSV), "-o", index)
    sound = index.read_bytes()
    for content, complaint in [
        (sound[:-8], "cut short"),
        (sound[:20], "cut short"),
        (sound.replace(b"Acme", b"Acne"), "checksum"),
        (sound[:16] + struct.pack("<I", 99) + sound[20:], "format version 99"),
    ]:
        index.write_bytes(content)
        message = headtail("tag", *model, "--set", f"link.dictionaries={index}", status=None)
        assert message.returncode != 0 and str(index) in message.stderr and complaint in message.stderr


def test_a_flag_types_the_entries_that_have_no_type(model, source):
    index = source("", "index")
    headtail("dictionary", "build", source(OBO, "a"), source(CSV, "b"), "--type", "disease", "-o", index)
    assert chosen(model, index, "first term") == [("X:1", "first, term", "disease")]
    assert chosen(model, index, "ACM") == [("a:1", "Acme, Ltd", "ORG")]


def test_an_obo_line_full_of_braces_is_read_in_one_pass(model, source):
    braces = "{" * (15 << 20)
    path = source(f'[Term]\nid: X:1 {{source="a"}}\nname: first {{b}}\n\n[Term]\nid: X:2\nname: second{braces}}}\n')
    assert chosen(model, path, "first b") == [("X:1", "first {b}", "")]


def test_build_does_not_overwrite_a_source(source):
    path = source(CSV)
    assert "one of the sources" in headtail("dictionary", "build", path, "-o", path, status=2).stderr
    assert path.read_text() == CSV


def test_lookup_says_why_and_keeps_text_out_of_the_terminal(model, source):
    path = source("id,name,type\nd:1\x1b[2J,Hypertension,disease\n")
    shown = headtail("dictionary", "lookup", *model, "-d", path, "hypertensive").stdout
    assert shown.startswith("* d:1") and 'near spelling: "Hypertension"' in shown and "\x1b" not in shown
