"""Small tokenizers of each kind, made with Hugging Face's library from seeded text."""

import random
import struct
from collections import Counter

from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
LETTERS = "abcdeABéÉЖж12"
# A key that starts another, keys of several characters, and replacements that are empty or hold a space.
REPLACEMENTS = {"ﬁ": "fi", "e\u0301": "é", "ª": "a", "ª\u0301": "á", "¨": " \u0308", "²": "2", "▁": " ", "\ufe0f": ""}


def training_words():
    chance = random.Random(5)
    return ["".join(chance.choices(LETTERS, k=chance.randint(1, 6))) for _ in range(2000)] + ["cells", "the", "US"] * 30


def charsmap(replacements):
    """SentencePiece's double array, with a block of 256 units for each node."""
    units, texts = [0] * 256, b""

    def add(place, keys):
        nonlocal texts
        block = len(units)
        units.extend([0] * 256)
        units[place] |= (place ^ block) << 10
        if b"" in keys:
            units[place] |= 1 << 8
            units[block] = 1 << 31 | len(texts)
            texts += keys[b""].encode() + b"\0"
        for byte in sorted({key[0] for key in keys if key}):
            units[block ^ byte] = byte
            add(block ^ byte, {key[1:]: value for key, value in keys.items() if key[:1] == bytes([byte])})

    add(0, {key.encode(): value for key, value in replacements.items()})
    return struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + texts


def bpe(prefix_space=True, normalizer=None):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=prefix_space, use_regex=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    # Trained without the pattern, so that merges cross the borders that it draws, and a wrong border shows.
    trainer = trainers.BpeTrainer(
        vocab_size=700, special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(training_words(), trainer)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=prefix_space)
    tokenizer.normalizer = normalizer
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return tokenizer


def unigram(split_first=True):
    """As transformers 5 writes XLM-R's or, without `split_first`, as transformers 4 did."""
    marked = ["▁" + word for word in training_words()]
    counts = Counter(
        word[start : start + size] for word in marked for size in (1, 2, 3, 6) for start in range(len(word))
    )
    chance = random.Random(6)
    # Whole scores make many ties.
    pieces = [(piece, -float(chance.randint(2, 9))) for piece, _ in counts.most_common(600) if piece != "Ж"]
    pieces += [(piece, -9.0) for piece in "fiá\u0308,.-"]
    tokenizer = Tokenizer(models.Unigram([(name, 0.0) for name in SPECIAL] + pieces, unk_id=3))
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.normalizer = normalizers.Precompiled(charsmap(REPLACEMENTS))
    if split_first:
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
        )
    else:
        tidy = [normalizers.Strip(left=False), normalizers.Replace(Regex(" {2,}"), "▁")]
        tokenizer.normalizer = normalizers.Sequence([tokenizer.normalizer, *tidy])
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    return tokenizer


def wordpiece(**options):
    names = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    pieces = sorted({*LETTERS, *",.-()ovi9", *training_words()[:200]})
    ids = {piece: index for index, piece in enumerate(names + pieces + ["##" + piece for piece in pieces])}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.add_special_tokens(names)
    tokenizer.normalizer = normalizers.BertNormalizer(**{"lowercase": False} | options)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return tokenizer
