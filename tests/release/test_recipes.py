"""Each job of docs/recipes.md runs on a real broker, registry and Flink, and prints what the page shows."""

import re

import pytest
from support import flink, transcript
from support.kafka import wait_until
from support.program import ROOT, headtail

pytestmark = pytest.mark.release

INTRODUCTION, *JOBS = (ROOT / "docs/recipes.md").read_text().split("\n## ")


def table_of(job):
    return [line.strip("| ").split(" | ") for line in re.findall(r"^\|.*", job, re.M)[2:]]


def assert_step(stack, job, command, expected):
    shell = ["bash", "-eo", "pipefail", "-c", command]
    if command.startswith("kafka-topics.sh"):
        stack.run(f"/opt/kafka/bin/{command}")
    elif command.startswith("sql-client.sh"):
        rows = flink.run_sql(stack, command.split()[-1])
        assert rows and sorted(rows) == sorted(table_of(job))
    elif "curl" in command:
        # A busy machine may need longer than the page waits.
        wait_until(lambda: stack.run(shell, check=False) == expected, command, interval=0.5)
    else:
        assert stack.run(shell) == expected, command


def follow(stack, job):
    steps, workers = transcript.steps(job), []
    assert len(steps) == job.count("\n$ ") > 0
    try:
        for command, expected in steps:
            if command.endswith("&"):
                workers.append(stack.start("worker", command.removesuffix("&"), cwd=ROOT))
            else:
                assert_step(stack, job, command, expected)
    finally:
        for worker in workers:
            stack.stop(worker)


@pytest.fixture(scope="module")
def prepared(stack):
    """The private network does not reach the hub."""
    for path in ROOT.glob("examples/recipes/*.conf"):
        headtail("models", "pull", re.search(r'model = { name = "(.*?)"', path.read_text())[1])
    follow(stack, INTRODUCTION)
    return stack


@pytest.mark.parametrize("job", JOBS, ids=lambda job: re.sub(r"\W+", "-", job.partition("\n")[0].lower()))
def test_a_job_gives_what_the_page_shows(job, prepared):
    follow(prepared, job)
    assert prepared.run("headtail consume --dead-letters --set output.dead_letter_topic=dead-letters") == ""
