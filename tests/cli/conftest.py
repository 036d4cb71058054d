import pytest
from cli import tiny


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The folder of a tiny nested model, with the types A and B."""
    return tiny.save(tmp_path_factory.mktemp("cli") / "tiny", tiny.nested())
