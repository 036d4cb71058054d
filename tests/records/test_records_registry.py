"""Reaching the registry: credentials, TLS, subjects, and faults that are never the record's."""

import json

import pytest
from support import avro
from support.fixtures import MODEL, found
from support.kafka import set_flags
from support.program import headtail
from support.registry import basic, make_certificate, server_tls

SECRET = "s3cr/et:@ é"
TOKEN = "eyJ.s3cr-et"


@pytest.fixture
def produce(kafka):
    """`headtail produce` of one record to a new topic, `produce.topic`. It needs its schema's id from the registry."""

    def run(url, settings=None, status=0, **options):
        base = {"kafka.brokers": kafka.address, "input.topics": run.topic, "registry.url": url, "log.level": "debug"}
        done = headtail("produce", *set_flags(base | (settings or {})), stdin='{"text": ""}', status=status, **options)
        said = done.stdout + done.stderr
        assert "Sanitizer" not in said, said
        assert "s3cr" not in said and basic("me", SECRET)[6:] not in said
        return said

    run.topic = kafka.topic("sentences")
    return run


def test_basic_authentication(produce, registry, tmp_path):
    (tmp_path / "password").write_text(f"{SECRET}\r\n")
    with registry.gate(authorization=basic("me", SECRET)) as gate:
        produce(gate.url, {"registry.user": "me"}, env={"HEADTAIL_REGISTRY_PASSWORD": SECRET})
        produce(gate.url + "/", {"registry.user": "me", "registry.password_file": tmp_path / "password"})
        produce(gate.url.replace("//", "//me:s3cr%2Fet%3A%40%20%C3%A9@"))
        assert "registry.user and registry.password" in produce(gate.url, status=1)
        assert "does not accept the credentials" in produce(gate.url.replace("//", "//me:s3cr@"), status=1)


def test_bearer_token(produce, registry):
    with registry.gate(authorization=f"Bearer {TOKEN}") as gate:
        produce(gate.url, {"registry.token": TOKEN})
        assert "check registry.token" in produce(gate.url, {"registry.token": TOKEN + "x"}, status=1)


def test_tls_and_mutual_tls(produce, registry, tmp_path):
    server, client = make_certificate(tmp_path, "server"), make_certificate(tmp_path, "client")
    trusting = {"registry.ca_file": server[0]}
    with registry.gate(tls=server_tls(*server)) as gate:
        produce(gate.url, trusting)
        assert "registry.ca_file" in produce(gate.url, status=1)
        assert "registry.ca_file" in produce(gate.url.replace("127.0.0.1", "localhost"), trusting, status=1)
    with registry.gate(tls=server_tls(*server, client_certificate=client[0])) as gate:
        produce(gate.url, trusting | {"registry.certificate_file": client[0], "registry.key_file": client[1]})
        assert "registry.certificate_file" in produce(gate.url, trusting, status=1)
        mismatched = {"registry.certificate_file": client[0], "registry.key_file": server[1]}
        assert "registry.key_file" in produce(gate.url, trusting | mismatched, status=1)


@pytest.mark.parametrize(
    "settings",
    [
        {"registry.url": "me:s3cr@127.0.0.1"},
        {"registry.url": "http://me:s3cr@127.0.0.1:port"},
        {"registry.password": SECRET},
        {"registry.token": "s3cr\r\nX-Forged: 1"},
        {"registry.token_file": "absent"},
        {"registry.ca_file": "absent"},
    ],
)
def test_wrong_settings_are_refused_without_their_secrets(produce, registry, settings):
    assert "registry." in produce(registry.url, settings, status=2)


def test_subject_strategies(produce, registry):
    subjects = {
        "topic": f"{produce.topic}-value",
        "record": "headtail.Sentence",
        "topic-record": f"{produce.topic}-headtail.Sentence",
    }
    for strategy, subject in subjects.items():
        assert subject not in registry.subjects()
        produce(registry.url, {"registry.subject": strategy})
        assert subject in registry.subjects()


