import os
import subprocess

import pytest

# These tests need the toolkit and the modules. scripts/cuda-check makes both, and runs them.
collect_ignore_glob = [] if "HT_TEST_MODULES" in os.environ else ["test_*.py"]


@pytest.fixture(scope="session")
def sanitized():
    """The environment in which a program without the sanitizers can load a module that has them."""
    runtimes = (subprocess.getoutput(f"gcc -print-file-name={name}") for name in ("libasan.so", "libstdc++.so"))
    return {"LD_PRELOAD": ":".join(runtimes), "ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}
