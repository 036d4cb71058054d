import pytest
from stream.kit import write_gene_model


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The flags for a model that calls the word "gene", and nothing else, DNA."""
    return "-m", write_gene_model(tmp_path_factory.mktemp("link") / "gene")
