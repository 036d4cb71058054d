"""`run --drain` ends, and exits 0 only if the input was read."""

import pytest
from stream.checker import Verdict, judge
from stream.kit import Fleet, committed, delivered, ids, numbered, owned
from support.kafka import Broker
from support.program import BUILD


def test_a_drain_waits_for_the_partitions_of_other_members(kafka, fleet, tmp_path):
    source, sink = kafka.topics(partitions=2)
    with Fleet(kafka, tmp_path / "other") as others:
        others.mood("hang")
        stuck = others.start(source, sink, {"kafka.stop_seconds": 1}).wait_ready()
        kafka.produce(source, numbered(10, partitions=2))
        drain = fleet.start(source, sink, None, "--drain").wait_log("waiting for other members")
        drain.wait_for(lambda: committed(kafka, source, sink) == 5, "its own partition")
        assert drain.process.poll() is None
        stuck.stop(status=None)
    drain.wait(0)
    assert judge(kafka, source, sink) == Verdict()


def test_records_that_come_after_a_partitions_end_leave_the_others_their_turns(kafka, fleet):
    """The budget has room for one partition at a time."""
    source, sink = kafka.topics(partitions=3)
    kafka.produce(source, numbered(1500, partitions=3))
    fleet.mood("slow 200")
    drain = fleet.start(source, sink, {"kafka.max_memory": "16MiB"}, "--drain")
    drain.wait_for(lambda: delivered(drain) >= 500, "the end of the first partition")
    kafka.produce(source, numbered(30, 1500, partitions=3))
    drain.wait_for(lambda: delivered(drain) >= 600, "a part of the second")
    fleet.mood("well")
    drain.wait(0)
    assert set(ids(kafka.read(sink))) >= set(range(1500))


@pytest.mark.release
@pytest.mark.usefixtures("newest_librdkafka")
def test_a_drain_soon_after_a_kill_waits_for_the_dead_workers_partitions(kafka, fleet):
    source, sink = kafka.topics(partitions=2)
    settings = {"kafka.properties": ["group.protocol=consumer"]}
    killed = fleet.start(source, sink, settings)
    killed.wait_for(lambda: owned(killed) == 2, "its partitions")
    fleet.mood("hang")
    kafka.produce(source, numbered(10, partitions=2))
    killed.kill()
    fleet.mood("well")
    fleet.drain(source, sink, settings)
    assert judge(kafka, source, sink) == Verdict()


@pytest.mark.release
def test_a_drain_gives_up_when_the_brokers_are_gone_also_after_a_restart(tmp_path):
    with Broker(tmp_path / "broker") as broker, Fleet(broker, tmp_path) as fleet:
        (source, sink), (_, restarting_sink) = broker.topics(), broker.topics()
        broker.produce(source, numbered(100_000))
        fleet.mood("slow 100")
        steady, restarting = (fleet.start(source, each, None, "--drain") for each in (sink, restarting_sink))
        for worker in (steady, restarting):
            worker.wait_for(lambda: delivered(worker), "results")  # noqa: B023
        broker.configure(restarting_sink, "max.message.bytes", 100)
        restarting.wait_log("Starting again")
        broker.stop()
        assert "Giving up" in steady.wait(1).log and steady.log.count("cannot reach") == 1
        assert "brokers" in restarting.wait(1).log.splitlines()[-1]


@pytest.mark.release
def test_restarts_do_not_extend_a_drains_five_minutes_without_progress(kafka, fleet):
    source, sink = kafka.topics()
    kafka.produce(source, numbered(3))
    env = {"LD_PRELOAD": str(BUILD / "tests" / "libfailed_deliveries.so")}
    log = fleet.start(source, sink, None, "--drain", env=env).wait(1, timeout=420).log
    assert log.count("Starting again") > 1 and "no record has been served" in log
    assert committed(kafka, source, sink) == 0
