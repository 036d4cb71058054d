"""docker-compose.yml without a container engine: its own settings and commands, on the real broker, registry and
program, in a private network where its host names and ports are free. It needs root."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess

import pytest

from support import kafka, registry
from support.kafka import JAVA, wait_until
from support.program import BUILD, CACHE, ROOT

HOSTS = f"127.0.0.1 localhost kafka registry {socket.gethostname()}\n"


def configuration(*profiles):
    """The file as Docker Compose itself reads it."""
    tools = CACHE / "tools"
    if not (tools / "bin" / "docker-compose").exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", tools, "-c", "conda-forge", "docker-compose"], check=True)
    flags = [f"--profile={profile}" for profile in profiles]
    return json.loads(
        subprocess.check_output([tools / "bin/docker-compose", *flags, "config", "--format=json"], cwd=ROOT)
    )


class Stack:
    def __init__(self, folder):
        self.folder, self.services, self.processes = folder, configuration()["services"], []
        self.kafka_home, self.registry_home = kafka.install(), registry.install()
        (folder / "hosts").write_text(HOSTS)
        setup = f"ip link set lo up && mount --bind {folder}/hosts /etc/hosts && echo ready && exec sleep infinity"
        command = ["unshare", "--net", "--mount", "sh", "-c", setup]
        self.processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True))
        assert self.processes[0].stdout.readline() == b"ready\n"

    def java(self, *arguments):
        return shlex.join([*JAVA, "-cp", f"{self.kafka_home}/jars/*", *map(str, arguments)])

    def _inside(self, command, env, cwd):
        """The only changes are to what an image or a volume would hold."""
        command, env = ["sh", "-ec", command] if isinstance(command, str) else command, env or {}
        changes = {
            "/opt/kafka/bin/kafka-topics.sh": self.java("org.apache.kafka.tools.TopicCommand"),
            **{volume["target"]: volume["source"] for volume in self.services["worker"]["volumes"]},
        }
        for old, new in changes.items():
            whole = re.compile(rf"(?<![\w/]){re.escape(old)}\b")
            command = [whole.sub(new, str(word)) for word in command]
            env = {name: whole.sub(new, value) for name, value in env.items()}
        enter = ["nsenter", f"--target={self.processes[0].pid}", "--net", "--mount", f"--wd={cwd}"]
        return {"args": [*enter, *command], "env": os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"} | env}

    def run(self, command, env=None, cwd=ROOT, check=True):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 900}
        done = subprocess.run(**self._inside(command, env, cwd), **options)
        assert not check or done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
        return done.stdout if done.returncode == 0 else None

    def start(self, name, command, env=None, cwd=None):
        with (self.folder / f"{name}.log").open("wb") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "start_new_session": True}
            self.processes.append(subprocess.Popen(**self._inside(command, env, cwd or self.folder), **options))
        return self.processes[-1]

    def command_of(self, service):
        words = [*self.services[service]["entrypoint"], *self.services[service]["command"]]
        return [word.replace("$$", "$") for word in words]

    def wait_healthy(self, service):
        check = " ".join(self.services[service]["healthcheck"]["test"][1:])
        wait_until(lambda: self.run(check, check=False) is not None, service, interval=2)

    def up(self):
        """Kafka, the registry and the topics."""
        variables = self.services["kafka"]["environment"].items()
        settings = {name.removeprefix("KAFKA_").lower().replace("_", "."): value for name, value in variables}
        settings["log.dirs"] = shutil.copytree(self.kafka_home / "empty", self.folder / "data")
        (self.folder / "kafka.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        self.start("kafka", self.java("kafka.Kafka", "kafka.properties"))
        [jar] = self.registry_home.glob("*-runner.jar")
        self.start("registry", [*JAVA, "-jar", jar], self.services["registry"]["environment"])
        self.wait_healthy("kafka")
        self.run(self.command_of("topics"))
        subjects = f"curl -sf {self.services['worker']['environment']['HEADTAIL_REGISTRY_URL']}/subjects"
        wait_until(lambda: self.run(subjects, check=False), "the registry", interval=1)

    def stop(self, process):
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def down(self):
        for process in self.processes:
            if process.poll() is None:
                self.stop(process)


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    running = Stack(tmp_path_factory.mktemp("compose"))
    try:
        running.up()
        yield running
    finally:
        running.down()
