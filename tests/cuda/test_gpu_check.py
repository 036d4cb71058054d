"""What scripts/gpu-check does without a toolkit: its deadline, its archive, and what it takes along."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from gpu_check import pack, runner, steps
from gpu_check.__main__ import report
from gpu_check.runner import Runner, StoppedError
from support.program import BUILD, PROGRAM, ROOT


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def wait_until(condition):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def test_the_deadline_ends_the_check_and_leaves_its_evidence(tmp_path, capsys, read_archive):
    check = Runner(tmp_path, tmp_path / "logs", deadline=3)

    def work():
        check.measure("early", ["echo", json.dumps({"pieces_per_second": 7, "device": "none"})])
        check.run("hangs", ["sh", "-c", "sleep 600 & echo child $!; wait"], share=1)
        check.run("late", ["true"])

    assert report(check, work) == 1
    files = read_archive(tmp_path)
    assert files["summary.txt"] == capsys.readouterr().out
    assert 'the deadline of 3 s was reached during "hangs"' in files["summary.txt"]
    assert json.loads(files["figures.jsonl"]) == {"name": "early", "pieces_per_second": 7, "device": "none"}
    assert files.keys() == {"summary.txt", "figures.jsonl", "logs/01-early.log", "logs/02-hangs.log"}
    wait_until(lambda: has_ended(int(files["logs/02-hangs.log"].removeprefix("child "))))


def test_a_command_that_hangs_leaves_time_for_the_others(tmp_path):
    check = Runner(tmp_path, tmp_path / "logs", deadline=600)
    assert check.run("hangs", ["sleep", "600"], share=0.0005) is None
    assert check.run("next", ["echo", "ran"]) == "ran\n"
    assert check.failures == ["hangs"]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo PASSED; exit 3", "exit status 3"),
        ("echo PASSED; kill -SEGV $$", "signal 11"),
        ("echo '[ RUN      ] the last case'; exit 1", "the last case"),
        ("echo never started", 'its output lacks "PASSED"'),
        ("echo PASSED; echo 'headtail: warning: GPU 0 gave a NaN or an infinity'", "run again after a NaN"),
    ],
)
def test_a_failure_is_named_and_the_check_goes_on(tmp_path, read_archive, script, reason):
    check = Runner(tmp_path, tmp_path / "logs", deadline=600)

    def work():
        check.run("first", ["sh", "-c", script], expect="PASSED")
        check.run("second", ["true"])

    assert report(check, work) == 1
    summary = read_archive(tmp_path)["summary.txt"]
    assert reason in summary and "ok      second" in summary and "Failed: first\n" in summary


def test_the_first_errors_of_a_long_log_are_printed_once_and_kept(tmp_path, capsys, read_archive):
    script = """
print("starting")
for number in range(30000):
    print(f"[ RUN      ] case {number}\\n[  ERROR   ] --- wrong {number}\\n[  FAILED  ] case {number}")
raise SystemExit(1)
"""
    check = Runner(tmp_path, tmp_path / "logs", deadline=600)
    for name in ("first", "second"):
        check.run(name, [sys.executable, "-c", script], env={"PYTHONUNBUFFERED": ""})
    printed = capsys.readouterr().out
    assert printed.count("wrong 0\n") == 1 and "the same errors as in: first" in printed and len(printed) < 500
    log = read_archive(tmp_path)["logs/01-first.log"]
    assert "wrong 0\n" in log and "wrong 29999\n" in log and len(log) < runner.MAX_LOG_BYTES + 100


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_archive_is_there_when_the_script_is_ended_from_outside(tmp_path, read_archive, number):
    started = tmp_path / "started"
    tools = {"nvcc": "", "nvidia-smi": "echo 9.0, stand-in", "cmake": f"echo slow; echo $$ >{started}; exec sleep 600"}
    for name, script in tools.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with subprocess.Popen([ROOT / "scripts" / "gpu-check", "--out", tmp_path], env=env) as check:
        wait_until(lambda: started.exists() and started.read_text())
        check.send_signal(number)
    files = read_archive(tmp_path)
    assert check.returncode != 0 and files["logs/01-find-the-GPU.log"] == "9.0, stand-in\n"
    if number == signal.SIGKILL:
        os.kill(int(started.read_text()), signal.SIGKILL)
    else:
        assert "received SIGTERM" in files["summary.txt"] and files["logs/02-configure-the-module.log"] == "slow\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            ["--only", "tests,speed"],
            'there is no step "speed"; the steps are tests, turing, worker, timing, sanitizers',
        ),
        (["--deadline", "nan"], "--deadline"),
        (["--model", "/nowhere"], "is not a model's folder"),
        (["--out", "/dev/null/logs"], "cannot write /dev/null/logs"),
    ],
)
def test_a_wrong_flag_is_refused_before_any_work(flags, message):
    done = subprocess.run([ROOT / "scripts" / "gpu-check", *flags], capture_output=True, text=True)
    assert done.returncode != 0 and message in done.stderr and done.stdout == ""


def test_every_sanitizer_run_is_held_to_our_kernels(tmp_path, read_archive):
    """compute-sanitizer starts no program without a driver. This stand-in prints what it was asked, and runs none."""
    stand_in = tmp_path / "compute-sanitizer"
    stand_in.write_text('#!/bin/sh\necho --kernel-name\necho "$@"\n')
    stand_in.chmod(0o755)
    check = Runner(tmp_path, tmp_path / "logs", deadline=600)
    unused = Path("unused")
    steps.run_sanitizers(check, steps.Setup(unused, unused, unused, tmp_path, unused, unused, rehearsal=False))
    logs = [text for name, text in read_archive(tmp_path).items() if name.startswith("logs/")]
    assert any("--tool memcheck" in log for log in logs)
    assert all("--kernel-name kns=_ZN2ht" in log for log in logs) and len(check.failures) == len(logs)


def test_what_is_taken_along_fits_in_64_mib(monkeypatch):
    monkeypatch.chdir(ROOT)
    files = pack.source_files()
    assert {path.parts[1] for path in files if path.match("models/*/*")} == {"genia-small"}
    libraries = pack.libraries_of(PROGRAM)
    assert "librdkafka.so.1" in libraries and not libraries.keys() & {"libc.so.6", "libstdc++.so.6"}
    everything = [*files, *libraries.values(), *pack.programs_in(BUILD)]
    assert sum(path.stat().st_size for path in everything) < pack.MAX_BYTES


def test_too_much_to_take_along_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(pack, "MAX_BYTES", 1 << 20)
    with pytest.raises(StoppedError, match="the largest are models/genia-small/"):
        pack.write_upload(tmp_path / "upload.tar.gz")
