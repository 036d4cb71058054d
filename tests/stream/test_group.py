"""Workers as members of a group: joining, leaving, being killed, and being slow."""

import signal
import time

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions
from stream.checker import Verdict, judge
from stream.kit import QUICK_TIMEOUTS, committed, delivered, frozen, ids, numbered, owned
from support.program import BUILD

QUICK_BEATS = ["heartbeat.interval.ms=200"]


def come_and_go(kafka, fleet, settings):
    source, sink = kafka.topics(partitions=6)
    kafka.produce(source, numbered(12_000))
    fleet.mood("slow 60")
    first = fleet.start(source, sink, settings)
    first.wait_for(lambda: delivered(first), "results")
    second, third = fleet.start(source, sink, settings), fleet.start(source, sink, settings)
    third.wait_for(lambda: [owned(worker) for worker in (first, second, third)] == [2, 2, 2], "a fair share")
    third.wait_for(lambda: delivered(second) and delivered(third), "results from all")
    first.stop()
    third.wait_for(lambda: [owned(second), owned(third)] == [3, 3], "the first one's partitions")
    second.stop()
    third.stop()
    assert sum(kafka.committed(f"headtail.{sink}", source).values()) == len(kafka.read(sink)) < 12_000
    fleet.mood("well")
    fleet.drain(source, sink, settings)
    assert judge(kafka, source, sink) == Verdict(), [worker.log for worker in fleet.started]


def test_workers_that_come_and_go_cleanly_cause_no_duplicate(kafka, fleet, delivery):
    come_and_go(kafka, fleet, delivery | {"kafka.properties": QUICK_BEATS})


@pytest.mark.release
def test_an_eager_assignor_works_too(kafka, fleet, delivery):
    come_and_go(kafka, fleet, delivery | {"kafka.properties": [*QUICK_BEATS, "partition.assignment.strategy=range"]})


@pytest.mark.release
@pytest.mark.usefixtures("newest_librdkafka")
def test_the_group_protocol_of_kafka_4_works_too(kafka, fleet, delivery):
    settings = delivery | {"kafka.properties": ["group.protocol=consumer"]}
    come_and_go(kafka, fleet, settings)
    source, sink = kafka.topics()
    pair = [fleet.start(source, sink, settings).wait_ready() for _ in range(2)]
    assert sorted(owned(worker) for worker in pair) == [0, 1]


@pytest.mark.release
@pytest.mark.usefixtures("newest_librdkafka")
def test_with_that_protocol_an_assignment_whose_heartbeat_timed_out_is_not_lost(kafka, fleet):
    """The third worker gets its two partitions one by one, and the answer with the second never arrives."""
    source, sink = kafka.topics(partitions=6)
    quick, slow = (fleet.start(source, sink, {"kafka.properties": ["group.protocol=consumer"]}) for _ in range(2))
    quick.wait_for(lambda: owned(quick) == owned(slow) == 3, "a fair share")
    time.sleep(1)  # For both to acknowledge it.
    plugin = f"plugin.library.paths={BUILD}/tests/liblost_assignment.so"
    with frozen(slow):
        third = fleet.start(source, sink, {"kafka.properties": ["group.protocol=consumer", plugin]})
        third.wait_for(lambda: owned(third), "its first partition")
    kafka.produce(source, numbered(12, partitions=6))
    third.wait_for(lambda: committed(kafka, source, sink) == 12, "all partitions")
    assert "was lost on its way" in third.log and "warning" not in quick.log


def test_a_static_member_is_killed_and_comes_back_at_once(kafka, fleet, delivery):
    """Its timeouts are longer than the tests' patience, so it must not have to wait for either."""
    source, sink = kafka.topics(partitions=2)
    kafka.produce(source, numbered(6000))
    properties = ["group.instance.id=one", "session.timeout.ms=290000", "transaction.timeout.ms=290000"]
    settings = delivery | {"kafka.properties": properties}
    fleet.mood("slow 10")
    worker = fleet.start(source, sink, settings)
    worker.wait_for(lambda: delivered(worker) > 300, "results")
    worker.kill()
    fleet.mood("well")
    fleet.drain(source, sink, settings)
    verdict = judge(kafka, source, sink)
    assert verdict == Verdict(duplicated=verdict.duplicated if "at-least-once" in delivery.values() else 0)


