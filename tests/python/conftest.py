"""The package as pip would lay it out, around the library that is already built. tests/release runs pip itself."""

import importlib
import os
import subprocess
import sys

import pytest
from support.fixtures import MODEL
from support.program import BUILD


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.check_output(["cmake", "--install", BUILD, "--component", "python", "--prefix", folder])
    return folder


@pytest.fixture(scope="session")
def ht(site):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        return importlib.import_module("headtail")


@pytest.fixture(scope="session")
def tagger(ht):
    with ht.Tagger(MODEL, threads=1) as running:
        yield running


@pytest.fixture
def python(site):
    """Starts a script in an interpreter of its own."""
    started = []

    def start(script, *arguments):
        command = [sys.executable, "-c", script, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(site)}, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
