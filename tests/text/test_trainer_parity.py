"""The trainer cleans a text as the engine does, so that a model learns from the words that it will be given."""

import random

from headtail_train.data.clean import cleaned
from support import text_probe

PARTS = [
    *"ab7 .(é北ی\t\f\x1c\x01\x85\x92\x99\x81\u00ad\u200b\u200c\u200d\u0301\ufe0f®±→€∆⁺🎉",
    " -LRB- ",
    " '' ",
    "-RSB-",
]


def test_random_text_is_cleaned_alike():
    generator = random.Random(1)
    texts = ["".join(generator.choices(PARTS, k=12)) for _ in range(2000)]
    for text, ours in zip(texts, text_probe.cleaned(texts), strict=True):
        assert cleaned(text)[0].split() == ours.split(), ascii(text)
