"""The spelling `capitals`, in the engine and in the trainer."""

import random
import string

import pytest
from headtail_train.data.corpus import Example
from headtail_train.data.tokenizers import WordPieceTokenizer
from support import text_probe

WORDS = ["US", "NATO", "Us", "Who", "WHO", "Japan", "Back", "Müller"]
LETTERS = [*string.ascii_letters, *"üÜéÉ'-.1"]
VOCABULARY = ["[UNK]", "[CLS]", "[SEP]", *WORDS, *LETTERS, *("##" + letter for letter in LETTERS)]


def read(texts, folder):
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY) + "\n", encoding="utf-8")
    found = text_probe.words(texts, folder / "vocab.txt", "punctuation", "capitals")
    return [[piece for word in words for piece in word.pieces] for words in found]


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ("US AND NATO BACK JAPAN’S PLAN", "US And NATO Back Japan ' s Plan"),
        ("WHO IS MÜLLER", "Who Is Müller"),
        ("McCAIN BACKS O'NEILL", "Mccain Backs O ' Neill"),
        ("LONDON - The WHO said so", "LONDON - The WHO said so"),
    ],
)
def test_only_a_sentence_in_capitals_is_recased(sent, expected, tmp_path):
    [pieces] = read([sent], tmp_path)
    assert " ".join(VOCABULARY[piece] for piece in pieces).replace(" ##", "") == expected


def test_the_trainer_reads_capitals_as_the_engine_does(tmp_path):
    rng = random.Random(0)
    parts = [*(word.upper() for word in WORDS), *"SİÉΣ'’-1a", " ", " ", " ", "A" * 99]
    texts = ["A " + "".join(rng.choices(parts, k=rng.randrange(12))) for _ in range(500)]
    tokenizer = WordPieceTokenizer(VOCABULARY, {"do_lower_case": False}, ["punctuation", "capitals"])
    assert read(texts, tmp_path) == [tokenizer.sentences(Example([text]), 2000)[0].pieces[1:-1] for text in texts]
