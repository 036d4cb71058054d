"""Nothing is lost, whatever happens to the workers, the broker and the registry."""

import os
from dataclasses import replace

import pytest
from stream.checker import Verdict, judge
from stream.kit import QUICK_TIMEOUTS, delivered, numbered
from stream.storm import Storm
from support.program import BUILD

MODES = ["at-least-once", "exactly-once"]
SEED = int(os.environ.get("HT_TEST_SEED", "1"))


def check(storm, records, rounds):
    verdicts = storm.run(records, rounds)
    print(storm.story, verdicts)
    assert verdicts["exactly-once"] == Verdict(), storm.explain()
    assert replace(verdicts["at-least-once"], duplicated=0) == Verdict(), storm.explain()


def test_a_short_storm(kafka, registry, tmp_path):
    check(Storm(kafka, registry, tmp_path, SEED, MODES), records=12_000, rounds=1)


@pytest.mark.release
def test_a_long_storm(kafka, registry, tmp_path):
    check(Storm(kafka, registry, tmp_path, SEED, MODES), records=100_000, rounds=4)


@pytest.mark.release
@pytest.mark.usefixtures("newest_librdkafka")
@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_a_long_storm_on_the_newest_librdkafka(kafka, registry, tmp_path, protocol):
    check(Storm(kafka, registry, tmp_path, SEED, MODES, [f"group.protocol={protocol}"]), records=100_000, rounds=4)


@pytest.mark.parametrize("hasty", [False, True])
def test_the_checker_fails_a_worker_that_commits_early_and_only_that(kafka, fleet, hasty):
    source, sink = kafka.topics(partitions=2)
    kafka.produce(source, numbered(500))
    plugin = [f"plugin.library.paths={BUILD}/tests/libhasty_commits.so"] * hasty
    worker = fleet.start(source, sink, {"kafka.properties": QUICK_TIMEOUTS + plugin})
    worker.wait_for(lambda: delivered(worker) == 500, "the first results")
    fleet.mood("hang")
    kafka.produce(source, numbered(20, 500))
    committed = 520 if hasty else 500
    worker.wait_for(lambda: worker.metrics()["headtail_records_read_total"] == 520, "the rest to be read")
    worker.wait_for(lambda: sum(kafka.committed(f"headtail.{sink}", source).values()) == committed, "the commit")
    worker.kill()
    fleet.mood("well")
    fleet.drain(source, sink)
    assert judge(kafka, source, sink) == Verdict(lost=20 if hasty else 0)


def test_the_checker_sees_duplicates_disorder_and_wrong_answers(kafka, fleet):
    source, sink = kafka.topics()
    forged = kafka.topics()[1]
    kafka.produce(source, numbered(4))
    fleet.drain(source, sink)
    a, b, c, d = ({"key": message.key(), "value": message.value()} for message in kafka.read(sink))
    kafka.produce(forged, [a, c, b, a, {**d, "key": "other"}])
    assert judge(kafka, source, forged) == Verdict(duplicated=1, out_of_order=1, wrong=1)


def test_a_device_fault_ends_the_worker_and_is_no_records_fault(kafka, fleet, delivery):
    source, sink = kafka.topics(partitions=2)
    kafka.produce(source, numbered(5000))
    fleet.mood("slow 50")
    worker = fleet.start(source, sink, delivery)
    worker.wait_for(lambda: delivered(worker), "the first results")
    fleet.mood("fail")
    assert worker.wait(1).log.count("fell off the bus") == 1
    assert 0 < sum(kafka.committed(f"headtail.{sink}", source).values()) == len(kafka.read(sink)) < 5000
    fleet.mood("well")
    fleet.drain(source, sink, delivery)
    assert judge(kafka, source, sink) == Verdict() and not kafka.read(sink + ".dlq")


@pytest.mark.release
def test_a_stuck_producer_is_replaced_but_not_for_ever(kafka, fleet, tmp_path):
    source, sink = kafka.topics()
    stuck = tmp_path / "stuck"
    env = {"LD_PRELOAD": str(BUILD / "tests" / "libstuck_offsets.so"), "HT_TEST_STUCK": str(stuck)}
    worker = fleet.start(source, sink, {"kafka.delivery": "exactly-once"}, env=env)
    stuck.touch()
    kafka.produce(source, numbered(10))
    worker.wait_log("has not ended")
    stuck.unlink()
    worker.wait_for(lambda: delivered(worker) == 10, "results from the second producer")
    assert judge(kafka, source, sink) == Verdict()
    stuck.touch()
    kafka.produce(source, numbered(10, 10))
    assert "4 producers are stuck" in worker.wait(1).log and len(kafka.read(sink)) == 10
