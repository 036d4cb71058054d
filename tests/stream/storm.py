"""The fault test: groups of three workers on twelve partitions, fed all the while, under a seeded series of faults."""

import io
import random
import signal
import struct
import threading
import time

import fastavro
from confluent_kafka import Producer
from stream.checker import judge
from stream.kit import Fleet, text_of
from support.kafka import PATIENCE, wait_until

WORKERS, PARTITIONS = 3, 12
# Seconds, of a session and of a transaction. A cluster takes 6 to replace a broker, and workers should outlast that.
TIMEOUT, CLUSTER_TIMEOUT = 3, 12


class Group:
    """Workers of one delivery mode, with an output topic of their own."""

    def __init__(self, broker, folder, source, settings, properties, timeout, may_get_stuck):
        folder.mkdir()
        self.may_get_stuck = may_get_stuck
        self.fleet, self.source, self.sink = Fleet(broker, folder), source, broker.topic("out", PARTITIONS - 5)
        broker.create(self.sink + ".dlq", 2)
        if "group.protocol=consumer" not in properties:
            properties = [*properties, f"session.timeout.ms={timeout * 1000}", "heartbeat.interval.ms=300"]
        if settings["kafka.delivery"] == "exactly-once":
            properties = [*properties, f"transaction.timeout.ms={timeout * 1000}"]
        self.settings = {"output.format": "avro", "kafka.properties": properties, **settings}
        self.fleet.mood("slow 15")  # So that every fault finds work in flight.
        self.workers, self.stopping = [], []

    def add(self):
        """A worker's transactional id is given here, so that its coordinator can be found."""
        name, properties = f"{self.sink}-{len(self.fleet.started)}", self.settings["kafka.properties"]
        if self.settings["kafka.delivery"] == "exactly-once":
            properties = [*properties, f"transactional.id={name}"]
        self.workers.append(self.fleet.start(self.source, self.sink, self.settings | {"kafka.properties": properties}))
        self.workers[-1].transactional_id = name

    def take(self, dice):
        return self.workers.pop(dice.randrange(len(self.workers)))

    def check_alive(self):
        for worker in [each for each in self.workers if each.process.poll() is not None]:
            assert self.may_get_stuck and "producers are stuck in librdkafka" in worker.log, (
                f"a worker gave up:\n{worker.log}"
            )
            self.workers.remove(worker)
            self.add()

    def is_done(self, ends):
        self.check_alive()
        return self.fleet.broker.committed(f"headtail.{self.sink}", self.source) == ends


