"""Time, memory and fairness on large records. Run with -s for figures.

Most run on a model that costs nothing: BERT's time grows with the number of windows and would hide all else.
"""

import itertools
import json
import resource
import subprocess
from typing import NamedTuple

import pytest
from stream.kit import write_gene_model
from support.program import PROGRAM

pytestmark = pytest.mark.release

SENTENCE = "Activation of the IL-2 gene in these cultures was slow, and it did not depend on the dose that we used. "
LIMIT = 4 << 20
UNITS = {
    "prose": SENTENCE,
    "no stops": SENTENCE.replace(".", ","),
    "emoji": "🧬 " + SENTENCE,
    "entities": "the gene, ",
    "one word": "ACGT",
    "punctuation": "(;",
    "initials": "A. ",
    "short sentences": "A! ",
    "marks": "\u0301",
    "blank lines": "\r\n",
    "tags": "<i>a&lt;",
    "open links": "<a></b>",
    "citations": "a<sup>1</sup>,",
    "hidden": "<b hidden></i>",
    "symbols": "a±",
    "list markers": "x\n- a",
    "addresses": "a.com",
    "open quotes": "<a b='>",
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


@pytest.fixture(scope="module")
def free_model(tmp_path_factory):
    return write_gene_model(tmp_path_factory.mktemp("model") / "gene")


def record_of(unit, size):
    """A JSON record of just under `size` bytes."""
    count = (size - 20) // (len(json.dumps(unit, ensure_ascii=False).encode()) - 2)
    return json.dumps({"text": unit * count}, ensure_ascii=False).encode()


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cost(folder, model, lines):
    """Of `headtail tag`. A child's peak memory starts at its parent's, so GNU time stands between the two."""
    with (folder / "in.jsonl").open("wb") as file:
        file.writelines(line + b"\n" for line in lines)
    command = [PROGRAM, "tag", "-m", model, "--threads", "1", "--set", "input.markup=html", folder / "in.jsonl"]
    command += ["--set", "model.cache=0"]
    start = children_seconds()
    done = subprocess.run(["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stderr
    return Cost(children_seconds() - start, int(done.stderr.split()[-1]) * 1024 / 1e6)


def assert_in_proportion(folder, model, unit, repeats):
    sizes = (LIMIT // 10, LIMIT)
    short, long = (min(cost(folder, model, [record_of(unit, size)]) for _ in range(repeats)) for size in sizes)
    print(f"{unit[:12]!r}: {long.seconds:.2f} s, {long.seconds / short.seconds:.1f} times; {long.megabytes:.0f} MB")
    assert long.seconds <= 12 * short.seconds
    assert long.megabytes < 500


@pytest.mark.parametrize("kind", UNITS)
def test_the_largest_record_of_each_kind(tmp_path, free_model, kind):
    assert_in_proportion(tmp_path, free_model, UNITS[kind], repeats=2)


def test_the_largest_record_with_the_bundled_model(tmp_path):
    assert_in_proportion(tmp_path, "genia-small", SENTENCE, repeats=1)


def test_memory_is_flat_over_millions_of_different_words(tmp_path, free_model):
    def lines(count):
        words = (f"w{number:x}" for number in itertools.count())
        return (json.dumps({"text": " ".join(itertools.islice(words, 50))}).encode() for _ in range(count // 50))

    few, many = (cost(tmp_path, free_model, lines(count)) for count in (500_000, 5_000_000))
    print(f"{few.megabytes:.0f} MB, then {many.megabytes:.0f} MB")
    assert many.megabytes < few.megabytes + 4


def test_the_largest_record_holds_up_no_other_partition(kafka, workers):
    source = kafka.topic("in", 2, {"max.message.bytes": 2 * LIMIT})
    sink = kafka.topic("out", 2, {"max.message.bytes": 8 * LIMIT})
    kafka.create(sink + ".dlq")
    worker = workers.start(source, sink, {"model.cache": 0}).wait_ready()
    kafka.produce(source, [{"value": record_of(SENTENCE, LIMIT), "partition": 0}])
    worker.wait_for(lambda: worker.metrics()["headtail_sentences_total"] > 100, "work on the large record")
    kafka.produce(source, [{"value": record_of(SENTENCE, 200), "partition": 1}] * 20)
    assert [message.partition() for message in kafka.read(sink, at_least=20)] == [1] * 20
    done, whole = worker.metrics()["headtail_sentences_total"], LIMIT // len(SENTENCE)
    print(f"the small records were served when {done / whole:.0%} of the large one was done")
    assert done < whole / 2
