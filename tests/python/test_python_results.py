"""The binding gives what the program gives, and draws it."""

import ctypes
import dataclasses
import json
import pickle
import re
import subprocess
from html.parser import HTMLParser

import pytest
from cli import tiny
from support.fixtures import MODEL, SENTENCE_TEXT
from support.program import ROOT, headtail, tag

TEXTS = [
    SENTENCE_TEXT,
    "",
    "🧬 é\0 The IL-4 gene in monocytes\nand NF-kappa B binds the STAT3 gene in B cells",
    "T cells (TC) make IL-2. TC need Acme's IL-4.",
]
MARKED = "<p>The <i>IL-2</i> gene &amp; é</p><nav>IL-4</nav><p>is induced in T&nbsp;cells.</p>"


@pytest.fixture
def lists(tmp_path, monkeypatch):
    (tmp_path / "genes.csv").write_text("id,name,type\nNCBIGene:3558,IL-2,gene\nNCBIGene:3565,IL-4,gene\n")
    (tmp_path / "watch.csv").write_text("id,name\nACME,Acme\n")
    monkeypatch.chdir(tmp_path)


def assert_same(result, printed):
    ours = dataclasses.asdict(result)
    assert ours["entities"] == [{"ids": [], "concept": None} | entity for entity in printed["entities"]]
    for name in "model", "sentences", "concepts", "abbreviations":
        assert ours[name] == printed.get(name, [])
    assert all(result.fields[entity.field][entity.start : entity.end] == entity.text for entity in result.entities)


def program(records, settings):
    flags = [f"--set={key}={value}" for key, value in (settings | {"output.sentences": True}).items()]
    return tag(records, "-m", MODEL, *flags)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"output.concepts": True},
        {"link.dictionaries": "genes.csv"},
        {"link.watch": "watch.csv"},
        {"output.types": "protein"},
        {"output.outermost": True},
        {"output.min_score": 0.995},
        {"input.newlines": "break"},
        {"model.threshold": 0.001},
        {"model.decoder": "hit"},
        {"model.precision": "fp32"},
    ],
    ids=str,
)
def test_each_option_is_the_program_s_key(settings, ht, lists, tagger):
    options = {key.partition(".")[2]: value for key, value in settings.items()}
    results = list(ht.Tagger(MODEL, **options).tag_all(TEXTS))
    for pair in zip(results, program([{"text": text} for text in TEXTS], settings), strict=True):
        assert_same(*pair)
    assert (results != list(tagger.tag_all(TEXTS))) == bool(settings)


def test_fields_of_markup_share_their_concepts(ht, lists):
    record = {"title": "IL-2 in monocytes", "note": None, "body": MARKED}
    result = ht.Tagger(MODEL, markup="html", skip="nav", dictionaries=["genes.csv"]).tag(record)
    settings = {"input.text": "title,body", "input.markup": "html", "input.skip": "nav"}
    assert_same(result, *program([record], settings | {"link.dictionaries": "genes.csv"}))
    assert {entity.field for entity in result.entities if entity.ids == ["NCBIGene:3558"]} == {"title", "body"}
    copy = pickle.loads(pickle.dumps(result))
    assert copy == result and copy._repr_html_() == result._repr_html_()


def test_tokens(ht, tagger):
    words = ["The", "IL-2", "gene", "."]
    result = tagger.tag(ht.Tokens(words))
    assert_same(result, *program([{"tokens": words}], {}))
    assert (result.entities[0].token_start, result.entities[0].token_end) == (1, 3)
    assert tagger.tag(ht.Tokens()).entities == tagger.tag({}).entities == []


def test_the_classes_have_the_fields_of_the_schema(ht):
    schema = json.loads((ROOT / "schemas/linked-entities.avsc").read_text())
    lists = {field["name"]: field["type"] for field in schema["fields"]}
    classes = {"entities": ht.Entity, "sentences": ht.Sentence, "concepts": ht.Concept}
    for name, kind in (classes | {"abbreviations": ht.Abbreviation}).items():
        assert [each.name for each in dataclasses.fields(kind)] == [
            each["name"] for each in lists[name]["items"]["fields"]
        ]


