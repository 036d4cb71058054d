"""Registries and serializers that differ from Confluent's. Apicurio is real; a gate answers as the others do."""

import json
import time
import urllib.request
from urllib.parse import parse_qs, urlsplit

import pytest
from support import avro
from support.avro import record_schema
from support.fixtures import MODEL, error_of, found
from support.kafka import set_flags
from support.program import headtail
from support.registry import API

JSON_OUT = {"model.name": MODEL, "output.format": "json"}
STORY = record_schema("Story", text="string")
ONE_BATCH = {"linger.ms": 60_000}  # The flush sends it.
REDPANDA = 403, b'{"error_code": 403, "message": "Forbidden (missing required ACLs)"}'
KARAPACE = 404, b'{"error_code": 40403, "message": "Schema not found"}'
APICURIO_WITH_LEGACY_IDS = 404, b'{"error_code": 40401, "message": "No artifact with that ID was found."}'


def results(kafka, topic):
    return [json.loads(message.value()) for message in kafka.read(topic)]


def story(schema_id, text="IL-2"):
    return avro.confluent_frame(schema_id) + avro.bare(STORY, {"text": text})


def test_one_id_is_another_schema_in_each_context(kafka, workers, registry):
    (first, sink), second = kafka.topics(), kafka.topic("second")
    schemas = {
        f"{first}-value": record_schema("A", text="string", note="string"),
        f"{second}-value": record_schema("B", note="string", text="string"),
    }

    def contexts(_, path):
        url = urlsplit(path)
        [subject] = parse_qs(url.query).get("subject", [f"{first}-value"])
        return url.path == "/schemas/ids/1" and (200, json.dumps({"schema": json.dumps(schemas[subject])}).encode())

    for topic in (first, second):
        value = avro.bare(schemas[f"{topic}-value"], {"text": "IL-2", "note": "IL-4"})
        kafka.produce(topic, [avro.confluent_frame(1) + value])
    with registry.gate(override=contexts) as gate:
        workers.drain(first, sink, JSON_OUT | {"registry.url": gate.url, "input.topics": f"{first},{second}"})
    assert [found(result) for result in results(kafka, sink)] == [[("text", "IL-2")]] * 2


@pytest.mark.parametrize("answer", [REDPANDA, KARAPACE, APICURIO_WITH_LEGACY_IDS], ids=["403", "40403", "40401"])
def test_scattered_unknown_ids_are_dead_letters_however_the_registry_says_it(kafka, workers, registry, answer):
    source, sink = kafka.topics()
    good = registry.register("stories", STORY)
    kafka.produce(source, [story(987654), story(good)] * 15 + [story(987654)] * 9)

    def refuse_unknown(_, path):
        path = urlsplit(path).path
        return path.startswith("/schemas/ids/") and path != f"/schemas/ids/{good}" and answer

    with registry.gate(override=refuse_unknown) as gate:
        workers.drain(source, sink, JSON_OUT | {"registry.url": gate.url})
    assert len(results(kafka, sink)) == 15
    assert [error_of(letter)[0] for letter in kafka.read(f"{sink}.dlq")] == ["unknown_schema"] * 24


@pytest.mark.parametrize("answer", [REDPANDA, KARAPACE], ids=["403", "40403"])
def test_a_lost_right_to_read_makes_the_partition_wait(kafka, workers, registry, answer):
    source, sink = kafka.topics()
    kafka.produce(source, ([story(registry.register("stories", STORY))] * 3 + [{"key": "1", "value": None}]) * 75)
    with registry.gate(override=lambda _, path: path.startswith("/schemas/ids/") and answer) as gate:
        settings = JSON_OUT | {"registry.url": gate.url}
        assert "registry.max_unknown" in workers.start(source, sink, settings, "--drain").wait(1).log
        worker = workers.start(source, sink, settings)
        worker.wait_log("registry.max_unknown")
        gate.override = None
        assert len(kafka.read(sink, at_least=300)) == 300
        worker.stop()
    assert not kafka.read(f"{sink}.dlq")


def test_a_run_waits_whole_whenever_its_refusals_were_cached(kafka, workers, registry):
    """The second partition finds one refusal in the cache. That of its other schema is cached later, so ends later."""
    source, sink = kafka.topics(partitions=2)
    first = story(registry.register("stories", STORY))
    second = story(registry.register("reports", record_schema("Report", text="string")))
    with registry.gate(override=lambda _, path: path.startswith("/schemas/ids/") and KARAPACE) as gate:
        worker = workers.start(source, sink, JSON_OUT | {"registry.url": gate.url})
        for partition, values in enumerate([[first] * 30, [first] * 10 + [second] * 10 + [first] * 10]):
            kafka.produce(source, [{"value": value, "partition": partition} for value in values], ONE_BATCH)
            worker.wait_log(f"partition {partition} all fail alike")
            time.sleep(1.5)  # Longer than the pause between retries, and shorter than a refusal is cached.
        assert worker.log.count("from offset 0, the records") == 2
        gate.override = None
        worker.wait_for(lambda: kafka.committed(f"headtail.{sink}", source) == {0: 30, 1: 30}, "the commits")
        worker.stop()
    assert (len(kafka.read(sink)), len(kafka.read(f"{sink}.dlq"))) == (60, 0)


