import gzip
import json
import random
from collections import Counter

from recipes.biomed import prepare, viruses, vocabularies
from recipes.common.labelled import Labelled, Span, parse

NAMES = {("adenosine", "deaminase"): "gene", ("adenosine",): "chemical", ("BRAF",): "gene", ("A", "1"): "cell_line"}


def test_an_abstract_of_any_dev_or_test_file_is_not_trained_on(tmp_path):
    def write(path, *rows):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode()))

    entities = [{"start": 0, "end": 7, "type": "gene_family"}, {"start": 13, "end": 16, "type": "domain"}]
    row = {"text": "Kinases have SH2 domains.", "entities": entities}
    write("bc5cdr/test.jsonl.gz", row | {"id": "1"})
    write("nlm-gene/train.jsonl.gz", row | {"id": "1"}, row | {"id": "2", "also_in": ["biored/dev"]}, row | {"id": "3"})
    abstracts = prepare.read_abstracts(tmp_path, "nlm-gene", prepare.held_out_ids(tmp_path))
    assert {key: sentences[0].spans for key, sentences in abstracts.items()} == {"3": (Span(0, 1, "gene"),)}


def test_the_longest_known_name_within_an_entity_is_marked():
    sentence = Labelled(
        ("adenosine", "deaminase", "deficiency", "and", "BRAF"), (Span(0, 3, "disease"), Span(4, 5, "disease"))
    )
    assert set(prepare.with_inner_names(sentence, NAMES).spans) == {*sentence.spans, Span(0, 2, "gene")}


def test_swapped_names_keep_their_types_and_the_other_names_their_words():
    counts = vocabularies.count_abstracts(NAMES, ["Loss of adenosine deaminase in A 1 mice."])
    assert counts == Counter({("adenosine", "deaminase"): 1, ("adenosine",): 1})
    swapper = prepare.NameSwapper(NAMES, counts, random.Random(0))
    sentence = Labelled(("In", "p53", "the", "R175H", "."), (Span(1, 2, "gene"), Span(3, 4, "variant")))
    copies = [swapper.swap(sentence) for _ in range(20)]
    assert {(copy.tokens[span.start : span.end], span.type) for copy in copies for span in copy.spans} == {
        (("p53",), "gene"),
        (("adenosine", "deaminase"), "gene"),
        (("R175H",), "variant"),
    }


def test_a_virus_is_a_species_and_an_outbreak_is_no_part_of_a_disease():
    labels = parse("[XYZ - 2]gene , [XYZ - 2 infection]disease , [XYZ - 2 epidemic]disease , [flu pandemic]disease")
    assert str(viruses.corrected(labels, {("XYZ",), ("XYZ", "-", "2")})) == (
        "[XYZ - 2]species , [[XYZ - 2]species infection]disease , [XYZ - 2]species epidemic , [flu]disease pandemic"
    )
