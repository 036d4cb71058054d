"""The shipped model with default settings, under the kernel's memory limit that a container would have."""

import json
import os
from pathlib import Path

import pytest
from stream.kit import committed, delivered, headers, peak_memory
from stream.test_memory import EMPTY_STRINGS, LARGE, MB
from support.kafka import Workers

pytestmark = [pytest.mark.release, pytest.mark.usefixtures("either_librdkafka")]

LIMIT = 300 * MB


def own_cgroup():
    """The folder of this process's memory cgroup, and the name of a limit there."""
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    paths = {controllers: path for _, controllers, path in lines}
    if "memory" in paths:
        return Path("/sys/fs/cgroup/memory" + paths["memory"]), "memory.limit_in_bytes"
    return Path("/sys/fs/cgroup" + paths[""]), "memory.max"


@pytest.fixture
def start(kafka, tmp_path):
    """Starts workers in a new cgroup below the test's own."""
    parent, limit = own_cgroup()
    group = parent / f"headtail-test-{os.getpid()}"
    try:
        group.mkdir()
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error}")
    try:
        if not (group / limit).exists():
            pytest.skip(f"{parent} does not pass the memory controller on")
        (group / limit).write_text(str(LIMIT))
        enter = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', group / "cgroup.procs"]
        env = {"LD_LIBRARY_PATH": os.environ.get("HT_TEST_LIBRARIES", "")}
        with Workers(kafka, tmp_path) as workers:
            yield lambda *arguments: workers.start(*arguments, prefix=enter, env=env)
    finally:
        group.rmdir()


def finish(kafka, worker, source, sink, records):
    for part in range(1, 5):
        worker.wait_for(lambda: committed(kafka, source, sink) >= records * part // 4, "commits")  # noqa: B023
    print("peak", peak_memory(worker), "budget", worker.metrics()["headtail_memory_budget_bytes"])
    assert worker.metrics()["headtail_memory_budget_bytes"] < LIMIT


def test_a_backlog_on_500_partitions(kafka, start):
    source, sink = kafka.topic("in", 500), kafka.topics()[1]
    value = json.dumps({"text": "IL-2 binds.", "unused": "x" * 20_000})
    records = ({"value": value, "partition": number // 50} for number in range(25_000))
    kafka.produce(source, records, {"linger.ms": 100})
    worker = start(source, sink)
    finish(kafka, worker, source, sink, 25_000)
    assert delivered(worker) == 25_000


def test_24_partitions_with_4_mebibytes_of_empty_strings(kafka, start):
    source, sink = kafka.topic("in", 24, LARGE), kafka.topics()[1]
    kafka.produce(source, [{"value": EMPTY_STRINGS, "partition": number} for number in range(24)])
    worker = start(source, sink, {"input.text": "text[]"})
    finish(kafka, worker, source, sink, 24)
    assert delivered(worker) == 24


def test_the_costliest_records_of_each_size_are_results_or_name_the_setting(kafka, start):
    source, sink = kafka.topic("in", config=LARGE), kafka.topic("out", config=LARGE)
    kafka.create(sink + ".dlq")
    sizes = [1 << 20, 2 << 20, 3 << 20, (4 << 20) - 100]
    values = [
        json.dumps({"text": ["IL-2"], key: [item] * (size // (len(json.dumps(item)) + 1))}, separators=(",", ":"))
        for size in sizes
        for key, item in [("text", " "), ("text", "\u0001"), ("text", "a"), ("other", 0), ("other", [])]
    ]
    kafka.produce(source, values)
    worker = start(source, sink, {"input.text": "text[]"})
    finish(kafka, worker, source, sink, len(values))
    reasons = [headers(letter)["headtail.error.message"] for letter in kafka.read(sink + ".dlq")]
    print(delivered(worker), reasons)
    assert delivered(worker) >= 10 and all("kafka.max_memory" in reason for reason in reasons)