def test_a_run_of_unknown_ids_can_be_let_through(kafka, workers, registry):
    source, sink = kafka.topics()
    kafka.produce(source, [story(987654)] * 30)
    workers.drain(source, sink, JSON_OUT | {"registry.url": registry.url, "registry.max_unknown": 0})
    assert len(kafka.read(f"{sink}.dlq")) == 30


def test_a_user_who_may_do_nothing_is_refused(kafka, workers, registry):
    with registry.gate(override=lambda *_: REDPANDA) as gate:
        assert "HTTP 403" in workers.start(*kafka.topics(), JSON_OUT | {"registry.url": gate.url}).wait(1).log


def create_artifact(registry, name, schema, references=()):
    """As Apicurio's serializer does. Returns the artifact's global id and content id."""
    request = urllib.request.Request(
        registry.url.replace(API, "/apis/registry/v2/groups/default/artifacts"),
        json.dumps({"content": json.dumps(schema), "references": references}).encode(),
        {
            "Content-Type": "application/create.extended+json",
            "X-Registry-ArtifactId": name,
            "X-Registry-ArtifactType": "AVRO",
        },
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        created = json.load(reply)
    return created["globalId"].to_bytes(8), created["contentId"].to_bytes(8)


def test_records_of_apicurios_serializer(kafka, workers, registry):
    source, sink = kafka.topics()
    body = record_schema("Body", text="string")
    create_artifact(registry, f"{source}-body", body)
    key_id, _ = create_artifact(registry, f"{source}-key", record_schema("Key", id="long"))
    schema, references = (
        record_schema("Item", body="Body"),
        [{"artifactId": f"{source}-body", "version": "1", "name": "Body"}],
    )
    create_artifact(registry, f"{source}-earlier", schema, references)
    global_id, content_id = create_artifact(registry, f"{source}-value", schema, references)
    assert global_id != content_id
    value, named = avro.bare(body, {"text": "IL-2"}), [("apicurio.value.globalId", global_id)]
    kafka.produce(
        source,
        [
            {"value": value, "key": b"\x02", "headers": [*named, ("apicurio.key.globalId", key_id)]},
            {"value": value, "key": "2", "headers": [("apicurio.value.contentId", content_id)]},
            {"value": b"\0" + global_id + value, "key": b"\0" + key_id + b"\x06"},
            {"value": '{"body": {"text": "IL-2"}}', "key": "4", "headers": named},
            # Release 0.1.0 left its input's headers on its results.
            {"value": story(registry.register("stories", STORY)), "key": "5", "headers": named},
            {"value": value, "headers": [("apicurio.value.globalId", (987654).to_bytes(8))]},
        ],
    )
    workers.drain(source, sink, JSON_OUT | {"registry.url": registry.url, "input.text": "body.text,text"})
    assert [(result["id"], found(result)[0][1]) for result in results(kafka, sink)] == [(n, "IL-2") for n in "12345"]
    [letter] = kafka.read(f"{sink}.dlq")
    assert error_of(letter)[0] == "unknown_schema" and "987654" in error_of(letter)[1]


def test_a_key_whose_schema_is_named_in_a_header(kafka, workers, registry):
    source, sink = kafka.topics()
    key_schema = record_schema("Key", id="long")
    headers = [("__key_schema_id", avro.confluent_frame(registry.register(f"{source}-key", key_schema)))]
    key = avro.bare(key_schema, {"id": 41})
    values = [story(registry.register("stories", STORY)), '{"text": "IL-2"}']
    kafka.produce(source, [{"value": value, "key": key, "headers": headers} for value in values])
    workers.drain(source, sink, JSON_OUT | {"registry.url": registry.url})
    assert [result["id"] for result in results(kafka, sink)] == ["41", "41"]


def test_headers_for_confluent_cloud(kafka, registry):
    with registry.gate() as gate:
        settings = {"kafka.brokers": kafka.address, "input.topics": kafka.topic("in"), "registry.url": gate.url}
        headers = "target-sr-cluster=lsrc-1,Confluent-Identity-Pool-Id: pool-2"
        headtail("produce", *set_flags(settings | {"registry.headers": headers}), stdin='{"text": ""}')
        forged = headtail("produce", *set_flags(settings | {"registry.headers": "a=s3cr\r\nb: 1"}), status=2)
    assert {(each["target-sr-cluster"], each["Confluent-Identity-Pool-Id"]) for each in gate.headers} == {
        ("lsrc-1", "pool-2")
    }
    assert "registry.headers" in forged.stderr and "s3cr" not in forged.stderr
