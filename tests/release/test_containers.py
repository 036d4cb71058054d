"""All that can be checked of the Dockerfile and the manifests without a container engine or a cluster."""

import contextlib
import json
import shlex
import shutil
import string
import subprocess

import pytest
import yaml
from support import compose
from support.program import ROOT, headtail
from support.root import Root

pytestmark = pytest.mark.release


def manifests(name):
    return list(yaml.safe_load_all((ROOT / "conf" / "kubernetes" / name).read_text()))


def stages():
    """{name: (what it starts from, [(instruction, rest)])}"""
    found = {}
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        instruction, _, rest = line.partition(" ")
        if instruction == "FROM":
            base, _, name = rest.split()
            found[name] = base, (steps := [])
        elif found and line and not line.startswith("#"):
            steps.append((instruction, rest))
    return found


class Image:
    """A stage of the Dockerfile, replayed in a clean root. A stage that starts from another goes on in its root."""

    def __init__(self, name, built, context, arguments):
        base, steps = stages()[name]
        self.user, self.folder, self.variables, self.command = "0", "/", {}, []
        if base in built:
            self.root, self.folder = built[base].root, built[base].folder
        else:
            self.root = Root(context.parent / name, base.removesuffix("-slim"))
        for instruction, rest in steps:
            if instruction == "RUN":
                self.run(rest)
            elif instruction == "COPY":
                self.copy(rest.split(), built, context)
            elif instruction == "WORKDIR":
                self.run(f"mkdir -p {rest}")
                self.folder = rest
            elif instruction == "ARG":
                self.variables[rest] = arguments[rest]
            elif instruction == "ENV":
                pairs = string.Template(rest).substitute(self.variables).split()
                self.variables |= dict(pair.split("=") for pair in pairs)
            elif instruction == "USER":
                self.user = rest
            elif instruction in ("ENTRYPOINT", "CMD"):
                self.command += json.loads(rest)
            else:
                assert instruction == "EXPOSE"

    def run(self, script):
        return self.root.run(f"cd {self.folder} && {script}", self.variables, self.user)

    def copy(self, words, built, context):
        if words[0].startswith("--from="):
            context = built[words.pop(0).removeprefix("--from=")].root.folder
        source, target = words
        into = self.root.path(target if target.startswith("/") else f"{self.folder}/{target}")
        into.mkdir(parents=True, exist_ok=True)
        [path] = [context] if source == "." else context.glob(source.lstrip("/"))
        shutil.copytree(path, into, dirs_exist_ok=True) if path.is_dir() else shutil.copy(path, into)


def test_the_cpu_image_serves_a_baked_model_without_root_or_a_hub(kafka, tmp_path):
    context, built = tmp_path / "context", {}
    subprocess.run(["git", "clone", "--quiet", "--depth=1", f"file://{ROOT}", context], check=True)
    with contextlib.ExitStack() as roots:
        for name in ("build-cpu", "model", "cpu"):
            image = built[name] = Image(name, built, context, {"MODEL": "genia"})
            roots.callback(shutil.rmtree, image.root.folder, ignore_errors=True)
        assert image.run("id -u").strip() != "0"
        source, sink = kafka.topics()
        kafka.produce(source, [json.dumps({"text": "IL-2 acts on human T cells."})])
        image.variables |= {"HF_HUB_OFFLINE": "1", "HEADTAIL_KAFKA_BROKERS": kafka.address, "HEADTAIL_HTTP_LISTEN": ""}
        image.run(f"{shlex.join(image.command)} --drain --set input.topics={source} --set output.topic={sink}")
        [result] = kafka.read(sink)
        assert b"genia@" in result.value() and b"human T cells" in result.value()


def test_compose_reads_every_profile_and_what_it_names_exists():
    services = compose.configuration("gpu", "monitoring")["services"]
    assert services.keys() - compose.configuration()["services"].keys() == {"worker-gpu", "prometheus", "grafana"}
    for service in services.values():
        assert "image" in service or service["build"]["target"] in stages()
        assert all((ROOT / volume["source"]).exists() for volume in service.get("volumes", []))


def test_the_deployment_fits_the_schema_of_kubernetes_and_sets_known_keys():
    import kubernetes_validate

    settings, deployment = manifests("deployment.yaml")
    for manifest in (settings, deployment):
        kubernetes_validate.validate(manifest, "1.32", strict=True)
    assert "HEADTAIL_" not in headtail("tag", env=settings["data"]).stderr
    assert "HEADTAIL_KAFKA_BROKER" in headtail("tag", env={"HEADTAIL_KAFKA_BROKER": "x"}).stderr


def test_the_scaler_fits_the_schema_of_keda_and_watches_the_deployment_s_group():
    from cloudcoil.models.keda.v1alpha1 import ScaledObject

    [scaler], (settings, deployment) = manifests("scaling.yaml"), manifests("deployment.yaml")
    # A field that the schema lacks would be dropped.
    assert ScaledObject.model_validate(scaler).model_dump(by_alias=True, exclude_unset=True) == scaler
    assert scaler["spec"]["scaleTargetRef"]["name"] == deployment["metadata"]["name"]
    watched = scaler["spec"]["triggers"][0]["metadata"]
    assert [watched[key] for key in ("bootstrapServers", "consumerGroup", "topic")] == [
        settings["data"][f"HEADTAIL_{key}"] for key in ("KAFKA_BROKERS", "KAFKA_GROUP", "INPUT_TOPICS")
    ]
