"""Every `sh` block of the manual runs as it stands, with Kafka where the defaults look for it."""

import os
import re

import pytest
from support.program import ROOT, headtail

pytestmark = pytest.mark.release

BLOCKS = [
    pytest.param(block, id=f"{page.relative_to(ROOT)}:{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*/README.md"))]
    for number, block in enumerate(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S))
]


@pytest.fixture(scope="module")
def fetched_models():
    """The private network does not reach the hub."""
    for name in os.listdir(ROOT / "models"):
        headtail("models", "pull", name)


@pytest.mark.parametrize("block", BLOCKS)
def test_a_block_runs(block, stack, fetched_models):
    stack.run(["bash", "-eo", "pipefail", "-c", block])
