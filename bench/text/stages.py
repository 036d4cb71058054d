"""CPU time of the tokenizer, the sentence cutter and the markup reader, each next to a peer in the same run.

    python bench/text/stages.py VOCAB_TXT TEXTS_JSONL_GZ

Needs a build with -DHEADTAIL_TESTS=ON. Each line of the second file has a `text`.
"""

import gzip
import html
import html.parser
import json
import os
import resource
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from tokenizers import BertWordPieceTokenizer

PROBE = Path(os.environ.get("HT_TEST_BUILD", Path(__file__).resolve().parents[2] / "build")) / "tests" / "text_probe"
REPEATS = 40


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ours(texts: list[str], *arguments: str) -> tuple[float, int]:
    """Seconds for one pass, start and input included, and how many things it found."""
    request = b"".join(struct.pack("=I", len(text)) + text for text in map(str.encode, texts)) * REPEATS
    start = children_seconds()
    count = subprocess.run([str(PROBE), *arguments, "quiet"], input=request, stdout=subprocess.PIPE, check=True).stdout
    return (children_seconds() - start) / REPEATS, int(count) // REPEATS


def theirs(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main(vocabulary: str, corpus: str) -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    with gzip.open(corpus, "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    pages = ["<p>" + html.escape(text).replace(" of ", ' <span class="a">of</span> ') + "</p>" for text in texts]
    tokenizer = BertWordPieceTokenizer(vocabulary, lowercase=True)
    cutting, sentences = ours(texts, "sentences")
    rows = [
        ("sentence cutter", cutting, None),
        (
            "tokenizer",
            ours(texts, "words", vocabulary, "lower", "strip", "cjk", "greek", "punctuation")[0],
            ("Hugging Face tokenizers", theirs(lambda: tokenizer.encode_batch(texts))),
        ),
        (
            "markup reader",
            ours(pages, "plain")[0],
            ("Python's html.parser", theirs(lambda: html.parser.HTMLParser().feed("".join(pages)))),
        ),
    ]
    print(f"{sentences} sentences, {sum(len(text.encode()) for text in texts)} bytes")
    for name, seconds, peer in rows:
        comparison = f", {peer[1] / seconds:.0f} times as fast as {peer[0]}" if peer else ""
        print(f"{name}: {seconds / sentences * 1e6:.2f} µs a sentence{comparison}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
