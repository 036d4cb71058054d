import gzip
import json

import pytest
from headtail_train.command import main
from headtail_train.data.corpus import Span
from headtail_train.data.formats import read_examples
from headtail_train.errors import InputError

TOKENS = ["Bank", "of", "England", "cut", "#"]
NESTED = [Span(0, 3, "ORG"), Span(2, 3, "LOC")]


def conllu(*misc):
    rows = [f"{n}\t{token}\t_\t_\t_\t_\t0\t_\t_\t{m}" for n, (token, m) in enumerate(zip(TOKENS, misc, strict=True), 1)]
    return "# global.Entity = eid-etype-head\n" + "\n".join(rows) + "\n"


def record(**fields):
    return json.dumps(fields)


SAME_SENTENCE = {
    "headtail": record(tokens=TOKENS, entities=[{"start": s, "end": e, "type": t} for s, e, t, _ in NESTED]),
    "spert": f"[{record(tokens=TOKENS, entities=[{'start': s, 'end': e, 'type': t} for s, e, t, _ in NESTED])}]",
    "w2ner": f"[\n{record(sentence=TOKENS, ner=[{'index': list(range(s, e)), 'type': t} for s, e, t, _ in NESTED])}\n]",
    "mentions": record(
        tokens=TOKENS, entity_mentions=[{"start": s, "end": e, "entity_type": t} for s, e, t, _ in NESTED]
    ),
    "levels": "Bank\tO\tB-ORG\t\nof\tO\tI-ORG\t\nEngland\tB-LOC\tI-ORG\t\ncut\tO\tO\t\n#\tO\tO\t\n",
    "germeval": "#\thttp://example.org\t[2010]\t\n1\tBank\tB-ORG\tO\n2\tof\tI-ORG\tO\n3\tEngland\tI-ORG\tB-LOC\n"
    "4\tcut\tO\tO\n5\t#\tO\tO\n",
    "bioes": "Bank B-ORG O\nof I-ORG O\nEngland E-ORG S-LOC\ncut O O\n# O O",
    "conllu": conllu("Entity=(e1-ORG-1", "_", "SpaceAfter=No|Entity=(e2-LOC-1)e1)", "_", "_"),
    "three-lines": "Bank of England cut #\nNN IN NN VB #\n0,3,0,1 ORG|2,3 LOC\n\n",
}


def written(tmp_path, text, name="corpus"):
    path = tmp_path / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize("name", SAME_SENTENCE)
@pytest.mark.parametrize(
    "saved",
    [str.encode, lambda t: t.replace("\n", "\r\n").encode("utf-8-sig"), lambda t: gzip.compress(t.encode())],
    ids=["plain", "windows", "gzip"],
)
def test_each_format_is_detected_and_read(tmp_path, name, saved):
    (example,) = read_examples(written(tmp_path, saved(SAME_SENTENCE[name])))
    assert (example.tokens, example.entities) == (TOKENS, NESTED)


def test_conll_2003_in_iob1_ignores_its_phrases(tmp_path):
    text = "-DOCSTART- -X- -X- O\n\nAnn NNP I-NP I-PER\nBo NNP I-NP B-PER\nRome NNP I-NP I-LOC\nran VB I-VP O\n"
    (example,) = read_examples(written(tmp_path, text))
    assert example.entities == [Span(0, 1, "PER"), Span(1, 2, "PER"), Span(2, 3, "LOC")]


def test_genia_xml_collapses_subtypes_and_cuts_at_boundaries(tmp_path):
    text = """<set><bibliomisc>MEDLINE:1</bibliomisc><sentence><cons sem="G#other_name"><cons sem="G#DNA_N/A">
        <cons sem="G#protein_molecule">IL-2</cons> gene</cons>s</cons>
        <cons sem="(AND G#DNA G#DNA)">a</cons></sentence></set>"""
    (example,) = read_examples(written(tmp_path, text))
    assert example.tokens == ["IL", "-", "2", "gene", "s", "a"]
    assert (example.entities, example.doc) == ([Span(0, 4, "DNA"), Span(0, 3, "protein")], "MEDLINE:1")


def test_pubtator_skips_relations(tmp_path):
    text = (
        "7|t|Né gout\n7|a|No aspirin.\n7\t3\t7\tgout\tDisease\tD1\n7\t11\t18\taspirin\tChemical\tD2\n7\tCID\tD2\tD1\n"
    )
    (example,) = read_examples(written(tmp_path, text))
    assert [example.text[s.start : s.end] for s in example.entities] == ["gout", "aspirin"]


@pytest.mark.parametrize("named", ["a.ann", "a.txt", "."])
def test_brat_is_found_by_either_file_or_its_folder(tmp_path, named):
    written(tmp_path, "Die Bank of\nEngland", "a.txt")
    written(tmp_path, "T1\tORG 4 11;12 19\tBank of England\nT2\tLOC 12 19\tEngland\nR1\tIn Arg1:T1 Arg2:T2\n", "a.ann")
    (example,) = read_examples(tmp_path / named)
    assert example.entities == [Span(4, 19, "ORG"), Span(12, 19, "LOC")]


