"""The sentence cutter against gold boundaries. The rules were developed on the even documents only."""

import pytest
from support import text_probe
from support.program import read_corpus


def f1_of_ends(documents):
    found = text_probe.sentences([document["text"] for document in documents])
    ours = {(number, end) for number, sentences in enumerate(found) for _, end in sentences}
    gold = {(number, end) for number, document in enumerate(documents) for _, end in document["sentences"]}
    return 200 * len(ours & gold) / (len(ours) + len(gold))


@pytest.mark.release
@pytest.mark.parametrize(("name", "least"), [("pubmed-genia", 97), ("wikinews", 93)])
def test_f1_of_sentence_ends(corpora, name, least):
    documents = read_corpus(corpora / "raw" / f"{name}.jsonl.gz")
    held_out, whole = f1_of_ends(documents[1::2]), f1_of_ends(documents)
    print(f"{name}: {held_out:.1f} on the odd documents, {whole:.1f} on all")
    assert min(held_out, whole) >= least
