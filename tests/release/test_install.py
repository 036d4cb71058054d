"""What is committed, built and installed on systems that have nothing else, so that a missing dependency shows."""

import json
import shutil

import pytest
from support.program import ROOT
from support.root import Root

pytestmark = pytest.mark.release

TEXT = "The IL-2 receptor alpha gene is active in human T cells."


def assert_serves_a_topic(root, kafka):
    source, sink = kafka.topics()
    kafka.produce(source, [json.dumps({"text": TEXT})])
    root.run(
        f"cd / && headtail run --drain --set kafka.brokers={kafka.address} --set input.topics={source} "
        f"--set output.topic={sink} --set output.format=json --set http.listen="
    )
    [message] = kafka.read(sink)
    assert "human T cells" in [entity["text"] for entity in json.loads(message.value())["entities"]]


def assert_example_builds(root, prefix):
    example, model = f"{prefix}/share/headtail/examples/library", f"{prefix}/share/headtail/models/genia-small"
    root.run(f"cc -Wall -Werror {example}/tag.c $(pkg-config --cflags --libs headtail) -o /tmp/tag")
    root.run(f"cmake -S {example} -B /tmp/example -G Ninja && cmake --build /tmp/example")
    for program in ("/tmp/tag", "/tmp/example/tag"):
        assert "human T cells (cell_type" in root.run(f"{program} {model} '{TEXT}'")


@pytest.mark.parametrize("system", ["debian:12", "ubuntu:24.04"])
def test_the_demo_then_an_install_and_a_package(system, kafka, tmp_path):
    with Root(tmp_path / "builder", system) as root:
        root.clone("/src")
        shown = root.run("/src/scripts/demo")
        assert "Installing with apt-get" in shown and "protein" in shown and "warning:" not in shown
        root.run("! command -v python3 && ! command -v java")

        root.run("cd /src && scripts/setup --package && cpack --config build/CPackConfig.cmake -B /package")
        [package] = root.path("/package").glob("*.deb")
        package = shutil.copy(package, tmp_path)
        root.run("cmake --install /src/build && ldconfig && rm -r /src /package")
        assert_serves_a_topic(root, kafka)
        assert_example_builds(root, "/usr/local")

    with Root(tmp_path / "user", system) as root:
        shutil.copy(package, root.path("/tmp/headtail.deb"))
        root.install("/tmp/headtail.deb")
        assert_serves_a_topic(root, kafka)
        assert "protein" in root.run("headtail demo && test -f /usr/share/headtail/schemas/entities.avsc")
        root.install("gcc libc6-dev pkg-config cmake ninja-build")
        assert_example_builds(root, "/usr")


def test_the_trainer_installs_from_a_wheel_and_from_git(tmp_path):
    sentence = {"tokens": ["IL", "-", "2", "binds"], "entities": [{"start": 0, "end": 3, "type": "protein"}]}
    with Root(tmp_path / "root", "debian:12") as root:
        root.install("python3-venv git")
        root.clone("/src")
        root.path("/tmp/labelled.jsonl").write_text((json.dumps(sentence) + "\n") * 40)
        shutil.copytree(ROOT / "models" / "genia-small", root.path("/tmp/start"))
        root.run("python3 -m venv /venv && /venv/bin/pip wheel --no-deps --wheel-dir /tmp/wheel /src/training")
        for number, source in enumerate(["/tmp/wheel/*.whl", "'git+file:///src#subdirectory=training'"]):
            root.run(f"/venv/bin/pip install --no-compile --no-cache-dir {source} && mv /src /elsewhere")
            root.run(f"/venv/bin/headtail-train train /tmp/labelled.jsonl --start /tmp/start --epochs 1 -o /{number}")
            assert root.path(f"/{number}/headtail.json").exists()
            root.run("/venv/bin/pip uninstall --yes headtail-train && mv /elsewhere /src")
