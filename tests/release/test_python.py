"""The binding as docs/python.md installs and uses it, on a system that has none of Kafka's libraries."""

import re

import pytest
from support import transcript
from support.program import ROOT
from support.root import Root

pytestmark = pytest.mark.release

PAGE = (ROOT / "docs/python.md").read_text()
OFFLINE = {"HF_HUB_OFFLINE": "1"}
NOTEBOOK = """
import headtail, IPython.core.formatters
result = headtail.Tagger("genia-small").tag("The IL-2 gene is active.")
print(IPython.core.formatters.DisplayFormatter().format(result)[0]["text/html"])
"""
SPACY_PROCESSES = """
import spacy
nlp = spacy.blank("en")
nlp.add_pipe("headtail", config={"options": {"threads": 1}})
nlp.to_disk("/tmp/pipeline")
texts = [f"Sample {number} has the IL-2 gene." for number in range(8)]
for doc in spacy.load("/tmp/pipeline").pipe(texts, n_process=2, batch_size=2):
    print(doc[1], *doc.spans["sc"], sep="|")
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    [packages] = [command.partition(" install ")[2] for command, _ in transcript.steps(PAGE) if "apt-get" in command]
    with Root(tmp_path_factory.mktemp("python") / "root", "debian:12") as system:
        system.install(f"python3-venv git {packages}")
        system.clone("/src")
        yield system


def run_script(root, environment, script):
    root.path("/tmp/script.py").write_text(script)
    return root.run(f"{environment}/bin/python /tmp/script.py", OFFLINE)


def test_from_a_clone_the_page_s_examples_print_what_it_shows(root):
    root.run("python3 -m venv /cloned && cd /src && /cloned/bin/pip install --no-compile './python[spacy]'")
    report = root.run("cd /src && /cloned/bin/python -m doctest -v docs/python.md", OFFLINE)
    assert f"{PAGE.count('>>> ')} passed and 0 failed" in report
    assert "torch" not in root.run("/cloned/bin/pip list")
    assert run_script(root, "/cloned", SPACY_PROCESSES).split("\n") == [*(f"{n}|IL-2 gene|IL-2" for n in range(8)), ""]


def test_from_a_git_url_it_holds_every_model_and_draws_in_a_notebook(root):
    root.run("python3 -m venv /git && /git/bin/pip install --no-compile 'git+file:///src#subdirectory=python' ipython")
    root.run("diff -r /src/models /git/lib/python3*/site-packages/headtail/models")
    assert re.search(r"<mark[^>]*><mark[^>]*>IL-2<", run_script(root, "/git", NOTEBOOK))
