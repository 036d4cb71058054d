"""The module's own kernels and host code on the emulation: alone, under the engine, and under the worker."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from headtail_train.oracle import random_model
from support.kafka import set_flags
from support.program import BUILD, ROOT, headtail, parse_lines

PROGRAMS = BUILD / "tests" / "cuda"
MODULES = Path(os.environ["HT_TEST_MODULES"]) / "tests" / "cuda"
EMULATED = MODULES / "emulated.so"
SENTENCES = (ROOT / "tests" / "cuda" / "sentences.txt").read_text().splitlines()


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("tiny"), smooth=True, lstm_layers=2)


@pytest.fixture(autouse=True)
def under_the_sanitizers(sanitized, monkeypatch, request):
    if "kafka" in request.fixturenames:
        request.getfixturevalue("kafka")  # The broker starts without them.
    for name, value in sanitized.items():
        monkeypatch.setenv(name, value)


def run(program, module, *arguments, env=None):
    command = [PROGRAMS / program, module, *arguments]
    done = subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True, timeout=600)
    return done.returncode, done.stdout + done.stderr


def passes(program, *arguments, env=None):
    status, output = run(program, EMULATED, *arguments, env=env)
    assert status == 0 and "[       OK ]" in output, output
    return output


def tag(model, device, env=None, module=EMULATED, status=0):
    flags = set_flags({"model.module": module})
    line = json.dumps({"text": SENTENCES[0]}) + "\n"
    return headtail("tag", "-m", model, "--device", device, *flags, stdin=line, env=env, status=status)


def spans(result):
    return [(entity["start"], entity["end"], entity["type"]) for entity in result["entities"]]


def test_every_operation_matches_the_reference():
    passes("test_cuda_operations")


def test_gelu_without_its_epilogue():
    passes("test_cuda_operations", "*GELU", env={"HT_EMULATED_NO_GELU": "1"})


def test_long_wide_and_concurrent_batches():
    passes("test_cuda_batches")


@pytest.mark.parametrize("precision", ["fp16", "fp32"])
def test_a_whole_model_finds_the_entities_of_the_cpu(tiny, precision):
    assert ": 0 entities" not in passes("test_cuda_model", tiny, precision)


@pytest.mark.release
def test_the_bundled_model_finds_the_entities_of_the_cpu():
    assert ": 0 entities" not in passes("test_cuda_model", ROOT / "models" / "genia-small")


@pytest.mark.parametrize(
    ("module", "case", "complaint"),
    [
        ("missing_barrier", "attention 1 of 64", "nan, not"),
        ("swapped_dimension", "linear 128 to 64", "CUBLAS_STATUS_INVALID_VALUE"),
        ("swapped_dimension", "linear 67 to 131", "cublasLtMatmul's A is not"),
        ("early_read", "labels 9", "only CPU (reference) has words"),
    ],
)
def test_a_planted_fault_is_caught(module, case, complaint):
    status, output = run("test_cuda_operations", MODULES / f"{module}.so", case)
    assert status != 0 and complaint in output, output


@pytest.mark.parametrize(
    ("machine", "device", "complaint"),
    [
        ({"DRIVER": 0}, "cuda", "no NVIDIA driver"),
        ({"DRIVER": 11080}, "cuda", "driver is too old: it runs CUDA 11.8"),
        ({"DEVICES": 0}, "cuda", "sees no GPU"),
        ({"DEVICES": 2}, "cuda:2", "there is no GPU 2: the driver sees 2"),
        ({"ARCHITECTURE": 70}, "cuda", "sm_70, is too old"),
        ({"ARCHITECTURE": 99}, "cuda", "no code for the architecture"),
        ({"MEMORY": 200}, "cuda", "out of memory"),
    ],
)
def test_what_is_missing_is_named(tiny, machine, device, complaint):
    env = {f"HT_EMULATED_{key}": str(value) for key, value in machine.items()}
    done = tag(tiny, device, env, status=1)
    assert complaint in done.stderr and done.stdout == ""


def test_a_gpu_that_disagrees_with_the_cpu_is_refused(tiny):
    wrong = {"HT_EMULATED_WRONG": "1"}
    assert "disagrees with the CPU" in tag(tiny, "cuda", wrong, status=1).stderr
    assert parse_lines(tag(tiny, "auto", wrong).stdout) == parse_lines(tag(tiny, "cpu", module="").stdout)


def test_auto_takes_the_gpu_and_shrinks_the_batch_to_fit(tiny, kafka, workers):
    settings = {"model.name": tiny, "model.module": EMULATED, "model.batch_pieces": 4096}
    worker = workers.start(*kafka.topics(), settings, env={"HT_EMULATED_MEMORY": "272"}).wait_ready()
    assert "GPU 0 (emulated GPU, sm_86)" in worker.log and "it agrees with the CPU" in worker.log
    assert 128 <= worker.metrics()["headtail_batch_capacity_pieces"] < 4096
    worker.stop()


def test_a_device_fault_stops_the_worker_and_loses_nothing(tiny, kafka, workers, tmp_path):
    source, sink = kafka.topics()
    records = [json.dumps({"id": str(index), "text": text}) for index, text in enumerate(SENTENCES[:8])]
    settings = {"model.name": tiny, "model.device": "cuda:1", "model.module": EMULATED, "output.format": "json"}
    group, fault = f"headtail.{sink}", tmp_path / "fault"

    kafka.produce(source, records[:4])
    worker = workers.start(source, sink, settings, env={"HT_EMULATED_FAULT": str(fault)})
    worker.wait_for(lambda: len(kafka.read(sink)) == 4, "the first results")
    assert "GPU 1 (emulated GPU" in worker.log
    fault.touch()
    kafka.produce(source, records[4:])
    assert "an illegal memory access" in worker.wait(status=1).log
    assert len(kafka.read(sink)) == 4 and kafka.committed(group, source).get(0, 0) <= 4

    workers.drain(source, sink, settings)
    results = {result["id"]: spans(result) for result in (json.loads(message.value()) for message in kafka.read(sink))}
    on_cpu = headtail("tag", "-m", tiny, "--device", "cpu", "--precision", "fp32", stdin="\n".join(records))
    assert results == {result["id"]: spans(result) for result in parse_lines(on_cpu.stdout)}
    assert any(results.values()) and kafka.read(sink + ".dlq") == []
    assert kafka.committed(group, source) == {0: len(records)}
