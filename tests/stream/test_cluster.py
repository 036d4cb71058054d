"""Three brokers, each of which may be down."""

import json

import pytest
from stream.checker import judge
from stream.kit import Fleet, committed, numbered
from stream.storm import ClusterStorm
from stream.test_faults import MODES, SEED, check
from support.kafka import Cluster

pytestmark = pytest.mark.release


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


def test_limits_are_not_guessed_while_the_outputs_leader_is_down(cluster, tmp_path):
    source, alone = cluster.topic("in"), cluster.nodes[4]
    config = {"max.message.bytes": 10 << 20, "min.insync.replicas": 1}
    sink = cluster.create("on-one-broker", config=config, on=[4])
    cluster.create(sink + ".dlq")
    alone.stop()
    try:
        with Fleet(cluster, tmp_path) as fleet:
            worker = fleet.start(source, sink).wait_ready()
            alone.launch()
            cluster.wait_in_sync()
            cluster.produce(source, [json.dumps({"text": "gene. " * 12_000}), *numbered(1)])
            worker.wait_for(lambda: committed(cluster, source, sink) == 2, "the commit")
    finally:
        if not alone.process:
            alone.launch()
    assert not cluster.read(sink + ".dlq") and len(cluster.read(sink)[0].value()) > 1 << 20
    assert "now takes" not in worker.log and "assumed" not in worker.log


def test_a_lone_worker_goes_on_while_the_inputs_leader_stays_down(cluster, tmp_path):
    source, sink = cluster.topics()
    node = cluster.nodes[cluster.leader(source)]
    cluster.produce(source, numbered(10))
    with Fleet(cluster, tmp_path) as fleet:
        worker = fleet.start(source, sink)
        worker.wait_for(lambda: committed(cluster, source, sink) == 10, "the first commit")
        node.stop()
        try:
            cluster.produce(source, numbered(10, 10))
            worker.wait_for(lambda: committed(cluster, source, sink) == 20, "the rest")
        finally:
            node.launch()
            cluster.wait_in_sync()
    assert judge(cluster, source, sink).lost == 0 and "created again" not in worker.log


def test_a_long_storm_on_three_brokers(cluster, registry, tmp_path):
    check(ClusterStorm(cluster, registry, tmp_path, SEED, MODES), records=40_000, rounds=2)


@pytest.mark.usefixtures("newest_librdkafka")
def test_a_long_storm_on_three_brokers_with_the_newest_librdkafka_and_protocol(cluster, registry, tmp_path):
    # With this librdkafka, a broker that dies can leave a producer stuck.
    storm = ClusterStorm(cluster, registry, tmp_path, SEED, MODES, ["group.protocol=consumer"], may_get_stuck=True)
    check(storm, records=40_000, rounds=2)
