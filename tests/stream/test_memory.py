"""One budget bounds the memory for records, whatever their number, their shape and the number of partitions."""

import json
import re
import time

import pytest
from stream.checker import Verdict, judge
from stream.kit import committed, delivered, headers, ids, numbered, peak_memory

pytestmark = pytest.mark.usefixtures("either_librdkafka")

MB = 1_000_000
LARGE = {"max.message.bytes": 8 << 20}
EMPTY_STRINGS = json.dumps({"text": [""] * ((4 << 20) // 3 - 10)}, separators=(",", ":"))


@pytest.mark.parametrize(
    ("partitions", "budget"), [(24, 32), pytest.param(500, 0, marks=pytest.mark.release)], ids=["small", "default"]
)
def test_memory_does_not_follow_the_partitions(kafka, fleet, partitions, budget):
    source, sink = kafka.topic("in", partitions), kafka.topics()[1]
    value = json.dumps({"text": "gene", "unused": "x" * 20_000})
    records = ({"value": value, "partition": number // 50} for number in range(50 * partitions))
    kafka.produce(source, records, {"linger.ms": 100})
    fleet.mood("hang")
    worker = fleet.start(source, sink, {"kafka.max_memory": budget << 20})
    worker.wait_for(lambda: worker.metrics().get("headtail_records_in_flight"), "the first records")
    time.sleep(1)  # To fetch all that it will.
    worker.wait_for(lambda: worker.metrics()["headtail_paused_partitions"], "partitions that wait for their turn")
    fleet.mood("well")
    worker.wait_for(lambda: delivered(worker) == 50 * partitions, "all results")
    print("peak", peak_memory(worker))
    assert peak_memory(worker) < (36 if budget else 200) * MB
    worker.stop()
    assert judge(kafka, source, sink) == Verdict()


@pytest.mark.release
def test_partitions_with_a_long_backlog_take_turns(kafka, fleet):
    source, sink = kafka.topics(partitions=3)
    kafka.produce(source, numbered(15_000, partitions=3), {"linger.ms": 100})
    fleet.mood("slow 300")
    worker = fleet.start(source, sink, {"kafka.max_memory": "16MiB"})
    worker.wait_for(lambda: len(kafka.committed(f"headtail.{sink}", source)) == 3, "a turn for each")
    assert delivered(worker) < 5000 and worker.metrics()["headtail_paused_partitions"]
    fleet.mood("well")
    worker.wait_for(lambda: delivered(worker) == 15_000, "all results")
    worker.stop()
    assert judge(kafka, source, sink) == Verdict()


@pytest.mark.parametrize("partitions", [4, pytest.param(24, marks=pytest.mark.release)])
def test_costly_records_are_served_within_the_budget(kafka, fleet, partitions):
    source, sink = kafka.topic("in", partitions, LARGE), kafka.topics()[1]
    kafka.produce(source, [{"value": EMPTY_STRINGS, "partition": number} for number in range(partitions)])
    worker = fleet.start(source, sink, {"input.text": "text[]", "kafka.max_memory": "215MiB"})
    worker.wait_for(lambda: committed(kafka, source, sink) == partitions, "all commits")
    print("peak", peak_memory(worker))
    assert delivered(worker) == partitions and peak_memory(worker) < 300 * MB


@pytest.mark.release
def test_large_records_that_follow_small_ones_are_not_all_fetched_ahead(kafka, fleet):
    source, sink = kafka.topic("in", 40, LARGE), kafka.topics()[1]
    kafka.produce(source, numbered(40, partitions=40))
    worker = fleet.start(source, sink, {"kafka.max_memory": "64MiB"})
    worker.wait_for(lambda: committed(kafka, source, sink) == 40, "the small records")
    fleet.mood("hang")
    value = json.dumps({"text": "gene", "unused": "x" * 4 * MB})
    kafka.produce(source, [{"value": value, "partition": number} for number in range(40)])
    time.sleep(3)  # To fetch all that it will.
    fleet.mood("well")
    worker.wait_for(lambda: delivered(worker) == 80, "the large records")
    print("peak", peak_memory(worker))
    assert peak_memory(worker) < 120 * MB


def test_a_limit_on_the_process_lowers_the_budget(kafka, fleet):
    source, sink = kafka.topic("in", 4, LARGE), kafka.topics()[1]
    kafka.produce(source, [*({"value": EMPTY_STRINGS, "partition": number} for number in range(4)), *numbered(3)])
    worker = fleet.start(source, sink, {"input.text": "text[]"}, prefix=["prlimit", f"--data={300 * MB}"])
    worker.wait_for(lambda: committed(kafka, source, sink) == 7, "all commits")
    assert worker.metrics()["headtail_memory_budget_bytes"] < 200 * MB and delivered(worker) >= 3


def test_a_record_that_cannot_fit_alone_is_a_dead_letter_that_names_the_setting(kafka, fleet):
    source, sink = kafka.topic("in", config=LARGE), kafka.topics()[1]
    kafka.produce(source, [EMPTY_STRINGS, *numbered(3)])
    worker = fleet.start(source, sink, {"kafka.max_memory": "64MiB"})
    worker.wait_for(lambda: committed(kafka, source, sink) == 4, "the commit")
    [letter] = kafka.read(sink + ".dlq")
    assert "kafka.max_memory" in headers(letter)["headtail.error.message"] and ids(kafka.read(sink)) == [0, 1, 2]
    assert headers(letter)["headtail.error.truncated"] == "true" and peak_memory(worker) < 64 * MB


def test_a_batch_that_expands_enormously_is_a_dead_letter_or_stops_only_its_partition(kafka, fleet):
    source, sink = kafka.topics(partitions=2)
    kafka.produce(source, numbered(2, partitions=1))
    roomy = {"compression.type": "zstd", "message.max.bytes": 200 * MB}
    kafka.produce(source, [{"value": b"a" * 120 * MB, "partition": 0}], roomy)
    kafka.produce(source, numbered(10, 2, partitions=2))

    tight = {"kafka.max_memory": "64MiB"}
    worker = fleet.start(source, sink, tight)
    worker.wait_for(lambda: kafka.committed(f"headtail.{sink}", source) == {0: 2, 1: 5}, "the other partition")
    worker.wait_for(lambda: worker.metrics()["headtail_blocked_partitions"] == 1, "the metric")
    assert len(re.findall(f"{source}, partition 0 stops at offset 2.*kafka.max_memory", worker.stop().log)) == 1
    assert "not read to its end" in fleet.drain(source, sink, tight, status=1).log

    fleet.drain(source, sink)
    [letter] = kafka.read(sink + ".dlq")
    assert headers(letter)["headtail.error.code"] == "too_large" and sorted(ids(kafka.read(sink))) == list(range(12))
