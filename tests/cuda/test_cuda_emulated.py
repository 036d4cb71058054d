"""The module's own kernels and host code on the emulation: alone, under the engine, and under the worker."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from gpu_check import steps
from gpu_check.__main__ import report
from gpu_check.runner import NAN_WARNING, Runner
from headtail_train.oracle import random_model
from support.kafka import set_flags
from support.program import BUILD, ROOT, headtail, parse_lines

PROGRAMS = BUILD / "tests" / "cuda"
MODULES = Path(os.environ["HT_TEST_MODULES"]) / "tests" / "cuda"
EMULATED = MODULES / "emulated.so"
RESULTS = 'headtail_records_total{outcome="result"}'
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
    environment = os.environ | (env or {})
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=3600)
    return done.returncode, done.stdout + done.stderr


def passes(program, *arguments, env=None):
    status, output = run(program, EMULATED, *arguments, env=env)
    assert status == 0 and "[       OK ]" in output, output
    return output


def tag(model, device, env=None, module=EMULATED, status=0, time_algorithms="false"):
    flags = set_flags({"model.module": module, "model.time_algorithms": time_algorithms})
    line = json.dumps({"text": SENTENCES[0]}) + "\n"
    return headtail("tag", "-m", model, "--device", device, *flags, stdin=line, env=env, status=status)


def spans(result):
    return [(entity["start"], entity["end"], entity["type"]) for entity in result["entities"]]


def test_every_operation_matches_the_reference():
    passes("test_cuda_operations")


def test_gelu_without_its_epilogue():
    passes("test_cuda_operations", "*GELU", env={"HT_EMULATED_NO_GELU": "1"})


def test_long_wide_and_concurrent_batches():
    assert "512 pieces, 2 at once" in passes("test_cuda_batches")


@pytest.mark.release
def test_batches_as_large_as_an_h100s():
    assert "16896 pieces, 2 at once" in passes("test_cuda_batches", env={"HT_EMULATED_SMS": "132"})


@pytest.mark.parametrize(
    ("architecture", "cuda", "slots"),
    [(100, 12080, 1), (103, 13010, 1), (110, 13000, 1), (100, 13020, 2), (120, 13000, 2), (90, 13000, 2)],
)
def test_one_batch_at_a_time_where_cublas_cannot_run_two(architecture, cuda, slots):
    env = {"HT_EMULATED_ARCHITECTURE": str(architecture), "HT_EMULATED_CUBLAS": str(cuda)}
    assert f" {slots} at once" in passes("test_cuda_batches", "describes_itself", env=env)


@pytest.mark.parametrize("precision", ["fp16", "fp32"])
def test_a_whole_model_finds_the_entities_of_the_cpu(tiny, precision):
    assert ": 0 entities" not in passes("test_cuda_model", tiny, precision, "16")


@pytest.mark.parametrize("family", ["roberta", "xlm-roberta", "camembert", "distilbert", "electra"])
def test_each_family_finds_the_entities_of_the_cpu(family, tmp_path):
    assert ": 0 entities" not in passes("test_cuda_model", random_model(tmp_path, family=family), "fp16", "7")


@pytest.mark.release
def test_the_bundled_model_finds_the_entities_of_the_cpu():
    assert ": 0 entities" not in passes("test_cuda_model", ROOT / "models" / "genia-small", "fp16", "16")


@pytest.mark.release
def test_genia_on_the_real_encoder_finds_the_entities_of_the_cpu(tmp_path, sanitized):
    headtail("models", "pull", "genia", "--to", tmp_path / "genia", env=dict.fromkeys(sanitized, ""), timeout=3600)
    output = passes("test_cuda_model", tmp_path / "genia", "fp16", "6")
    assert ": 0 entities" not in output
    print(output)


@pytest.mark.release
@pytest.mark.parametrize("flags", [[], ["time-algorithms"]])
def test_full_load_finds_what_lone_sentences_do(tiny, flags):
    passes("test_cuda_load", tiny, *flags)


@pytest.mark.release
@pytest.mark.parametrize(("fault", "message"), [("WRONG", "in one run and"), ("NAN", "batches gave a NaN")])
def test_a_fault_that_only_large_batches_have_is_caught(tiny, fault, message):
    status, output = run("test_cuda_load", EMULATED, tiny, env={"HT_EMULATED_SMS": "4", f"HT_EMULATED_{fault}": "320"})
    assert status != 0 and message in output, output


def test_timing_takes_the_fastest_algorithm_and_checks_it_too(tiny):
    """The emulation's fastest algorithm is not its first. That it was taken shows when only that one is wrong."""
    wrong = {"HT_EMULATED_WRONG_FASTEST": "1"}
    tag(tiny, "cuda", wrong)
    assert "disagrees with the CPU" in tag(tiny, "cuda", wrong, status=1, time_algorithms="true").stderr


