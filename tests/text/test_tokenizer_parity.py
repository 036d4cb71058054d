"""The tokenizer against Hugging Face's: the same pieces, the same words, and offsets that cover the same text."""

import itertools
import random
import string
import unicodedata

import pytest
from support import text_probe
from support.program import read_corpus
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
UNCASED, CASED = ("lower", "strip", "cjk"), ("cjk",)
EVERY_SETTING = [names for size in range(4) for names in itertools.combinations(UNCASED, size)]
TRAPS = "\0\t\n\x0b\x0c\r\x1c\x7f\x85\xa0\xad\u200b\u200d\u2028\u3000\ufeff\ufffd"
TRAPS += "\u0301\u0323\u0345\u093e\ufe0fİıẞΣςǅﬁÅ≠΅한我豈🧬"


class Pair:
    """Both tokenizers over one vocabulary."""

    def __init__(self, vocabulary, options):
        self.vocabulary, self.options = vocabulary, options
        self.theirs = Tokenizer(models.WordPiece.from_file(str(vocabulary), unk_token="[UNK]"))
        self.theirs.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        self.theirs.normalizer = normalizers.BertNormalizer(
            lowercase="lower" in options, strip_accents="strip" in options, handle_chinese_chars="cjk" in options
        )

    def assert_agree(self, texts):
        ours = text_probe.words(texts, self.vocabulary, *self.options)
        for text, words, encoding in zip(texts, ours, self.theirs.encode_batch(texts), strict=True):
            assert [piece for word in words for piece in word.pieces] == encoding.ids, ascii(text)
            assert [index for index, word in enumerate(words) for _ in word.pieces] == encoding.word_ids, ascii(text)
            offsets, first = encoding.offsets, 0
            for word in words:
                start, end = offsets[first][0], offsets[first + len(word.pieces) - 1][1]
                first += len(word.pieces)
                if (word.start, word.end) != (start, end):
                    assert_only_marks_moved(text, word, start, end)


def assert_only_marks_moved(text, word, start, end):
    """Ours keeps a combining mark with the character before it, and theirs lose their places when NFD sorts them."""
    moved = text[slice(*sorted((start, word.start)))] + text[slice(*sorted((end, word.end)))]
    assert all(unicodedata.category(c)[0] in "MC" or c == "\ufffd" for c in moved), ascii(text)


def write_vocabulary(folder, pieces):
    path = folder / "vocab.txt"
    path.write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *pieces]) + "\n", encoding="utf-8")
    return path


def is_assigned(character):
    return unicodedata.category(character) not in ("Cn", "Co")


def is_rare_mark(character):
    """Stripping accents may leave these, and NFD would sort two in a row. We do not: no real vocabulary spells them."""
    return unicodedata.combining(character) and unicodedata.ucd_3_2_0.category(character) != "Mn"


@pytest.fixture(scope="module")
def alphabet():
    """Every character but the bulk of those that are alike: unassigned, private, Han and Hangul, of which one in 61."""

    def kind(character):
        name = unicodedata.name(character, "")
        return name[:11] if name.startswith(("CJK UNIFIED", "HANGUL SYLL")) or not name else character

    runs = (list(run) for _, run in itertools.groupby(CHARACTERS, kind))
    return sorted({character for run in runs for character in run[:40] + run[::61] + run[-40:]})


@pytest.fixture(scope="module")
def vocabulary(tmp_path_factory, alphabet):
    """Each character is a piece, so that [UNK] hides no difference; longer pieces exercise the longest match."""
    generator = random.Random(1)
    longer = {"".join(generator.choices("abcdeABéЖж", k=generator.randint(2, 6))) for _ in range(3000)}
    pieces = [c for c in alphabet if not c.isspace() and c not in "qQ" and not is_rare_mark(c)] + sorted(longer)
    return write_vocabulary(tmp_path_factory.mktemp("vocabulary"), pieces + ["##" + piece for piece in pieces])


def in_context(characters):
    """Between two letters, a character shows whether it is dropped, joins them or parts them."""
    return [" ".join(f"a{c}b" for c in characters[start : start + 64]) for start in range(0, len(characters), 64)]


def random_texts(alphabet, count, seed):
    generator = random.Random(seed)
    assigned = list(filter(is_assigned, alphabet))
    marks = [character for character in assigned if unicodedata.combining(character)]
    pools = ["abcdeABéÉЖж", "abcde", string.printable, " ", TRAPS, marks, assigned]
    for _ in range(count):
        parts = (generator.choices(generator.choice(pools), k=generator.randint(1, 5)) for _ in range(12))
        yield "".join(itertools.chain.from_iterable(parts))


@pytest.mark.parametrize("options", [UNCASED, CASED], ids=["uncased", "cased"])
def test_each_kind_of_character(vocabulary, alphabet, options):
    Pair(vocabulary, options).assert_agree(in_context(alphabet))


@pytest.mark.parametrize("options", EVERY_SETTING, ids="+".join)
def test_random_unicode(vocabulary, alphabet, options):
    Pair(vocabulary, options).assert_agree(list(random_texts(alphabet, 1500, seed=str(options))))


@pytest.mark.parametrize("options", [UNCASED, CASED, ("lower",)], ids="+".join)
def test_longest_word_and_special_names(vocabulary, options):
    units = ["a", "é", "e\u0301", "İ", "한", "𐐀", "a\u00ad", "\u0301"]
    texts = ["a" + unit * count + " b" for unit in units for count in (32, 33, 34, 49, 50, 98, 99, 100, 101, 500)]
    Pair(vocabulary, options).assert_agree([*texts, "", " ", "[CLS] a [SEP] [UNK] ##a", "aqa"])


@pytest.mark.parametrize("options", [UNCASED, pytest.param(CASED, marks=pytest.mark.release)], ids=["uncased", "cased"])
def test_every_code_point(vocabulary, options):
    texts = in_context(CHARACTERS)
    theirs = Pair(vocabulary, options).theirs.encode_batch_fast(texts)
    for text, words, encoding in zip(texts, text_probe.words(texts, vocabulary, *options), theirs, strict=True):
        assert [piece for word in words for piece in word.pieces] == encoding.ids, ascii(text)


@pytest.mark.release
@pytest.mark.parametrize("name", ["bert-base-uncased", "bert-base-cased", "bert-base-multilingual-cased"])
def test_all_corpora(corpora, name):
    from huggingface_hub import hf_hub_download

    pair = Pair(hf_hub_download(f"google-bert/{name}", "vocab.txt"), UNCASED if "uncased" in name else CASED)
    files = sorted(corpora.glob("*/*.jsonl.gz"))
    assert files
    for path in files:
        pair.assert_agree([row.get("text") or " ".join(row["tokens"]) for row in read_corpus(path)])