def test_where_registering_is_forbidden(produce, kafka, registry):
    subject = f"{produce.topic}-value"

    def forbid(method, path):
        return method == "POST" and path.endswith("/versions") and (403, b'{"error_code": 40301, "message": "no"}')

    with registry.gate(override=forbid) as gate:
        assert "registry.register" in produce(gate.url, status=1)
        gate.requests.clear()
        assert subject in produce(gate.url, {"registry.register": False}, status=1)

        # Whoever may register it does so in their own formatting, and not as the last version.
        schema_id = registry.register(subject, avro.SENTENCE)
        registry.register(subject, avro.record_schema("headtail.Sentence", text="string"))
        produce(gate.url, {"registry.register": False})
        assert ("POST", f"/subjects/{subject}/versions") not in gate.requests
    assert [message.value()[:5] for message in kafka.read(produce.topic)] == [avro.confluent_frame(schema_id)]


def test_a_subject_with_another_schema(produce, registry):
    subject = f"{produce.topic}-value"
    registry.register(subject, avro.record_schema("Unrelated", count="int"))
    registry.call("PUT", f"/config/{subject}", {"compatibility": "FULL"})
    assert "not compatible" in produce(registry.url, status=1)


def test_a_wrong_url_is_named(produce, registry):
    assert "check registry.url" in produce(registry.url.removesuffix("/v6"), status=1)
    assert "http://" in produce(registry.url.replace("http:", "https:"), status=1)


def test_a_fault_of_the_registry_stalls_its_partition_and_rejects_nothing(kafka, workers, registry, tmp_path):
    source, sink = kafka.topics(partitions=2)
    record = avro.confluent_frame(registry.register(f"{source}-value", avro.SENTENCE))
    record += avro.bare(avro.SENTENCE, {"text": "IL-2"})
    kafka.produce(source, [{"value": record, "partition": 0}, {"value": '{"text": "IL-4"}', "partition": 1}])
    faults = [
        (503, b""),
        (200, json.dumps({"schema": '"A"', "references": [{"name": "A", "subject": "lost", "version": 1}]}).encode()),
        (404, b'{"error_code": 404, "message": "HTTP 404 Not Found"}'),
        (200, b"<html>Sign in</html>"),
    ]
    token = tmp_path / "token"
    token.write_text("old-s3cr")

    def fail_then_renew(_, path):
        if path.startswith("/schemas/ids/") and path != "/schemas/ids/2147483647":
            gate.authorization = None if len(faults) > 1 else f"Bearer {TOKEN}"
            return faults and faults.pop(0)

    with registry.gate(override=fail_then_renew) as gate:
        settings = {"registry.url": gate.url, "registry.token_file": token, "output.format": "json"}
        worker = workers.start(source, sink, settings | {"model.name": MODEL})
        [other] = kafka.read(sink, at_least=1)
        assert found(json.loads(other.value())) == [("text", "IL-4")]
        worker.wait_log("check registry.token_file")
        assert not faults and kafka.committed(f"headtail.{sink}", source).get(0, 0) == 0
        token.write_text(f"{TOKEN}\n")
        assert len(kafka.read(sink, at_least=2)) == 2
        log = worker.stop().log
    assert not kafka.read(f"{sink}.dlq") and "/subjects/lost/versions/1" in log
    assert log.count("is not working") == log.count("does not answer as a schema registry") == 1 and "s3cr" not in log


def test_an_outage_is_waited_out(kafka, workers, registry):
    source, sink = kafka.topics()
    frame = avro.confluent_frame(registry.register(f"{source}-value", avro.SENTENCE))
    with registry.gate(authorization=basic("me", SECRET)) as gate:
        settings = {"model.name": MODEL, "registry.url": gate.url, "registry.user": "me", "registry.password": SECRET}
        worker = workers.start(source, sink, settings).wait_ready()
        gate.stop()
        kafka.produce(source, [frame + avro.bare(avro.SENTENCE, {"text": "IL-2"})])
        worker.wait_log("cannot reach the registry")
        gate.start()
        assert len(kafka.read(sink, at_least=1)) == 1
        log = worker.stop().log
        base = {"kafka.brokers": kafka.address, "input.topics": source, "output.topic": sink, "http.listen": ""}
        check = headtail("check", *set_flags(base | settings), "--sample", 1)
    assert log.count("cannot reach the registry") == 1 and not kafka.read(f"{sink}.dlq")
    assert "1 would be tagged" in check.stdout and "s3cr" not in log + check.stdout + check.stderr
