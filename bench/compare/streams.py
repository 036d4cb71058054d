"""Kafka to Kafka, on a real Apache Kafka: against the Python worker, against `tag`, and latency at half load."""

import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from confluent_kafka import OFFSET_BEGINNING, Producer, TopicPartition
from numpy.typing import NDArray
from support import kafka as support

from .avro import Codec
from .contenders import Tag
from .job import CORES, PROGRAM, Figures, Job, json_lines, module, say

Seconds = NDArray[np.float64]


def _run(command: list[Any]) -> Figures:
    """To its end. Memory is what is resident in the last second or so, when loading is long over."""
    process, resident = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL), []
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        resident.append(int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE"))
        time.sleep(0.1)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return {"cpu": ended[2].ru_utime + ended[2].ru_stime, "memory": max(resident[-20:])}


def _sink(broker: Any) -> str:
    """The broker stamps each result as it arrives."""
    sink: str = broker.topic("entities", config={"message.timestamp.type": "LogAppendTime"})
    broker.create(f"{sink}.dlq")
    return sink


def _delivered(broker: Any, sink: str, count: int) -> Figures:
    """The rate is taken from the first delivery to the last, so that starting and joining the group do not count."""
    messages, codec = broker.read(sink), Codec("entities")
    assert len(messages) == count, f"{len(messages)} results for {count} records"
    stamps = [message.timestamp()[1] / 1000 for message in messages]
    results = (codec.decode(message.value()) for message in messages[:1000])
    return {
        "rate": (count - stamps.count(stamps[0])) / (stamps[-1] - stamps[0]),
        "found": {(r["id"], e["start"], e["end"], e["type"]) for r in results for e in r["entities"]},
    }


def _settings(job: Job, broker: Any, source: str, sink: str) -> Figures:
    topics = {"kafka.brokers": broker.address, "input.topics": source, "output.topic": sink}
    return topics | {"model.name": job.folder, "model.device": "cpu", "log.level": "warning"}


def _filled(job: Job, broker: Any, indices: list[int]) -> str:
    source: str = broker.topic("sentences")
    codec = Codec("sentence")
    broker.produce(source, [codec.encode(job.records[index]) for index in indices])
    return source


def _throughput(job: Job, broker: Any, scratch: Path) -> Figures:
    few = list(range(min(len(job.records), max(96, round(1024 * job.effort)))))
    many = list(range(len(job.records))) * max(1, round(4 * job.effort))
    (scratch / "sentences.jsonl").write_bytes(json_lines(job.records, many))
    short, long = _filled(job, broker, few), _filled(job, broker, many)
    found: Figures = {"headtail": [], "tag": [], "usual": [], "tuned": []}
    for kind in ("usual", "tuned"):
        say(f"{job.name}: Kafka to Kafka, headtail and the {kind} Python worker")
        flags = support.set_flags(_settings(job, broker, long, sink := _sink(broker)) | {"http.listen": ""})
        ours = _run([PROGRAM, "run", "--drain", *flags]) | _delivered(broker, sink, len(many))
        found["tag"].append(_run([PROGRAM, "tag", "-m", job.folder, "--device", "cpu", scratch / "sentences.jsonl"]))
        command = module("python_worker", job.folder, broker.address, short, sink := _sink(broker), len(few), kind)
        theirs = _run(command) | _delivered(broker, sink, len(few))
        entities, same = theirs.pop("found"), ours.pop("found")
        found[kind].append(theirs | {"agreement": len(entities & same) / len(entities)})
        found["headtail"].append(ours)
    return found


def _arrivals(broker: Any, sink: str, count: int) -> list[float]:
    consumer = broker.consumer({"fetch.wait.max.ms": 100, "socket.nagle.disable": True})
    consumer.assign([TopicPartition(sink, 0, OFFSET_BEGINNING)])
    times: list[float] = []
    while len(times) < count:
        assert consumer.poll(60) is not None, f"{len(times)} results for {count} records"
        times.append(time.perf_counter())
    consumer.close()
    return times


def _offer(broker: Any, topics: tuple[str, str], values: list[bytes], due: Seconds) -> Seconds:
    """Each record is timed from when it was due, so a stalled sender cannot hide a delay."""
    producer = Producer(broker.client_settings({"linger.ms": 0, "acks": 1, "socket.nagle.disable": True}))
    producer.list_topics(topics[0], timeout=60)
    with ThreadPoolExecutor(1) as pool:
        arrivals = pool.submit(_arrivals, broker, topics[1], len(values))
        moments = time.perf_counter() + 0.5 + due
        for value, moment in zip(values, moments, strict=True):
            time.sleep(max(0, moment - time.perf_counter()))
            producer.produce(topics[0], value)
        producer.flush()
        return np.asarray(arrivals.result() - moments, np.float64)


def _hops(broker: Any, values: list[bytes], rate: float) -> Seconds:
    """From the producer to the consumer with no worker between them. A result makes two such hops."""
    topic = broker.topic("hops")
    return _offer(broker, (topic, topic), values, np.arange(len(values)) / rate)


def _queueing(due: Seconds, alone: Seconds) -> Seconds:
    """The waits at a server that takes each record in turn, in its time alone, with no Kafka around it."""
    ends = accumulate(zip(due, alone, strict=True), lambda end, record: max(end, record[0]) + record[1], initial=0.0)
    return np.fromiter(ends, np.float64)[1:] - due


def _spread(waits: Seconds) -> Figures:
    return {"p50": float(np.median(waits)), "p99": float(np.quantile(waits, 0.99))}


def _waits(job: Job, broker: Any, scratch: Path, cores: list[int], values: list[bytes], due: Seconds) -> Seconds:
    topics, others = (broker.topic("sentences"), _sink(broker)), os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    worker = support.Worker(scratch / f"{topics[0]}.log", _settings(job, broker, *topics))
    os.sched_setaffinity(0, others)
    try:
        worker.wait_ready()
        return _offer(broker, topics, values, due)
    finally:
        worker.kill()


def _latency(job: Job, broker: Any, scratch: Path) -> Figures:
    """The worker has half of the cores. The broker and both clients, which would be elsewhere, have the others."""
    own, others = CORES[: max(1, len(CORES) // 2)], CORES[len(CORES) // 2 :]
    sample = list(range(0, len(job.records), round(4 / job.effort)))
    with Tag(job.folder, job.records, own) as tag:
        times = np.array(tag.lone(sample))
        # From the best pass, so that a slow moment of the machine cannot lighten the load.
        rate = len(sample) / min(tag.seconds(sample) for _ in range(5)) / 2
    say(f"{job.name}: latency at {rate:.0f} sentences a second")
    passes = 1 + max(1, round(25 * job.effort * rate / len(sample)))
    counted = slice(len(sample), None)  # The first pass waits for the worker to get its partition.
    codec, alone = Codec("sentence"), np.tile(times, passes)
    values = [codec.encode(job.records[index]) for index in sample]
    gaps = {
        "even": np.full(alone.size, 1 / rate),
        "Poisson": np.random.default_rng(1).exponential(1 / rate, alone.size),
    }
    found: Figures = {"cores": len(own), "rate": rate, "records": alone[counted].size, "alone": float(np.median(times))}
    subprocess.run(["taskset", "-apc", ",".join(map(str, others)), str(broker.process.pid)], capture_output=True)
    try:
        os.sched_setaffinity(0, others)
        _hops(broker, values * max(1, round(50 * job.effort)), 600)  # Until Java has compiled the broker's hot paths.
        found["hop"] = np.quantile(_hops(broker, values, rate), [0.5, 0.99]).tolist()
        for pacing, each in gaps.items():
            waits = _waits(job, broker, scratch, own, values * passes, due := np.cumsum(each))
            found[pacing] = _spread(waits[counted])
            found[pacing]["queue alone"] = _spread(_queueing(due, alone)[counted])
    finally:
        os.sched_setaffinity(0, CORES)
    return found


def measure(job: Job) -> Figures:
    with tempfile.TemporaryDirectory() as folder, support.Broker(folder) as broker:
        return _throughput(job, broker, Path(folder)) | {"latency": _latency(job, broker, Path(folder))}
