"""Metrics, probes and logs, and what a worker costs while it waits."""

import json
import socket
import subprocess
import time

import pytest
from stream.kit import delivered, numbered, owned, peak_memory
from support.kafka import Worker, free_port


def test_metrics_count_what_happened_and_pass_promtool(kafka, fleet):
    source, sink = kafka.topics(partitions=2)
    kafka.produce(source, [*numbered(90, partitions=2), "{private", None, '{"text": "gene", "language": "de"}'])
    worker = fleet.start(source, sink, {"input.where": "language!=de", "log.format": "json"})
    lags = [f'headtail_partition_lag{{topic="{source}",partition="{number}"}}' for number in range(2)]
    worker.wait_for(lambda: [worker.metrics().get(lag) for lag in lags] == [0, 0], "the lag to go")
    worker.wait_for(lambda: worker.metrics()['headtail_commits_total{outcome="ok"}'], "a commit")

    counts = worker.metrics()
    expected = {
        "headtail_records_read_total": 93,
        'headtail_records_total{outcome="result"}': 90,
        'headtail_records_total{outcome="skipped"}': 1,
        'headtail_records_total{outcome="tombstone"}': 1,
        'headtail_records_total{outcome="dead_letter"}': 1,
        'headtail_dead_letters_total{code="invalid_json"}': 1,
        'headtail_entities_total{type="DNA"}': 90,
        "headtail_sentences_total": 90,
        "headtail_records_in_flight": 0,
        "headtail_processing_latency_seconds_count": 93,
        'headtail_end_to_end_latency_seconds_bucket{le="300"}': 93,
        'headtail_dependency_up{dependency="brokers"}': 1,
    }
    assert {name: counts[name] for name in expected} == expected
    assert 0 < counts["headtail_batch_fill_ratio"] <= 1
    assert all(value > 0 for name, value in counts.items() if name.startswith(("headtail_stage", "process_")))
    subprocess.run(["promtool", "check", "metrics"], input=worker.get("/metrics")[1].encode(), check=True)
    assert worker.get("/nothing")[0] == 404

    fleet.mood("hang")
    kafka.produce(source, [{"value": '{"text": "gene"}', "partition": 1}] * 7)
    worker.wait_for(lambda: [worker.metrics()[lag] for lag in lags] == [0, 7], "the lag to show")
    fleet.mood("well")
    lines = [json.loads(line) for line in worker.stop().log.splitlines()]
    assert len(lines) < 12 and all({"time", "level", "message"} <= line.keys() for line in lines)
    assert "private" not in worker.log and "papers" not in worker.log


def test_a_worker_without_partitions_is_ready_and_one_without_a_group_is_not(kafka, fleet):
    source, sink = kafka.topics()
    pair = [fleet.start(source, sink).wait_ready() for _ in range(2)]
    assert sorted(owned(worker) for worker in pair) == [0, 1]

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        lonely = fleet.start(source, sink, {"kafka.brokers": f"127.0.0.1:{closed.getsockname()[1]}"})
        lonely.wait_log("kafka.brokers")
        assert (lonely.get("/healthz")[0], lonely.get("/readyz")[0]) == (200, 503)
        time.sleep(1)
        assert lonely.stop().log.count("cannot reach") == 1


def test_a_stuck_model_fails_the_probe_and_then_ends_the_worker(kafka, fleet):
    source, sink = kafka.topics()
    worker = fleet.start(source, sink, {"http.stall_seconds": 2, "kafka.stop_seconds": 1}).wait_ready()
    time.sleep(2.5)
    assert worker.get("/healthz") == (200, "ok\n")
    fleet.mood("hang")
    kafka.produce(source, numbered(3))
    worker.wait_for(lambda: worker.get("/healthz")[0] == 503, "/healthz to fail")
    assert "http.stall_seconds" in worker.wait(1).log
    assert not kafka.committed(f"headtail.{sink}", source) and not kafka.read(sink + ".dlq")


def test_the_cache_is_counted(kafka, fleet):
    source, sink = kafka.topics()
    settings = {"model.cache": "1MiB"}
    worker = fleet.start(source, sink, settings).wait_ready()
    kafka.produce(source, numbered(90))
    worker.wait_for(lambda: delivered(worker) == 90, "the results")
    counts = worker.metrics()
    assert [counts[f'headtail_cache_lookups_total{{outcome="{outcome}"}}'] for outcome in ("hit", "miss")] == [87, 3]
    assert counts["headtail_sentences_total"] == 90 and 0 < counts["headtail_cache_bytes"] <= 1 << 20


def test_an_address_that_is_taken_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = {"http.listen": f"127.0.0.1:{taken.getsockname()[1]}", "kafka.brokers": f"127.0.0.1:{free_port()}"}
        assert "http.listen" in Worker(tmp_path / "log", settings).wait(1).log


def test_a_schema_that_cannot_be_fetched_parks_only_its_partition(kafka, fleet, registry):
    source, sink = kafka.topics(partitions=2)
    schema = {"type": "record", "name": "Parked", "fields": [{"name": "text", "type": "string"}]}
    framed = b"\0" + registry.register(f"{source}-value", schema).to_bytes(4, "big") + b"\x08gene"
    with registry.gate() as gate:
        worker = fleet.start(source, sink, {"registry.url": gate.url}).wait_ready()
        gate.stop()
        kafka.produce(source, [{"value": framed, "partition": 0}] * 500)
        worker.wait_log("registry.url")
        kafka.produce(source, [{"value": '{"text": "gene"}', "partition": 1}] * 50)
        worker.wait_for(lambda: kafka.committed(f"headtail.{sink}", source) == {1: 50}, "the other partition")
        worker.wait_for(lambda: not worker.metrics()['headtail_dependency_up{dependency="registry"}'], "the metric")
        gate.start()
        worker.wait_for(lambda: delivered(worker) == 550, "the parked records")
    assert worker.log.count("registry.url") == 1 and not kafka.read(sink + ".dlq")


@pytest.mark.release
def test_memory_does_not_follow_the_backlog(kafka, fleet, delivery):
    peaks = []
    for count in (1000, 1_000_000):
        source, sink = kafka.topics(partitions=4)
        kafka.produce(source, numbered(count))
        worker = fleet.start(source, sink, delivery)
        worker.wait_for(lambda: delivered(worker) == count, "all results")  # noqa: B023
        peaks.append(peak_memory(worker))
        worker.stop()
    print(peaks)
    assert peaks[1] - peaks[0] < 24 << 20