def test_ace_offsets_leave_out_tags_and_include_the_end(tmp_path):
    written(tmp_path, "<DOC>\n<DOCID>x</DOCID>\n<TEXT>\nAT&amp;T of\nOhio won.\n</TEXT></DOC>", "x.sgm")
    mention = '<entity_mention><extent><charseq START="{}" END="{}">{}</charseq></extent>{}</entity_mention>'
    head = '<head><charseq START="4" END="11">AT&amp;T</charseq></head>'
    company, state = mention.format(4, 19, "AT&amp;T of\nOhio", head), mention.format(16, 19, "Ohio", "")
    entities = f'<entity TYPE="ORG">{company}</entity><entity TYPE="GPE">{state}</entity>'
    written(tmp_path, f'<?xml version="1.0"?><source_file><document>{entities}</document></source_file>', "x.apf.xml")
    (example,) = read_examples(tmp_path)
    assert [(example.text[s.start : s.end], s.type) for s in example.entities] == [
        ("AT&amp;T of Ohio", "ORG"),
        ("Ohio", "GPE"),
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{"tokens": ["a"]}\n{"tokens": ["a"\n{"tokens": ["a"]}\n', 2, "not JSON"),
        ('[{"tokens": ["a"]},\n{"tokens": ["a"]}', 2, "not JSON"),
        ('{"tokens": ["a"]}\n\n{"tokens": [1]}', 3, "list of strings"),
        ('[{"tokens": ["a"]},\n{"words": ["a"]}]', 2, "neither tokens nor a text"),
        ('{"text": "a", "entities": [{"start": 0, "end": 2, "type": "X"}]}', 1, "not within 0 to 1"),
        ('{"text": "a", "entities": [{"start": 0, "end": 1}]}', 1, "type must be a name"),
        ('{"sentence": ["a", "b", "c"], "ner": [{"index": [0, 2], "type": "X"}]}', 1, "discontinuous"),
        ("a\tO\nb\tB-X\nc\tPER\nd\tO\n", 3, "'PER' in column 2 is not a tag"),
        ("a\tO\nb\tB-X\n\nc\nd\tO\n", 4, "lacks a column"),
        (conllu("_", "Entity=(e1-ORG", "_", "_", "_"), 3, "does not end"),
        (conllu("_", "_", "Entity=e1)", "_", "_"), 4, "never began"),
        ("a b\nX Y\n0,1 P\n\na b\nX Y\n0-1 P\n", 7, "not a mention"),
        ("<set>\n<sentence>a</cons>\n</set>", 2, "mismatched tag"),
        ("7|t|Né gout\n7\t4\t7\tgout\tDisease\n", 2, "is 'out', not 'gout'"),
        ("\nJust some prose.\n", 2, "not a known format"),
        (b"a\tO\n\xe9\tO\n", 2, "not UTF-8"),
    ],
)
def test_errors_name_the_line(tmp_path, text, line, cause):
    path = written(tmp_path, text)
    with pytest.raises(InputError) as error:
        read_examples(path)
    assert str(error.value).startswith(f"{path}:{line}: ")
    assert cause in str(error.value)


def test_convert_writes_json_lines_or_nothing(tmp_path, capsys):
    good, out = written(tmp_path, SAME_SENTENCE["levels"]), tmp_path / "out.jsonl"
    assert main(["convert", str(good), str(tmp_path / "absent"), "-o", str(out)]) == 1
    assert "absent: No such file" in capsys.readouterr().err
    assert not out.exists()
    assert main(["convert", str(good), "-o", str(out)]) == 0
    assert out.read_text() == SAME_SENTENCE["headtail"] + "\n"


@pytest.mark.release
@pytest.mark.parametrize(
    ("sample", "corpus"),
    [
        ("genia.xml", "genia"),
        ("genia-multicolumn.iob2", "genia"),
        ("germeval.tsv", "germeval2014"),
        ("germeval-twocolumn.iob2", "germeval2014"),
        ("jnlpba.iob2", "jnlpba"),
        ("gum.conllu", "gum"),
    ],
)
def test_published_samples_agree_with_their_corpus(corpora, sample, corpus):
    known = {tuple(e.tokens): e.entities for path in (corpora / corpus).glob("*.gz") for e in read_examples(path)}
    examples = read_examples(corpora / "formats" / sample)
    for example in examples:
        # GENIA's splits add a stop to a sentence that has none.
        assert known.get(tuple(example.tokens), known.get((*example.tokens, "."))) == example.entities


@pytest.mark.release
def test_every_published_sample_is_read(corpora):
    for path in (corpora / "formats").iterdir():
        assert sum(len(example.entities) for example in read_examples(path)) > 20, path