def test_losing_the_race_to_register_the_schema_does_no_harm(kafka, fleet, registry):
    source, sink = kafka.topics()
    conflicts = [(409, b'{"error_code": 409, "message": "already exists"}')]

    def lose_once(method, path):
        return conflicts and (method, path) == ("POST", f"/subjects/{sink}-value/versions") and conflicts.pop()

    with registry.gate(override=lose_once) as gate:
        fleet.drain(source, sink, {"registry.url": gate.url, "output.format": "avro"})
    assert not conflicts and f"{sink}-value" in registry.subjects()


def test_two_workers_with_one_instance_id_are_told(kafka, fleet):
    source, sink = kafka.topics()
    settings = {"kafka.properties": ["group.instance.id=twin", *QUICK_BEATS]}
    first = fleet.start(source, sink, settings).wait_ready()
    fleet.start(source, sink, settings)
    assert "group.instance.id" in first.wait(1).log


@pytest.mark.release
@pytest.mark.usefixtures("newest_librdkafka")
def test_with_the_protocol_of_kafka_4_the_second_of_two_such_workers_is_told_and_disturbs_nothing(kafka, fleet):
    source, sink = kafka.topics()
    properties = ["group.instance.id=twin", "group.protocol=consumer"]
    settings = {"kafka.delivery": "exactly-once", "kafka.properties": properties}
    first = fleet.start(source, sink, settings)
    first.wait_for(lambda: owned(first), "its partition")
    second = fleet.start(source, sink, settings).wait_log("same group.instance.id")
    kafka.produce(source, numbered(10))
    first.wait_for(lambda: delivered(first) == 10, "results")
    assert "group.instance.id" in second.wait(1, timeout=180).log.splitlines()[-1] and "warning" not in first.log


@pytest.mark.release
@pytest.mark.usefixtures("newest_librdkafka")
@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_a_pattern_matches_the_start_of_a_name_under_either_protocol(kafka, fleet, protocol):
    source, sink = kafka.topics(f"{protocol}-news")
    kafka.produce(kafka.create(f"{source}-sport"), numbered(10))
    kafka.produce(kafka.create(f"old-{source}-sport"), numbered(10, 10))
    fleet.drain(f"^{source}-", sink, {"kafka.properties": [f"group.protocol={protocol}"]})
    assert ids(kafka.read(sink)) == list(range(10))


def test_topics_and_partitions_that_appear_are_read(kafka, fleet):
    source, sink = kafka.topics("wire")
    settings = {"kafka.properties": ["topic.metadata.refresh.interval.ms=300", *QUICK_BEATS]}
    worker = fleet.start(f"^{source}(-[a-z]+)?$", sink, settings).wait_ready()
    kafka.admin.create_partitions([NewPartitions(source, 2)])[source].result()
    kafka.produce(kafka.create(f"{source}-sport"), numbered(10))
    worker.wait_for(lambda: owned(worker) == 3, "the new partitions")
    kafka.produce(source, numbered(10, 10, partitions=2))
    assert sorted(ids(kafka.read(sink, at_least=20))) == list(range(20))


def test_a_slow_model_keeps_its_place_in_the_group(kafka, fleet):
    source, sink = kafka.topics()
    kafka.produce(source, numbered(5000))
    worker = fleet.start(source, sink, {"kafka.properties": [*QUICK_TIMEOUTS, "max.poll.interval.ms=2000"]})
    worker.wait_for(lambda: delivered(worker) == 5000, "results")
    fleet.mood("hang")
    kafka.produce(source, numbered(5000, 5000))
    time.sleep(3.5)
    fleet.mood("well")
    worker.wait_for(lambda: delivered(worker) == 10_000, "the rest")
    counts = worker.metrics()
    assert [counts[f'headtail_rebalances_total{{kind="{kind}"}}'] for kind in ("assigned", "lost")] == [1, 0]


