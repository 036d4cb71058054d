"""A tokenizer.json gives the pieces that Hugging Face's library gives, or is refused with the missing step's name."""

import functools
import itertools
import json
import random
import re
import shutil
import string
import struct
import subprocess
import unicodedata

import pytest
from support.program import BUILD, headtail, read_corpus
from tokenizers import AddedToken, Tokenizer, normalizers, pre_tokenizers

from engine import tiny_tokenizers as tiny

CHARACTERS = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
LONGEST_WORD = 100
TRAPS = "\0\t\n\x85\xa0\xad\u200b\u200d\u3000\ufffd\u0301\u0308\u0323\u093e\ufe0fİﬁª¨²▁Åǅ한我🧬’'ﷺ"
KINDS = {
    "bpe": tiny.bpe,
    "bpe without a prefix": lambda: tiny.bpe(prefix_space=False),
    "unigram": tiny.unigram,
    "unigram of transformers 4": lambda: tiny.unigram(split_first=False),
}


def save(tokenizer, folder, change=None):
    """A flat model with no weights, which is enough to open."""
    content = json.loads(tokenizer.to_str())
    if change:
        change(content)
    (folder / "tokenizer.json").write_text(json.dumps(content))
    sizes = {"num_hidden_layers": 0, "hidden_size": 8, "max_position_embeddings": 64}
    config = sizes | {"vocab_size": tokenizer.get_vocab_size(), "id2label": {"0": "O"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", 2) + b"{}")
    return folder


def our_words(folder, texts):
    """For each text, its words as (text, pieces)."""
    encoded = [text.encode() for text in texts]
    request = b"".join(struct.pack("=I", len(text)) + text for text in encoded)
    printed = subprocess.check_output([BUILD / "tests" / "engine_pieces", folder], input=request)
    for text, line in zip(encoded, printed.splitlines(), strict=True):
        numbers = map(int, line.split())
        yield [
            (text[start : next(numbers)].decode(), list(itertools.islice(numbers, next(numbers)))) for start in numbers
        ]


def our_pieces(folder, texts):
    return [[piece for _, pieces in words for piece in pieces] for words in our_words(folder, texts)]


def berts_words(text):
    """Each with whether white space comes before it."""
    clean = normalizers.BertNormalizer(handle_chinese_chars=False, lowercase=False).normalize_str
    pad = normalizers.BertNormalizer(lowercase=False).normalize_str
    for chunk in clean(text).split(" "):
        for index, (word, _) in enumerate(pre_tokenizers.BertPreTokenizer().pre_tokenize_str(pad(chunk))):
            for start in range(0, len(word), LONGEST_WORD):
                yield word[start : start + LONGEST_WORD], index == 0 and start == 0


def word_by_word(tokenizer, first_has_space=True):
    """Hugging Face's normalizer, pre-tokenizer and model, on one word at a time."""
    unigram = "Unigram" in type(tokenizer.model).__name__

    @functools.cache
    def pieces(word, after_space):
        text = " " * after_space + (tokenizer.normalizer.normalize_str(word) if tokenizer.normalizer else word)
        if unigram:
            text = re.sub("[ ▁]+", " ", text).rstrip(" ")
            parts = pre_tokenizers.Metaspace(prepend_scheme="never").pre_tokenize_str(text)
        else:
            parts = pre_tokenizers.ByteLevel(add_prefix_space=False).pre_tokenize_str(text)
        return [token.id for part, _ in parts for token in tokenizer.model.tokenize(part)] or [3]

    def split(text):
        return [pieces(word, space if i else first_has_space) for i, (word, space) in enumerate(berts_words(text))]

    return split


def assert_same_pieces(folder, split, texts):
    for text, words in zip(texts, our_words(folder, texts), strict=True):
        assert [pieces for _, pieces in words] == split(text), ascii(text)


def random_texts(count, seed, characters):
    chance = random.Random(seed)
    marks = [character for character in characters if unicodedata.combining(character)]
    pools = [tiny.LETTERS, tiny.LETTERS, string.printable, " ", TRAPS, marks, characters]
    return [
        "".join("".join(chance.choices(chance.choice(pools), k=chance.randint(1, 5))) for _ in range(12))
        for _ in range(count)
    ]


@pytest.fixture(scope="module")
def assigned():
    return [character for character in CHARACTERS[:0x20000] if unicodedata.category(character) not in ("Cn", "Co")]


@pytest.mark.parametrize("kind", KINDS)
def test_random_unicode(kind, assigned, tmp_path):
    tokenizer = KINDS[kind]()
    texts = [
        *random_texts(400, kind, assigned),
        "",
        " ",
        "<s> a </s>",
        "a" * 99,
        "é" * 100,
        "é" * 250,
        "ab" * 500 + " c",
    ]
    assert_same_pieces(save(tokenizer, tmp_path), word_by_word(tokenizer, "without" not in kind), texts)


@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_text_is_encoded_as_by_the_library(kind, tmp_path):
    tokenizer, chance = KINDS[kind](), random.Random(2)
    words = [*tiny.training_words(), *["ﬁe\u0301", "ª\u0301a", "a¨b", "x²", "zzЖЖa", "🧬a", ",", "(", "我"] * 50]
    texts = [" ".join(chance.choices(words, k=12)) for _ in range(200)]
    expected = [encoding.ids for encoding in tokenizer.encode_batch(texts, add_special_tokens=False)]
    assert our_pieces(save(tokenizer, tmp_path), texts) == expected


@pytest.mark.parametrize("steps", ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "NFD StripAccents Lowercase"])
def test_normalizers(steps, assigned, tmp_path):
    """Unicode's later characters are left out, because the library's tables for these forms are older than ours."""
    tokenizer = tiny.bpe(normalizer=normalizers.Sequence([getattr(normalizers, name)() for name in steps.split()]))
    old = [c for c in assigned if unicodedata.ucd_3_2_0.category(c) == unicodedata.category(c)]
    assert_same_pieces(save(tokenizer, tmp_path), word_by_word(tokenizer), random_texts(150, steps, old))


@pytest.mark.parametrize(
    "options",
    [{}, {"lowercase": True}, {"strip_accents": True}, {"handle_chinese_chars": False}, {"clean_text": False}],
    ids=str,
)
def test_berts_normalizer_is_read_from_the_file(options, assigned, tmp_path):
    """transformers 5 leaves do_lower_case out of tokenizer_config.json, or even contradicts the tokenizer."""
    tokenizer = tiny.wordpiece(**options)
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": not options.get("lowercase")}))
    (tmp_path / "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\n")
    texts = random_texts(200, str(options), assigned)
    expected = [encoding.ids for encoding in tokenizer.encode_batch(texts, add_special_tokens=False)]
    assert our_pieces(save(tokenizer, tmp_path), texts) == expected


ADDED = [
    AddedToken("covid"),
    AddedToken("COVID-19"),
    AddedToken("Ab cd"),
    AddedToken("dE", single_word=True),
    AddedToken("Exact", normalized=False),
    AddedToken("left", lstrip=True),
    AddedToken("right", rstrip=True),
]


@pytest.mark.parametrize("kind", [*KINDS, "cased", "uncased"])
def test_added_tokens(kind, tmp_path):
    tokenizer = KINDS[kind]() if kind in KINDS else tiny.wordpiece(lowercase=kind == "uncased")
    tokenizer.add_tokens(ADDED)
    words = ["covid", "COVID-19", "acovidb", "covidcovid", "Ab cd", "aAb cde", "dE", "adE", "exact", "left", "right"]
    chance = random.Random(3)
    texts = [" ".join(chance.choices([*words, "ab", "é1", ","], k=6)) for _ in range(300)] + ["Exact a", "aExact"]
    expected = [encoding.ids for encoding in tokenizer.encode_batch(texts, add_special_tokens=False)]
    assert our_pieces(save(tokenizer, tmp_path), texts) == expected
    [found] = our_words(tmp_path, ["a COVID-19, b"])
    assert [word for word, _ in found] == ["a", "COVID-19", ",", "b"]
    assert found[1][1] == [tokenizer.token_to_id("COVID-19")]


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_a_word_of_a_megabyte_is_read_in_parts(kind, tmp_path):
    [words] = our_words(save(KINDS[kind](), tmp_path), ["ab" * 500_000])
    assert [word for word, _ in words] == ["ab" * 50] * 10_000


def test_transformers_may_ask_for_a_space_before_the_first_word(tmp_path):
    tokenizer = tiny.bpe(prefix_space=False)
    (save(tokenizer, tmp_path) / "tokenizer_config.json").write_text('{"add_prefix_space": true}')
    assert our_pieces(tmp_path, ["the"]) == [tokenizer.encode(" the", add_special_tokens=False).ids]


def with_part(part, **keys):
    return lambda content: content.update({part: (content[part] or {}) | keys})


REFUSALS = [
    (tiny.bpe, with_part("model", type="WordLevel"), "WordLevel"),
    (tiny.bpe, with_part("model", dropout=0.1), "dropout"),
    (tiny.bpe, with_part("model", end_of_word_suffix="</w>"), "end_of_word_suffix"),
    (tiny.bpe, with_part("model", ignore_merges=True), "ignore_merges"),
    (tiny.bpe, with_part("model", merges=["no such"]), "merge 0"),
    (tiny.bpe, with_part("model", vocab={"a": 9999}), "vocab_size"),
    (tiny.bpe, with_part("normalizer", type="Prepend"), "Prepend"),
    (tiny.bpe, with_part("normalizer", type="Replace", pattern={"String": "``"}, content='"'), "Replace"),
    (tiny.bpe, with_part("pre_tokenizer", type="Digits"), "Digits"),
    (tiny.bpe, with_part("pre_tokenizer", use_regex=False), "use_regex"),
    (tiny.bpe, lambda content: content.update(pre_tokenizer=None), "ByteLevel"),
    (tiny.bpe, lambda content: content.update(post_processor=None), "post_processor"),
    (tiny.bpe, lambda content: content["added_tokens"].append({"id": 9999, "content": "new"}), '"new" has the id'),
    (tiny.bpe, lambda content: content["added_tokens"].append({"id": 5, "content": " a"}), "white space"),
    (tiny.unigram, with_part("model", byte_fallback=True), "byte_fallback"),
    (tiny.unigram, with_part("normalizer", precompiled_charsmap="AAAAAQ=="), "precompiled_charsmap"),
    (tiny.unigram, with_part("pre_tokenizer", type="Metaspace", replacement="_"), "Metaspace"),
    (tiny.unigram, with_part("post_processor", single=[]), "post_processor"),
    (tiny.wordpiece, with_part("normalizer", type="NFKC"), "NFKC"),
    (tiny.wordpiece, with_part("pre_tokenizer", type="Whitespace"), "Whitespace"),
    (tiny.wordpiece, with_part("model", continuing_subword_prefix="@@"), "@@"),
]


@pytest.mark.parametrize(("make", "change", "name"), REFUSALS, ids=[name for *_, name in REFUSALS])
def test_what_is_not_implemented_is_refused_by_name(make, change, name, tmp_path):
    message = headtail("models", "show", save(make(), tmp_path, change), status=None).stderr
    assert name in message.partition(f"{tmp_path}/tokenizer.json: ")[2]


def hash_of(folder):
    return json.loads(headtail("models", "show", folder, "--json").stdout)["model"].split("@")[1]


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (tiny.bpe, lambda content: content["model"]["merges"].pop()),
        (tiny.bpe, with_part("pre_tokenizer", add_prefix_space=False)),
        (tiny.unigram, lambda content: content.update(normalizer=None)),
        (tiny.wordpiece, with_part("normalizer", lowercase=True)),
        (tiny.wordpiece, lambda content: content["added_tokens"].append({"id": 5, "content": "new"})),
    ],
)
def test_the_hash_covers_the_tokenizer(make, change, tmp_path):
    tokenizer = make()
    assert hash_of(save(tokenizer, tmp_path)) == hash_of(save(tokenizer, tmp_path))
    assert hash_of(save(tokenizer, tmp_path)) != hash_of(save(tokenizer, tmp_path, change))


