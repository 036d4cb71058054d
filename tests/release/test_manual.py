"""Every `sh` block of the manual runs as it stands, with Kafka where the defaults look for it."""

import re
import subprocess

import pytest
from support import transcript
from support.program import ROOT, headtail, parse_lines

pytestmark = pytest.mark.release

BLOCKS = [
    pytest.param(block, id=f"{page.relative_to(ROOT)}:{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*/README.md"))]
    for number, block in enumerate(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S))
]


@pytest.fixture(scope="module")
def fetched_models():
    """The private network does not reach the hub."""
    for model in parse_lines(headtail("models", "--json").stdout):
        headtail("models", "pull", model["name"])


@pytest.mark.parametrize("block", BLOCKS)
def test_a_block_runs(block, stack, fetched_models):
    stack.run(["bash", "-eo", "pipefail", "-c", block])


def test_the_readme_opens_with_what_the_program_prints():
    [(command, shown), *_] = transcript.steps((ROOT / "README.md").read_text())
    assert subprocess.check_output(["bash", "-c", command], cwd=ROOT, text=True).rstrip() == shown.rstrip()
