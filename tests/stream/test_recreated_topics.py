"""An input topic that is deleted and created again is served from its beginning, once."""

import time

import pytest
from confluent_kafka import KafkaException, TopicPartition
from stream.kit import LATEST, QUICK_TIMEOUTS, committed, delivered, frozen, ids, numbered
from support.kafka import wait_until
from support.program import BUILD

pytestmark = pytest.mark.usefixtures("either_librdkafka")


def recreate(kafka, topic, records, partitions=1):
    kafka.delete(topic)
    kafka.create(topic, partitions)
    kafka.produce(topic, records)


@pytest.mark.parametrize(
    ("count", "settings", "restarted"),
    [
        pytest.param(300, {}, False, id="longer"),
        pytest.param(300, {"kafka.delivery": "exactly-once"}, False, id="exactly-once"),
        pytest.param(200, {}, True, id="as long, with nothing read since a restart"),
        pytest.param(50, LATEST, False, id="shorter, with latest"),
    ],
)
def test_an_input_that_is_deleted_and_created_again_is_served_from_its_beginning(
    kafka, fleet, count, settings, restarted
):
    source, sink = kafka.topics(partitions=2)
    worker = fleet.start(source, sink, settings).wait_ready()
    kafka.produce(source, numbered(200, partitions=2))
    worker.wait_for(lambda: committed(kafka, source, sink) == 200, "the first topic's commits")
    if restarted:
        worker.stop()
        worker = fleet.start(source, sink, settings)
        worker.wait_for(lambda: sum("partition_lag" in name for name in worker.metrics()) == 2, "its positions")
    with frozen(worker):
        recreate(kafka, source, numbered(count, 200, partitions=2), 2)
    worker.wait_for(lambda: committed(kafka, source, sink) == count, "the second topic's commits")
    assert sorted(ids(kafka.read(sink, at_least=200 + count))) == list(range(200 + count))
    assert worker.stop().log.count("deleted and created again") == 1


@pytest.mark.release
@pytest.mark.parametrize("either_librdkafka", ["newest"], indirect=True)
def test_a_new_topic_that_begins_with_the_same_records_is_known_by_its_id(kafka, fleet):
    source, sink = kafka.topics()
    records = [{**record, "timestamp": 5} for record in numbered(20)]
    kafka.produce(source, records[:10])
    worker = fleet.start(source, sink)
    worker.wait_for(lambda: committed(kafka, source, sink) == 10, "the first topic's commit")
    time.sleep(2)  # It asks for the id within a second of its first record.
    with frozen(worker):
        recreate(kafka, source, records)
    worker.wait_for(lambda: committed(kafka, source, sink) == 20, "the second topic's commit")
    assert ids(kafka.read(sink)) == [*range(10), *range(20)] and "created again" in worker.log


def test_no_record_is_served_until_the_topic_is_known_to_be_the_same(kafka, fleet, tmp_path):
    source, sink = kafka.topics(partitions=2)
    withheld = tmp_path / "withheld"
    env = {"LD_PRELOAD": str(BUILD / "tests" / "libwithheld_answers.so"), "HT_TEST_WITHHELD": str(withheld)}
    worker = fleet.start(source, sink, {"kafka.delivery": "exactly-once"}, env=env)
    kafka.produce(source, numbered(200, partitions=2))
    worker.wait_for(lambda: committed(kafka, source, sink) == 200, "the first topic's commits")
    with frozen(worker):
        withheld.touch()
    worker.wait_for(lambda: withheld.stat().st_size, "the end of any check that began earlier")
    with frozen(worker):
        recreate(kafka, source, numbered(300, 200, partitions=2), 2)
        withheld.write_text("")
    worker.wait_for(lambda: withheld.stat().st_size >= 6 or delivered(worker) > 200, "checks without an answer")
    assert delivered(worker) == 200
    withheld.unlink()
    assert sorted(ids(kafka.read(sink, at_least=500))) == list(range(500))


@pytest.mark.release
def test_partitions_that_take_turns_are_read_again_from_their_beginnings(kafka, fleet):
    source, sink = kafka.topics(partitions=8)
    worker = fleet.start(source, sink, {"kafka.max_memory": "32MiB"})
    kafka.produce(source, numbered(80, partitions=8))
    worker.wait_for(lambda: committed(kafka, source, sink) == 80, "the first topic's commits")
    with frozen(worker):
        recreate(kafka, source, numbered(160, 80, partitions=8), 8)
    worker.wait_for(lambda: committed(kafka, source, sink) == 160, "the second topic's commits")
    assert sorted(ids(kafka.read(sink))) == list(range(240))


def test_offsets_of_a_deleted_topic_that_reach_the_new_one_are_not_believed(kafka, fleet, delivery):
    """librdkafka may commit them as the worker loses its partitions. Here the test does, so that it always happens."""
    source, sink = kafka.topics()
    worker = fleet.start(source, sink, delivery | {"kafka.properties": QUICK_TIMEOUTS})
    kafka.produce(source, numbered(100))
    worker.wait_for(lambda: delivered(worker) == 100, "the first topic's results")
    with frozen(worker):
        recreate(kafka, source, numbered(150, 100))
        consumer = kafka.consumer({"group.id": f"headtail.{sink}"})
        wait_until(lambda: commit(consumer, TopicPartition(source, 0, 100)), "the group to be empty")
        consumer.close()
    worker.wait_for(lambda: committed(kafka, source, sink) == 150, "the second topic's commit")
    served = ids(kafka.read(sink, at_least=250))
    if "at-least-once" in delivery.values():
        served = list(dict.fromkeys(served))  # Its session was lost, which may repeat records.
    assert served == list(range(250))


def test_a_worker_that_learns_late_of_a_new_topic_does_not_repeat_what_another_has_served(kafka, fleet):
    source, sink = kafka.topics()
    settings = {"kafka.delivery": "exactly-once", "kafka.properties": QUICK_TIMEOUTS}
    late = fleet.start(source, sink, settings)
    kafka.produce(source, numbered(10))
    late.wait_for(lambda: delivered(late) == 10, "the first topic's results")
    with frozen(late):
        recreate(kafka, source, numbered(20, 10))
        fleet.drain(source, sink, settings)
    kafka.produce(source, numbered(5, 30))
    late.wait_for(lambda: committed(kafka, source, sink) == 25, "the last commit")
    assert ids(kafka.read(sink, at_least=35)) == list(range(35)) and "created again" in late.log


def commit(consumer, offset):
    try:
        return not consumer.commit(offsets=[offset], asynchronous=False)[0].error
    except KafkaException:
        return False