def test_a_full_output_keeps_the_worker_in_its_group(kafka, fleet):
    source, sink = kafka.topics()
    kafka.produce(source, numbered(40))
    full = ["queue.buffering.max.messages=20", "linger.ms=2500", "max.poll.interval.ms=2000", *QUICK_TIMEOUTS]
    worker = fleet.start(source, sink, {"kafka.properties": full})
    worker.wait_for(lambda: delivered(worker) == 40, "results")
    assert worker.metrics()['headtail_rebalances_total{kind="lost"}'] == 0 and ids(kafka.read(sink)) == list(range(40))


def test_workers_that_drain_together_leave_nothing(kafka, fleet):
    source, sink = kafka.topics(partitions=6)
    kafka.produce(source, numbered(3000))
    fleet.mood("slow 10")
    for worker in [fleet.start(source, sink, {"kafka.properties": QUICK_BEATS}, "--drain") for _ in range(3)]:
        worker.wait(0)
    assert judge(kafka, source, sink) == Verdict()


def test_sigterm_finishes_and_commits_what_is_in_flight(kafka, fleet, delivery):
    source, sink = kafka.topics(partitions=2)
    worker = fleet.start(source, sink, delivery).wait_ready()
    fleet.mood("hang")
    kafka.produce(source, numbered(30))
    worker.wait_for(lambda: worker.metrics()["headtail_records_in_flight"] == 30, "records in flight")
    worker.process.terminate()
    worker.wait_for(lambda: worker.get("/readyz")[0] == 503, "it to be unready")
    fleet.mood("well")
    worker.wait(0)
    assert sum(kafka.committed(f"headtail.{sink}", source).values()) == len(kafka.read(sink)) == 30


def test_sigterm_while_the_worker_waits_for_its_first_assignment_is_a_clean_stop(kafka, fleet, delivery):
    plugin = {"kafka.properties": [f"plugin.library.paths={BUILD}/tests/libstop_while_joining.so"]}
    log = fleet.start(*kafka.topics(), delivery | plugin).wait(0).log
    assert "stopping on SIGTERM" in log and "assigned" not in log


def test_sigterm_keeps_its_deadline_while_the_broker_does_not_answer(kafka, fleet):
    source, sink = kafka.topics()
    idle_sink, other_sink = kafka.topics()[1], kafka.topics()[1]
    deadline = {"kafka.stop_seconds": 2}
    idle = fleet.start(kafka.topic("empty"), idle_sink, deadline)
    busy = [
        fleet.start(source, sink, deadline),
        fleet.start(source, other_sink, deadline | {"kafka.delivery": "exactly-once"}),
    ]
    for worker in [idle, *busy]:
        worker.wait_ready()
    fleet.mood("hang")
    kafka.produce(source, numbered(20))
    for worker in busy:
        worker.wait_for(lambda: worker.metrics()["headtail_records_in_flight"] == 20, "records in flight")  # noqa: B023
    kafka.process.send_signal(signal.SIGSTOP)
    try:
        fleet.mood("well")
        for worker in [idle, *busy]:
            worker.process.terminate()
        idle.wait(0, timeout=6)
        assert all("will be read again" in worker.wait(1, timeout=6).log for worker in busy)
    finally:
        kafka.process.send_signal(signal.SIGCONT)
    assert not kafka.committed(f"headtail.{sink}", source) and not kafka.committed(f"headtail.{other_sink}", source)


def test_a_committed_offset_beyond_the_end_is_put_right(kafka, fleet):
    source, sink = kafka.topics()
    kafka.produce(source, numbered(10))
    consumer = kafka.consumer({"group.id": f"headtail.{sink}"})
    consumer.commit(offsets=[TopicPartition(source, 0, 1000)], asynchronous=False)
    consumer.close()
    worker = fleet.start(source, sink, None, "--drain").wait(0, timeout=20)
    assert len(kafka.read(sink)) == 10 and kafka.committed(f"headtail.{sink}", source) == {0: 10}
    assert "offset reset" in worker.log