def test_a_tokenizer_json_that_agrees_with_vocab_txt_keeps_the_hash(tmp_path):
    tokenizer = tiny.wordpiece()
    ids = tokenizer.get_vocab()
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(ids, key=ids.get)))
    (tmp_path / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    with_both = hash_of(save(tokenizer, tmp_path))
    (tmp_path / "tokenizer.json").unlink()
    assert hash_of(tmp_path) == with_both


@pytest.fixture(params=["FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"])
def real(request, tmp_path):
    from huggingface_hub import hf_hub_download

    path = hf_hub_download(request.param, "tokenizer.json")
    tokenizer = Tokenizer.from_file(path)
    shutil.copyfile(path, save(tokenizer, tmp_path) / "tokenizer.json")
    return tmp_path, word_by_word(tokenizer, "xlm" in request.param)


@pytest.mark.release
def test_real_tokenizers_on_random_unicode(real, assigned):
    every = [" ".join(f"a{c}1" for c in assigned[start : start + 64]) for start in range(0, len(assigned), 64)]
    assert_same_pieces(*real, every + random_texts(5000, 1, assigned))


@pytest.mark.release
def test_real_tokenizers_on_all_corpora(real, corpora):
    """Each distinct stretch between spaces once, since a word's pieces depend on nothing beyond it."""
    rows = (row for path in sorted(corpora.glob("*/*.jsonl.gz")) for row in read_corpus(path))
    chunks = sorted({chunk for row in rows for chunk in row.get("tokens") or row.get("text", "").split(" ")})
    assert len(chunks) > 100_000
    assert_same_pieces(*real, [" ".join(chunks[start : start + 50]) for start in range(0, len(chunks), 50)])
