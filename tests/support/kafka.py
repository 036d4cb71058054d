"""A real Apache Kafka for tests, and `headtail run` as a process beside it.

    def test_something(kafka, workers):
        sentences, entities = kafka.topics("sentences", "entities")
        kafka.produce(sentences, [b'{"text": "IL-2 binds."}'])
        workers.drain(sentences, entities, {"model.name": folder, "output.format": "json"})
        [result] = kafka.read(entities)

A Broker is one KRaft node on free loopback ports, and a Cluster is three with a controller of their own.
Maven fetches Kafka once, into the cache.
"""

import fcntl
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, NewTopic

from support.program import CACHE, PROGRAM

VERSION = "4.1.1"
CLUSTER_ID = "headtail-test-cluster0"
POM = f"""<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>headtail</groupId><artifactId>test-broker</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{VERSION}</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId>
      <version>{VERSION}</version></dependency>
  </dependencies>
</project>
"""
JAVA = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xshare:auto"]
PATIENCE = 180  # Seconds. Only a failing test waits this long.
QUIET = {"log_level": 0}

BROKER_SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "group.consumer.min.session.timeout.ms": 1000,
    "group.consumer.session.timeout.ms": 8000,
    "group.consumer.min.heartbeat.interval.ms": 500,
    "group.consumer.heartbeat.interval.ms": 2000,
    "log.cleaner.enable": "false",
    "log.retention.ms": -1,
    "log.index.size.max.bytes": 65536,
    "num.network.threads": 1,
    "num.io.threads": 2,
    "background.threads": 2,
    "broker.session.timeout.ms": 6000,
    "broker.heartbeat.interval.ms": 1000,
}


_given_ports = set()


def free_port():
    """Never the same one twice, because its first user may not be listening yet, or be about to restart."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        if port not in _given_ports:
            _given_ports.add(port)
            return port


def wait_until(condition, what, timeout=PATIENCE, interval=0.1):
    """Returns the condition's first true value. `what` may be a function, called only to explain a failure."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what() if callable(what) else what}"
        time.sleep(interval)
    return value


def _write_properties(path, settings):
    path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))


def install():
    """Fetches the jars and formats an empty log folder, once for all test runs."""
    home = CACHE / f"kafka-{VERSION}"
    home.mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "ready").exists():
            (home / "pom.xml").write_text(POM)
            fetch = ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
            subprocess.run(fetch, cwd=home, check=True, env={**os.environ, "MAVEN_OPTS": " ".join(JAVA[1:])})
            shutil.rmtree(home / "empty", ignore_errors=True)
            _write_properties(home / "format.properties", Broker.settings(home / "empty", {"PLAINTEXT": 1}, 2))
            tool = ["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", "format.properties"]
            subprocess.run([*JAVA, "-cp", "jars/*", *tool], cwd=home, check=True, capture_output=True)
            (home / "ready").touch()
    return home


