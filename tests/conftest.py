import os
from pathlib import Path

import pytest
from support.program import ROOT

pytest_plugins = ["support.kafka", "support.registry", "support.compose"]

# On tiny models PyTorch's threads only wait for each other, and on a busy machine for very long.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def corpora():
    """The folder of corpora, which is not part of the repository. Only `release` tests may ask for it."""
    folder = Path(os.environ.get("HT_TEST_CORPORA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no corpora in {folder}; set HT_TEST_CORPORA")
    return folder
