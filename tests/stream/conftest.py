import shutil
import subprocess

import pytest
from stream.kit import Fleet
from support.program import CACHE


@pytest.fixture
def fleet(kafka, tmp_path):
    with Fleet(kafka, tmp_path) as started:
        yield started


@pytest.fixture(params=["at-least-once", "exactly-once"])
def delivery(request):
    return {"kafka.delivery": request.param}


@pytest.fixture
def newest_librdkafka(monkeypatch):
    """Makes workers load conda-forge's newest librdkafka instead of the system's."""
    home = CACHE / "librdkafka"
    if not (home / "lib" / "librdkafka.so.1").exists():
        if not shutil.which("micromamba"):
            pytest.skip("micromamba is needed to fetch the newest librdkafka")
        subprocess.run(["micromamba", "create", "-qy", "-p", home, "-c", "conda-forge", "librdkafka"], check=True)
    monkeypatch.setenv("HT_TEST_LIBRARIES", str(home / "lib"))


@pytest.fixture(params=["system", pytest.param("newest", marks=pytest.mark.release)])
def either_librdkafka(request):
    if request.param == "newest":
        request.getfixturevalue("newest_librdkafka")
