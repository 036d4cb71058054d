"""What operators do to topics and settings under running workers loses nothing, or is told."""

import json

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions
from stream.kit import LATEST, committed, delivered, frozen, headers, ids, numbered, owned
from support.kafka import wait_until
from support.program import parse_lines

pytestmark = pytest.mark.usefixtures("either_librdkafka")


def test_a_group_that_starts_at_the_end_does_so_only_once(kafka, fleet, delivery):
    source, sink = kafka.topics(partitions=2)
    kafka.produce(source, numbered(5, 100, partitions=1))
    fleet.start(source, sink, delivery | LATEST).wait_ready().stop()
    assert kafka.committed(f"headtail.{sink}", source) == {0: 5, 1: 0}
    kafka.produce(source, numbered(20, partitions=2))
    fleet.drain(source, sink, delivery | LATEST)
    assert sorted(ids(kafka.read(sink))) == list(range(20))


@pytest.mark.parametrize("running", [True, False])
def test_a_partition_that_is_added_later_is_read_from_its_beginning(kafka, fleet, running):
    source, sink = kafka.topics()
    worker = fleet.start(source, sink, LATEST).wait_ready()
    if not running:
        worker.stop()
    with frozen(worker):
        kafka.admin.create_partitions([NewPartitions(source, 2)])[source].result()
        wait_until(lambda: len(kafka.partitions(source)) == 2, "the new partition")
        kafka.produce(source, numbered(20, partitions=2))
    if not running:
        fleet.drain(source, sink, LATEST)
    assert sorted(ids(kafka.read(sink, at_least=20))) == list(range(20))


def test_workers_that_start_at_the_end_together_serve_no_old_record(kafka, fleet):
    source, sink = kafka.topics(partitions=4)
    kafka.produce(source, numbered(8, 100, partitions=4))
    pair = [fleet.start(source, sink, LATEST) for _ in range(2)]
    pair[0].wait_for(lambda: [owned(each) for each in pair] == [2, 2] and committed(kafka, source, sink) == 8, "both")
    kafka.produce(source, numbered(8, partitions=4))
    pair[0].wait_for(lambda: committed(kafka, source, sink) == 16, "the new records")
    assert sorted(ids(kafka.read(sink))) == list(range(8))


def test_a_starting_position_does_not_vouch_for_the_configuration(kafka, fleet):
    source, sink = kafka.topics()
    fleet.drain(source, sink, LATEST)
    kafka.produce(source, ['{"body": "gene"}'] * 120)
    assert "first 100 records" in fleet.drain(source, sink, LATEST, status=2).log and not kafka.read(sink + ".dlq")


@pytest.mark.parametrize("running", [False, True])
def test_records_that_are_deleted_before_they_are_read_are_counted(kafka, fleet, running):
    source, sink = kafka.topics()
    worker = fleet.start(source, sink, {"kafka.properties": ["queued.min.messages=1"]})
    kafka.produce(source, numbered(10))
    worker.wait_for(lambda: committed(kafka, source, sink) == 10, "the first commit")
    if running:
        fleet.mood("hang")
    else:
        worker.stop()
    kafka.produce(source, numbered(5000, 10), {"batch.size": 20_000})
    for deletion in kafka.admin.delete_records([TopicPartition(source, 0, 5000)]).values():
        deletion.result()
    fleet.mood("well")
    if not running:
        worker = fleet.start(source, sink)
    worker.wait_for(lambda: committed(kafka, source, sink) == 5010, "the rest")
    missing = 5010 - len(kafka.read(sink))
    assert worker.metrics()["headtail_records_expired_total"] == missing > 0
    assert f"{missing} records of {source}, partition 0 will have no result" in worker.log
    assert f"{missing} more records were deleted" in worker.stop().log


def test_workers_with_other_conditions_in_one_group_are_warned(kafka, fleet, delivery):
    source, sink = kafka.topics(partitions=2)
    settings = [delivery | {"input.where": f"language={language}"} for language in ("en", "de")]
    pair = [fleet.start(source, sink, each) for each in settings]
    pair[0].wait_for(lambda: [owned(worker) for worker in pair] == [1, 1], "a partition for each")
    kafka.produce(source, [{"value": '{"text": "gene", "language": "en"}', "partition": n} for n in range(2)])
    for worker in pair:
        [line] = [line for line in worker.wait_log("input.where").log.splitlines() if "input.where" in line]
        assert "warning" in line and "kafka.group" in line
    [line] = [line for line in fleet.command("check", source, sink, settings[0]).stdout.splitlines() if "where" in line]
    assert line.startswith("warn") and "kafka.group" in line


def test_a_change_of_model_or_of_the_order_of_conditions_is_no_reason_to_warn(kafka, fleet):
    source, sink = kafka.topics()
    kafka.produce(source, numbered(3))
    fleet.drain(source, sink, {"input.where": ["a!=1", "b!=2"]})
    same = {"input.where": ["b!=2", "a!=1"], "model.threshold": 0.7}
    assert "input.where" not in fleet.drain(source, sink, same).log + fleet.command("check", source, sink, same).stdout
    assert "input.where" in fleet.drain(source, sink).log


@pytest.mark.parametrize(("key", "unmatched"), [("paper:7", 2), ("7", 0)])
def test_a_tombstone_that_cannot_delete_its_result_is_counted(kafka, fleet, key, unmatched):
    source, sink = kafka.topics()
    deletion = {"key": key, "value": None}
    kafka.produce(source, [deletion, {"key": key, "value": '{"id": 7, "text": "gene"}'}, deletion])
    worker = fleet.start(source, sink, {"output.key": "id"})
    worker.wait_for(lambda: committed(kafka, source, sink) == 3, "the commit")
    assert worker.metrics()["headtail_unmatched_tombstones_total"] == unmatched
    assert worker.log.count("warning") == ("output.key" in worker.log) == bool(unmatched)
    _, result, tombstone = parse_lines(fleet.command("consume", source, sink, None, "--keys").stdout)
    assert (result["key"], result["value"]["id"], tombstone) == ("7", "7", {"key": key, "value": None})


def test_limits_that_are_raised_meanwhile_refuse_and_shorten_nothing(kafka, fleet, delivery):
    small = {"max.message.bytes": 2000}
    source, sink = kafka.topic("in"), kafka.topic("out", config=small)
    letters = kafka.create(sink + ".dlq", config=small)
    worker = fleet.start(source, sink, delivery).wait_ready()
    kafka.configure(sink, "max.message.bytes", 10 << 20)
    kafka.produce(source, [json.dumps({"id": 0, "text": "gene. " * 10_000}), *numbered(2, 1)])
    worker.wait_for(lambda: committed(kafka, source, sink) == 3, "the first commit")
    kafka.configure(letters, "max.message.bytes", 10_000)
    kafka.produce(source, ["{" + "x" * 5000])
    [letter] = kafka.read(letters, at_least=1)
    assert len(letter.value()) == 5001 and "headtail.error.truncated" not in headers(letter)
    served = kafka.read(sink)
    assert ids(served) == [0, 1, 2] and len(served[0].value()) > 1 << 20 and delivered(worker) == 3


def test_a_compacted_dead_letter_topic_gets_advice_that_helps(kafka, fleet):
    source, sink = kafka.topic("in"), kafka.topic("out")
    kafka.create(sink + ".dlq", config={"cleanup.policy": "compact"})
    kafka.produce(source, ["{broken"])
    log = fleet.drain(source, sink, {"output.key": "id"}, status=1).log
    assert "cleanup.policy" in log and "output.key" not in log
