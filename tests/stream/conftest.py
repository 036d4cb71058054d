import pytest
from stream.kit import Fleet


@pytest.fixture
def fleet(kafka, tmp_path):
    with Fleet(kafka, tmp_path) as started:
        yield started


@pytest.fixture(params=["at-least-once", "exactly-once"])
def delivery(request):
    return {"kafka.delivery": request.param}