def test_the_structs_and_constants_are_the_header_s(ht):
    library = ht._library
    structs = {name: kind for name, kind in vars(library).items() if name.startswith("ht_")}
    facts = [f"sizeof({name}) == {ctypes.sizeof(kind)}" for name, kind in structs.items()]
    for name, kind in structs.items():
        for field, _ in kind._fields_:
            place = getattr(kind, field)
            facts += [f"offsetof({name}, {field}) == {place.offset}", f"sizeof(({name}){{0}}.{field}) == {place.size}"]
    enumerations = {"DECODER": library.DECODERS, "PRECISION": library.PRECISIONS, "MARKUP": library.MARKUPS}
    for prefix, names in (enumerations | {"NEWLINES": library.NEWLINES, "ERROR": library.STATUSES}).items():
        facts += [
            f"HT_{prefix}_{name.upper().replace('-', '_')} == {n}" for n, name in enumerate(names) if name != "ok"
        ]
    facts += [f"{name} == {value}" for name, value in vars(library).items() if name.startswith("HT_")]
    source = "#include <headtail.h>\n" + "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    subprocess.run(["cc", "-fsyntax-only", f"-I{ROOT}/engine/include", "-xc", "-"], input=source, text=True, check=True)
    assert len(structs) > 10
    header = (ROOT / "engine/include/headtail.h").read_text()
    assert len(set(re.findall(r"^    (HT_ERROR_\w+),", header, re.M))) == len(library.STATUSES) - 1


def test_every_place_names_the_same_version(ht):
    version = ht.__version__
    assert version in headtail("--version").stdout
    for file, text in {
        "CMakeLists.txt": f"VERSION {version} ",
        "python/pyproject.toml": f'version = "{version}"',
        "training/pyproject.toml": f'version = "{version}"',
        "docs/install.md": f"headtail_{version}_",
        "conf/kubernetes/deployment.yaml": f"image: headtail:{version}",
    }.items():
        assert text in (ROOT / file).read_text(), file


class Drawing(HTMLParser):
    """Reads a drawing back as "[text|label]"."""

    def __init__(self, result):
        super().__init__()
        self.text, self.tags, self.attributes = "", set(), set()
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= dict(attributes).keys()
        self.text += {"mark": "[", "small": "|"}.get(tag, "")

    def handle_endtag(self, tag):
        self.text += "]" if tag == "mark" else ""

    def handle_data(self, data):
        self.text += data


def test_a_result_draws_its_nesting_and_its_ids(ht, lists, tagger):
    result = tagger.tag(SENTENCE_TEXT)
    assert Drawing(result).text == "The [[IL-2|protein] gene|DNA] is induced in [T cells|cell_type]."
    del result.entities[0]
    assert Drawing(result).text == "The [IL-2|protein] gene is induced in [T cells|cell_type]."
    drawn = Drawing(ht.Tagger(MODEL, markup="html", skip="nav", dictionaries="genes.csv").tag(MARKED)).text
    expected = "The [[IL-2|protein NCBIGene:3558] gene|DNA NCBIGene:3558] & é is induced in [T cells|cell_type]."
    assert drawn.split() == expected.split()


@pytest.mark.filterwarnings("ignore:some text looks like markup")
def test_text_names_types_and_ids_stay_text(ht, tmp_path):
    odd = "\"'><img src=x onerror=f()>&amp;"
    (tmp_path / "watch.jsonl").write_text(json.dumps({"id": odd, "name": "Acme", "type": odd}) + "\n")
    model = tiny.save(tmp_path / "model", tiny.nested())
    fields = {odd: f"Acme {odd} $1 and $2 \x1b</div><script>f()</script>", "more": "words to tag here"}
    result = ht.Tagger(model, watch=tmp_path / "watch.jsonl").tag(fields)
    drawing = Drawing(result)
    assert drawing.tags == {"div", "mark", "small"} and drawing.attributes == {"class", "dir", "style", "title"}
    assert drawing.text.count("[") == len(result.entities) > 3 and f"|{odd} {odd}]" in drawing.text
    bare = re.sub(r"\|[^]]*]|\[", "", drawing.text)
    assert bare == "".join(name + text for name, text in fields.items()).replace("\x1b", "\ufffd")