@pytest.mark.parametrize(
    ("module", "case", "message"),
    [
        ("missing_barrier", "attention 1 of 64", "nan, not"),
        ("swapped_dimension", "linear 128 to 64", "CUBLAS_STATUS_INVALID_VALUE"),
        ("swapped_dimension", "linear 67 to 131", "cublasLtMatmul's A is not"),
        ("early_read", "labels 9", "only CPU (reference) has words"),
    ],
)
def test_a_planted_fault_is_caught(module, case, message):
    status, output = run("test_cuda_operations", MODULES / f"{module}.so", case)
    assert status != 0 and message in output, output


def test_a_planted_fault_leaves_its_evidence_in_the_archive_of_gpu_check(tiny, tmp_path, monkeypatch, read_archive):
    monkeypatch.chdir(ROOT)
    module = MODULES / "swapped_dimension.so"
    check = Runner(tmp_path, tmp_path / "logs", deadline=2400)
    setup = steps.Setup(PROGRAMS, module, module, tmp_path, tiny, tiny, rehearsal=True)
    assert report(check, lambda: steps.run_tests(check, setup)) == 1
    files = read_archive(tmp_path)
    summary = files["summary.txt"]
    assert "FAILED  operations against the reference" in summary and f"FAILED  {tiny.name} under full load" in summary
    assert "cublasLtMatmul's A is not" in summary
    assert "CUBLAS_STATUS_INVALID_VALUE" in files["logs/01-operations-against-the-reference.log"]


@pytest.mark.parametrize(
    ("machine", "device", "message"),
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
def test_what_is_missing_is_named(tiny, machine, device, message):
    env = {f"HT_EMULATED_{key}": str(value) for key, value in machine.items()}
    done = tag(tiny, device, env, status=1)
    assert message in done.stderr and done.stdout == ""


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


def test_batches_with_a_nan_are_run_again_counted_and_logged_once(tiny, kafka, workers):
    source, sink = kafka.topics()
    settings = {"model.name": tiny, "model.device": "cuda", "model.module": EMULATED, "output.format": "json"}
    # Only a batch that is nearly full gives NaNs, so the check at start passes.
    worker = workers.start(source, sink, settings | {"model.cache": 0}, env={"HT_EMULATED_NAN": "224"}).wait_ready()
    assert worker.metrics()["headtail_nan_batches_total"] == 0
    record = json.dumps({"text": " ".join([SENTENCES[7], *[SENTENCES[3]] * 12])})
    for count in (1, 2):
        kafka.produce(source, [record])
        worker.wait_for(lambda count=count: worker.metrics()[RESULTS] == count, "the result")
        assert worker.metrics()["headtail_nan_batches_total"] >= count
    worker.stop()
    assert worker.log.count(NAN_WARNING) == 1

    on_cpu = headtail("tag", "-m", tiny, "--device", "cpu", "--precision", "fp32", stdin=record)
    expected = spans(json.loads(on_cpu.stdout))
    assert expected and NAN_WARNING not in on_cpu.stderr
    assert [spans(json.loads(message.value())) for message in kafka.read(sink)] == [expected, expected]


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
    # One batch only: a second one could meet the fault inside cuDNN, and report it first in other words.
    kafka.produce(source, records[4:5])
    assert "an illegal memory access" in worker.wait(status=1).log
    assert len(kafka.read(sink)) == 4 and kafka.committed(group, source).get(0, 0) <= 4

    kafka.produce(source, records[5:])
    workers.drain(source, sink, settings)
    results = {result["id"]: spans(result) for result in (json.loads(message.value()) for message in kafka.read(sink))}
    on_cpu = headtail("tag", "-m", tiny, "--device", "cpu", "--precision", "fp32", stdin="\n".join(records))
    assert results == {result["id"]: spans(result) for result in parse_lines(on_cpu.stdout)}
    assert any(results.values()) and kafka.read(sink + ".dlq") == []
    assert kafka.committed(group, source) == {0: len(records)}