class Broker:
    """One node. `listeners` adds {name: security protocol} beside PLAINTEXT; `settings` are the broker's own."""

    replicas = 1

    def __init__(self, folder, listeners=None, settings=None):
        self.home, self.folder, self.process = install(), Path(folder), None
        protocols = {"PLAINTEXT": "PLAINTEXT", **(listeners or {})}
        self.ports = {name: free_port() for name in protocols}
        self.address = self.listener("PLAINTEXT")
        self._names = itertools.count()
        shutil.copytree(self.home / "empty", self.folder / "data")
        everything = self.settings(self.folder / "data", self.ports, free_port(), protocols) | (settings or {})
        _write_properties(self.folder / "server.properties", everything)

    @staticmethod
    def settings(data, ports, controller_port, protocols=None):
        listeners = ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())
        protocols = {"CONTROLLER": "PLAINTEXT", "PLAINTEXT": "PLAINTEXT", **(protocols or {})}
        return BROKER_SETTINGS | {
            "log.dirs": data,
            "listeners": f"{listeners},CONTROLLER://127.0.0.1:{controller_port}",
            "advertised.listeners": listeners,
            "controller.quorum.voters": f"1@127.0.0.1:{controller_port}",
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, kind in protocols.items()),
        }

    def listener(self, name):
        return f"127.0.0.1:{self.ports[name]}"

    def launch(self):
        with (self.folder / "broker.log").open("ab") as log:
            command = [*JAVA, "-cp", f"{self.home}/jars/*", "kafka.Kafka", self.folder / "server.properties"]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def start(self):
        self.launch()
        self.admin = AdminClient(self.client_settings({"reconnect.backoff.max.ms": 200}))
        wait_until(self._answers, "the broker")
        return self

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "broker.log").read_text()
        try:
            return self.admin.list_topics(timeout=1).brokers
        except KafkaException:
            return False

    def stop(self, clean=False):
        """Keeps the data and the ports, so that `start` brings the same broker back."""
        if self.process:
            self.admin = None
            self.process.send_signal(signal.SIGTERM if clean else signal.SIGKILL)
            self.process.wait()
            self.process = None

    def restart(self, clean=False):
        self.stop(clean)
        self.start()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()

    def client_settings(self, more=None):
        return {"bootstrap.servers": self.address, **QUIET, **(more or {})}

    def create(self, name, partitions=1, config=None, on=None):
        """Creates a topic of exactly this name, and waits for its leaders. `on` lists the ids of its brokers."""
        placement = {"replica_assignment": [on] * partitions} if on else {"replication_factor": self.replicas}
        self.admin.create_topics([NewTopic(name, partitions, config=config or {}, **placement)])[name].result(PATIENCE)

        def led():
            found = self.admin.list_topics(name, timeout=PATIENCE).topics[name].partitions
            return len(found) == partitions and all(partition.leader > 0 for partition in found.values())

        wait_until(led, f"topic {name}", interval=0.02)
        return name

    def delete(self, name):
        self.admin.delete_topics([name])[name].result(PATIENCE)
        wait_until(lambda: name not in self.admin.list_topics(timeout=PATIENCE).topics, f"{name} to go", interval=0.02)

    def configure(self, topic, key, value):
        """Changes one of a topic's settings, and waits until a broker shows it."""
        entry = ConfigEntry(key, str(value), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", topic, incremental_configs=[entry])
        self.admin.incremental_alter_configs([resource])[resource].result(PATIENCE)

        def shown():
            return self.admin.describe_configs([resource])[resource].result(PATIENCE)[key].value == str(value)

        wait_until(shown, f"{key} of {topic}", interval=0.02)
        self.catch_up()

    def catch_up(self):
        """Waits until earlier changes to settings and ACLs hold. A broker applies changes in order."""
        self.topic("later")

    def topic(self, stem, partitions=1, config=None):
        """Creates a topic with a name that no other test has."""
        return self.create(f"{stem}-{next(self._names)}", partitions, config)

    def topics(self, source="in", sink="out", partitions=1):
        """An input and an output topic. The output's dead-letter topic, its name and ".dlq", is created too."""
        names = self.topic(source, partitions), self.topic(sink, partitions)
        self.create(names[1] + ".dlq")
        return names

    def produce(self, topic, records, settings=None):
        """A record is a value (bytes, str or None) or a dict of Producer.produce's arguments."""
        failures = []
        defaults = {"enable.idempotence": True, "message.max.bytes": 64 << 20, "partitioner": "murmur2_random"}
        producer = Producer(self.client_settings(defaults | (settings or {})))
        producer.list_topics(topic, timeout=PATIENCE)
        for record in records:
            arguments = record if isinstance(record, dict) else {"value": record}
            while len(producer) > 50_000:
                producer.poll(0.05)
            producer.produce(topic, on_delivery=lambda error, _: error and failures.append(error), **arguments)
        assert producer.flush(PATIENCE) == 0 and not failures, failures[:3]

    def partitions(self, topic):
        return sorted(self.admin.list_topics(topic, timeout=PATIENCE).topics[topic].partitions)

    def consumer(self, settings=None):
        defaults = {"group.id": "test-reader", "enable.auto.commit": False, "fetch.wait.max.ms": 20}
        return Consumer(self.client_settings(defaults | (settings or {})))

    def read(self, topic, at_least=0, timeout=PATIENCE):
        """All committed messages of a topic, in order within each partition. Waits for `at_least` of them."""
        consumer = self.consumer({"enable.partition.eof": True, "isolation.level": "read_committed"})
        unfinished = set(self.partitions(topic))
        consumer.assign([TopicPartition(topic, partition, -2) for partition in unfinished])
        messages, deadline = [], time.monotonic() + timeout
        try:
            while unfinished or len(messages) < at_least:
                assert time.monotonic() < deadline, f"{topic} has {len(messages)} messages, not {at_least}"
                if (message := consumer.poll(0.2)) is None:
                    continue
                if not message.error():
                    messages.append(message)
                    unfinished.add(message.partition())
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
        finally:
            consumer.close()
        return messages

    def committed(self, group, topic):
        """{partition: offset} for the partitions that the group has committed."""
        consumer = self.consumer({"group.id": group, "isolation.level": "read_uncommitted"})

        def ask():
            try:
                return consumer.committed([TopicPartition(topic, p) for p in self.partitions(topic)], timeout=10)
            except KafkaException:  # The coordinator may be moving.
                return None

        try:
            found = wait_until(ask, f"the offsets of {group}")
        finally:
            consumer.close()
        return {entry.partition: entry.offset for entry in found if entry.offset >= 0}


class Cluster(Broker):
    """Three brokers, by id in `nodes`, and a controller. Topics have three replicas, of which two must be in sync."""

    replicas = 3
    INTERNAL_PARTITIONS = 3

    def __init__(self, folder):
        self.folder, self._names = Path(folder), itertools.count()
        voter = f"127.0.0.1:{free_port()}"
        common = {"controller.quorum.voters": f"1@{voter}", "min.insync.replicas": 2}
        for log in ("offsets.topic", "transaction.state.log"):
            common |= {f"{log}.replication.factor": 3, f"{log}.num.partitions": self.INTERNAL_PARTITIONS}
        common |= {"transaction.state.log.min.isr": 2}
        listener = f"CONTROLLER://{voter}"
        self.controller = self._node(1, common | {"process.roles": "controller", "listeners": listener})
        self.nodes = {number: self._node(number, common | {"process.roles": "broker"}) for number in (2, 3, 4)}
        self.address = ",".join(node.address for node in self.nodes.values())

    def _node(self, number, settings):
        node = Broker(self.folder / str(number))
        listeners = settings.get("listeners", f"PLAINTEXT://{node.address}")
        own = {"node.id": number, "listeners": listeners, "advertised.listeners": listeners}
        _write_properties(
            node.folder / "server.properties", Broker.settings(node.folder / "data", {}, 0) | settings | own
        )
        meta = {
            "version": 1,
            "cluster.id": CLUSTER_ID,
            "node.id": number,
            "directory.id": f"headtail-test-folder{number}A",
        }
        _write_properties(node.folder / "data" / "meta.properties", meta)
        return node

    def start(self):
        for node in [self.controller, *self.nodes.values()]:
            node.launch()
        self.admin = AdminClient(self.client_settings({"reconnect.backoff.max.ms": 200}))
        self.wait_in_sync()
        return self

    def stop(self, clean=False):
        self.admin = None
        for node in [*self.nodes.values(), self.controller]:
            node.stop(clean)

    def metadata(self):
        try:
            return self.admin.list_topics(timeout=2)
        except KafkaException:
            return None

    def wait_in_sync(self):
        """Waits until all brokers are up, and every replica is in sync."""

        def in_sync():
            assert all(node.process.poll() is None for node in self.nodes.values()), f"a broker in {self.folder} died"
            if not (found := self.metadata()) or len(found.brokers) < len(self.nodes):
                return False
            partitions = [each for topic in found.topics.values() for each in topic.partitions.values()]
            return all(len(each.isrs) == len(each.replicas) and each.leader > 0 for each in partitions)

        wait_until(in_sync, "all replicas", interval=0.3)

    def leader(self, topic, partition=0):
        return wait_until(self.metadata, "metadata").topics[topic].partitions[partition].leader

    def coordinator(self, internal_topic, name):
        """The broker that coordinates a group or a transactional id. It follows from Java's hash of the name."""
        code = 0
        for character in name:
            code = (31 * code + ord(character)) & 0xFFFFFFFF
        return self.leader(internal_topic, abs(code - (code >> 31 << 32)) % self.INTERNAL_PARTITIONS)


def set_flags(settings):
    """`--set` flags for a dict of settings. Lists and booleans are written as JSON."""
    pairs = ((key, json.dumps(value) if isinstance(value, list | bool) else value) for key, value in settings.items())
    return [flag for key, value in pairs for flag in ("--set", f"{key}={value}")]


class Worker:
    """One `headtail run`. It serves HTTP on a free port, and its standard error goes to a file."""

    def __init__(self, log_path, settings, *flags, env=None, program=PROGRAM, stderr=None, prefix=()):
        self.port, self.log_path = free_port(), log_path
        command = [*prefix, program, "run", *set_flags({"http.listen": f"127.0.0.1:{self.port}", **settings}), *flags]
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=stderr or log, env=os.environ | (env or {}))

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def get(self, path):
        """(status, body), or (None, "") while nothing listens."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://127.0.0.1:{self.port}{path}", timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()
        except OSError:
            return None, ""

    def metrics(self):
        """{'name{label="value"}': number}"""
        samples = (line.rsplit(" ", 1) for line in self.get("/metrics")[1].splitlines() if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    def wait_for(self, condition, what):
        """Like wait_until, but fails at once, with the log, if the worker exits."""

        def checked():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, f"the worker exited with {self.process.returncode}:\n{self.log}"
            return value

        return wait_until(checked, lambda: f"{what}:\n{self.log}")

    def wait_ready(self):
        self.wait_for(lambda: self.get("/readyz")[0] == 200, "/readyz")
        return self

    def wait_log(self, text):
        self.wait_for(lambda: text in self.log, repr(text))
        return self

    def wait(self, status=0, timeout=PATIENCE):
        """Waits for the exit; `status=None` accepts any."""
        wait_until(lambda: self.process.poll() is not None, lambda: f"the exit:\n{self.log}", timeout, 0.02)
        assert status is None or self.process.returncode == status, f"exit {self.process.returncode}:\n{self.log}"
        return self

    def stop(self, status=0):
        self.process.terminate()
        return self.wait(status)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Workers:
    """Starts workers on one broker, and kills those that a test leaves running."""

    def __init__(self, broker, folder):
        self.broker, self.folder, self.started = broker, Path(folder), []

    def start(self, source, sink, settings=None, *flags, **options):
        base = {"kafka.brokers": self.broker.address, "input.topics": source, "output.topic": sink, "model.threads": 1}
        log_path = self.folder / f"worker-{len(self.started)}.log"
        self.started.append(Worker(log_path, base | (settings or {}), *flags, **options))
        return self.started[-1]

    def drain(self, source, sink, settings=None, *flags, status=0, **options):
        """Runs `headtail run --drain` to its end."""
        return self.start(source, sink, settings, "--drain", *flags, **options).wait(status)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.started:
            worker.kill()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """A broker that all tests share. A test that stops it starts it again, whatever happens."""
    with Broker(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture
def workers(kafka, tmp_path):
    with Workers(kafka, tmp_path) as started:
        yield started
