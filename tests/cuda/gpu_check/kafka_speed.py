"""kafka_speed PROGRAMS RECORDS FLAG...: times `headtail run FLAG...` from Avro to Avro, on the embedded broker.

The time runs from the first record read to the last result delivered, by the worker's own metrics.
"""

import http.client
import itertools
import json
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

# The embedded broker keeps only the last 5 MB of a partition.
PARTITIONS = 64
TOPICS = {"input.topics": "in", "output.topic": "out", "output.dead_letter_topic": "dead"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def read_metrics(port: int) -> dict[str, float]:
    """Each series, and each metric's sum over its labels. Nothing while the worker is not yet listening."""
    connection = http.client.HTTPConnection("127.0.0.1", port)
    try:
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
    except ConnectionError:
        return {}
    finally:
        connection.close()
    metrics: dict[str, float] = {}
    for name, labels, value in re.findall(r"^(\w+)(\{.*\})? (\S+)$", text, re.MULTILINE):
        for key in {name, name + labels}:
            metrics[key] = metrics.get(key, 0) + float(value)
    return metrics


def wait_for(worker: subprocess.Popen[bytes], port: int, name: str, least: int) -> tuple[float, dict[str, float]]:
    while (metrics := read_metrics(port)).get(name, 0) < least:
        if worker.poll() is not None:
            sys.exit(f"error: the worker ended with status {worker.returncode}")
        time.sleep(0.01)
    return time.monotonic(), metrics


def time_worker(command: list[str], records: int) -> tuple[float, dict[str, float]]:
    port = free_port()
    with subprocess.Popen([*command, "--set", f"http.listen=127.0.0.1:{port}"]) as worker:
        try:
            start, _ = wait_for(worker, port, "headtail_records_read_total", 1)
            end, metrics = wait_for(worker, port, "headtail_records_total", records)
        finally:
            worker.terminate()
    if worker.returncode != 0:
        sys.exit(f"error: the worker ended with status {worker.returncode}")
    return end - start, metrics


def count_results(command: list[str]) -> tuple[int, int]:
    """The distinct results on the output topic, and their entities."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as consumer:
        assert consumer.stdout
        entities = {result["id"]: len(result["entities"]) for result in map(json.loads, consumer.stdout)}
    return len(entities), sum(entities.values())


def measure(program: str, address: str, records: int, flags: list[str]) -> dict[str, object]:
    settings = [f"--set={key}={value}" for key, value in {"kafka.brokers": address, **TOPICS}.items()]
    sentences = itertools.cycle(Path("tests/cuda/sentences.txt").read_text().splitlines())
    lines = "".join(json.dumps({"id": str(number), "text": next(sentences)}) + "\n" for number in range(records))
    subprocess.run([program, "produce", *settings], input=lines.encode(), check=True)
    seconds, metrics = time_worker([program, "run", *settings, *flags], records)
    if metrics["headtail_nan_batches_total"]:
        sys.exit(f"error: {metrics['headtail_nan_batches_total']:.0f} batches gave a NaN")
    results, entities = count_results([program, "consume", *settings])
    if results != records:
        sys.exit(f"error: {results} results arrived for {records} records")
    return {
        "device": next(match[1] for name in metrics if (match := re.search(r'device="([^"]*)"', name))),
        "records_per_second": records / seconds,
        "pieces_per_second": metrics["headtail_pieces_total"] / seconds,
        "pieces_per_record": metrics["headtail_pieces_total"] / records,
        "entities_per_record": entities / records,
        "cpu_seconds": metrics["process_cpu_seconds_total"],
    }


def main(programs: Path, records: int, flags: list[str]) -> None:
    command = [str(programs / "embedded_broker"), str(PARTITIONS), *TOPICS.values()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as broker:
        assert broker.stdout
        address = broker.stdout.readline().strip()
        if not address:
            sys.exit("error: the embedded broker did not start")
        print(json.dumps(measure(str(programs / "headtail"), address, records, flags)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
