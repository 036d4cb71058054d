import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))  # For gpu_check.

# These tests need the toolkit and the modules. scripts/cuda-check makes both, and runs them.
collect_ignore_glob = [] if "HT_TEST_MODULES" in os.environ else ["test_cuda_*.py"]


@pytest.fixture(scope="session")
def sanitized():
    """The environment in which a program without the sanitizers can load a module that has them."""
    runtimes = (subprocess.getoutput(f"gcc -print-file-name={name}") for name in ("libasan.so", "libstdc++.so"))
    # GCC 12 guesses the bounds of a loaded module's thread-local block from its address. For some addresses the
    # guess is wrong, and the leak check then crashes.
    address = "exitcode=99:intercept_tls_get_addr=0"
    return {"LD_PRELOAD": ":".join(runtimes), "ASAN_OPTIONS": address, "UBSAN_OPTIONS": "exitcode=99"}


@pytest.fixture
def read_archive():
    """Gives {name: text} for the archive that scripts/gpu-check left in a folder."""

    def read(folder):
        with tarfile.open(folder / "gpu-check.tar.gz") as archive:
            return {each.name.partition("/")[2]: archive.extractfile(each).read().decode() for each in archive}

    return read