class Storm:
    timeout = TIMEOUT

    def __init__(self, broker, registry, folder, seed, modes, properties=(), may_get_stuck=False):
        """With `may_get_stuck`, a worker that exits over stuck producers is started again. No other exit is allowed."""
        self.broker, self.registry, self.dice = broker, registry, random.Random(seed)
        self.source = broker.topic("in", PARTITIONS)
        settings = {mode: {"kafka.delivery": mode, "registry.url": registry.url} for mode in modes}
        self.groups = {
            mode: Group(broker, folder / mode, self.source, settings[mode], properties, self.timeout, may_get_stuck)
            for mode in modes
        }
        self.frozen_seconds = 9.5 if "group.protocol=consumer" in properties else self.timeout + 1.5
        self.sent, self.allowed, self.ends, self.failures = 0, 0, {}, []
        self.schema = self.new_schema()
        self.story = []

    def new_schema(self):
        """One that no worker has seen, so that the registry is needed."""
        fields = [{"name": "text", "type": "string"}]
        schema = {"type": "record", "name": f"R{self.dice.getrandbits(60)}", "fields": fields}
        return self.registry.register(f"{self.source}-value", schema), fastavro.parse_schema(schema)

    def value(self, number):
        if number % 97 == 50:
            return b"bad %d" % number
        schema_id, schema = self.schema
        body = io.BytesIO()
        fastavro.schemaless_writer(body, schema, {"text": text_of(number)})
        return struct.pack(">bI", 0, schema_id) + body.getvalue()

    def note_delivery(self, error, message):
        if error:
            self.failures.append(error)
        self.ends[message.partition()] = max(self.ends.get(message.partition(), 0), message.offset() + 1)

    def feed(self, total, rate, done):
        settings = {"enable.idempotence": True, "reconnect.backoff.max.ms": 300}
        producer = Producer(self.broker.client_settings(settings))
        while self.sent < total and not done.wait(0.02):
            for number in range(self.sent, min(self.sent + rate // 50, self.allowed)):
                producer.produce(self.source, self.value(number), str(number), on_delivery=self.note_delivery)
                self.sent += 1
            producer.poll(0)
        producer.flush(0 if done.is_set() else PATIENCE)

    def kill(self):
        for group in self.groups.values():
            group.take(self.dice).kill()
            group.add()

    def freeze(self):
        frozen = [self.dice.choice(group.workers) for group in self.groups.values()]
        for worker in frozen:
            worker.process.send_signal(signal.SIGSTOP)
        time.sleep(self.frozen_seconds)
        for worker in frozen:
            worker.process.send_signal(signal.SIGCONT)

    def add_and_stop(self):
        for group in self.groups.values():
            group.add()
        time.sleep(self.dice.uniform(0, 1.5))
        for group in self.groups.values():
            group.stopping.append(group.take(self.dice))
            group.stopping[-1].process.terminate()

    def restart_broker(self):
        self.broker.restart(clean=self.dice.random() < 0.5)
        for group in self.groups.values():
            for worker in group.workers:
                worker.wait_ready()

    def restart_registry(self):
        unseen = self.new_schema()
        self.registry.stop()
        self.schema = unseen
        time.sleep(self.dice.uniform(0.5, 2))
        self.registry.start()

    def wait_for_progress(self):
        """So that faults fall on working groups, and not all within one outage."""

        def results(group):
            group.check_alive()
            return {worker: worker.metrics().get("headtail_records_read_total", 0) for worker in group.workers}

        for group in self.groups.values():
            before = results(group)
            wait_until(
                lambda: self.sent >= self.allowed or any(n > before.get(w, 0) for w, n in results(group).items()),  # noqa: B023
                self.explain,
            )

    def explain(self):
        logs = (worker.log for group in self.groups.values() for worker in group.workers)
        return f"the workers, after {self.story}:\n" + "\n".join(logs)

    def broker_faults(self):
        return [self.restart_broker]

    def run(self, records, rounds):
        """Returns each mode's verdict."""
        faults = [self.kill, self.freeze, self.add_and_stop, *self.broker_faults(), self.restart_registry] * rounds
        faults += [self.kill, self.add_and_stop] * (rounds - 1)
        self.dice.shuffle(faults)
        share, done = records // (len(faults) + 1), threading.Event()
        feeder = threading.Thread(target=self.feed, args=(records, share // 4, done))
        try:
            for group in self.groups.values():
                for _ in range(WORKERS):
                    group.add()
            for group in self.groups.values():
                for worker in group.workers:
                    worker.wait_ready()
            feeder.start()
            for fault in faults:
                self.allowed += share
                self.wait_for_progress()
                time.sleep(self.dice.uniform(0.2, 1))
                self.story.append(fault.__name__)
                fault()
            self.allowed = records
            feeder.join()
            assert not self.failures and sum(self.ends.values()) == records
            wait_until(lambda: all(group.is_done(self.ends) for group in self.groups.values()), self.explain)
            for group in self.groups.values():
                for worker in group.workers:
                    worker.process.terminate()
                for worker in group.workers + group.stopping:
                    assert worker.wait(None).process.returncode in (0, 1, -signal.SIGTERM), worker.log
        finally:
            done.set()
            for group in self.groups.values():
                group.fleet.__exit__()
        return {mode: judge(self.broker, self.source, group.sink) for mode, group in self.groups.items()}


class ClusterStorm(Storm):
    """The same on three brokers. A broker that is killed stays down until the workers have gone on without it."""

    timeout = CLUSTER_TIMEOUT

    def broker_faults(self):
        return [self.kill_leader, self.kill_group_coordinator, self.kill_transaction_coordinator]

    def fail_over(self, number):
        node = self.broker.nodes[number]
        node.stop()
        allowed = self.allowed
        wait_until(lambda: self.sent >= allowed and sum(self.ends.values()) >= allowed, "the input, on two brokers")
        wait_until(lambda: all(group.is_done(self.ends) for group in self.groups.values()), self.explain)
        node.launch()
        self.broker.wait_in_sync()

    def kill_leader(self):
        self.fail_over(self.broker.leader(self.source, self.dice.randrange(PARTITIONS)))

    def kill_group_coordinator(self):
        group = self.dice.choice(list(self.groups.values()))
        self.fail_over(self.broker.coordinator("__consumer_offsets", f"headtail.{group.sink}"))

    def kill_transaction_coordinator(self):
        worker = self.dice.choice(self.groups["exactly-once"].workers)
        self.fail_over(self.broker.coordinator("__transaction_state", worker.transactional_id))
