"""Users' own records on a real broker and registry, written by Confluent's serializers and by fastavro."""

import json
import time
import uuid

from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from support import avro
from support.avro import array_of, record_schema
from support.fixtures import MODEL, SENTENCE_TEXT, error_of, found
from support.kafka import set_flags
from support.program import headtail, parse_lines

JSON_OUT = {"model.name": MODEL, "output.format": "json"}
RECORD_NAME = {"subject.name.strategy": lambda _, name: name}
TOPIC_NAME = {"subject.name.strategy": lambda context, _: f"{context.topic}-{context.field.value}"}


def serializer(registry, schema, conf=RECORD_NAME):
    text = schema if isinstance(schema, Schema) else json.dumps(schema)
    return AvroSerializer(SchemaRegistryClient({"url": registry.url}), text, conf=conf)


def context(topic, field=MessageField.VALUE, headers=None):
    return SerializationContext(topic, field, headers)


def json_results(kafka, topic):
    return [json.loads(message.value()) for message in kafka.read(topic)]


def test_one_topic_may_hold_many_schemas_and_formats(kafka, workers, registry):
    source, sink = kafka.topics()
    gate = registry.gate()

    # A diamond of references: Paper -> Section -> Passage, and Paper -> Passage.
    def reference(name):
        return SchemaReference(f"lib.{name}", f"shared {name}", 1)

    registry.register("shared Passage", record_schema("lib.Passage", text="string"))
    section = record_schema("lib.Section", first="Passage")
    registry.register("shared Section", section, references=[reference("Passage").to_dict()])
    paper = record_schema("Paper", lead="lib.Section", id="long", parts=array_of("lib.Passage"))
    paper = Schema(json.dumps(paper), "AVRO", [reference("Section"), reference("Passage")])
    referring = {"id": 1, "lead": {"first": {"text": "unread"}}, "parts": [{"text": ""}, {"text": "IL-2"}]}

    story = record_schema("Story", skipped={"type": "map", "values": "double"}, body=["bytes", "null"], id="string")
    headers = [("__value_schema_id", avro.confluent_frame(registry.register("story", story)))]
    headed = avro.bare(story, {"id": "header", "body": b"IL-4", "skipped": {}})
    json_schema = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"}
    json_id = registry.register("json", json_schema, schemaType="JSON")
    kafka.produce(
        source,
        [
            serializer(registry, paper)(referring, context(source)),
            serializer(registry, story)({"id": "story", "body": b"STAT3", "skipped": {"a": 1}}, context(source)),
            {"value": headed, "headers": [*headers, ("trace", b"7")]},
            avro.confluent_frame(json_id) + b'{"id": "framed", "body": "IL-2"}',
            {"value": b'{"body": "IL-4"}', "key": "plain"},
            {"value": avro.confluent_frame(registry.register("text", '"string"')) + b"\x08IL-2", "key": "string"},
        ]
        * 3,
    )
    with gate:
        workers.drain(source, sink, {"model.name": MODEL, "registry.url": gate.url, "input.text": "body,parts[].text"})

    messages = kafka.read(sink)
    read = AvroDeserializer(SchemaRegistryClient({"url": registry.url}), conf=TOPIC_NAME)
    results = [read(message.value(), context(sink, headers=message.headers())) for message in messages]
    assert [(result["id"], *found(result)) for result in results] == [
        ("1", ("parts[1].text", "IL-2")),
        ("story", ("body", "STAT3")),
        ("header", ("body", "IL-4")),
        ("framed", ("body", "IL-2")),
        ("plain", ("body", "IL-4")),
        ("string", ("text", "IL-2")),
    ] * 3
    assert results[2]["source"] == {"topic": source, "partition": 0, "offset": 2}
    assert messages[2].headers() == [("trace", b"7")]
    assert len(set(gate.requests)) == len(gate.requests), "something was fetched twice"


def test_records_that_cannot_be_read_say_why(kafka, workers, registry):
    source, sink = kafka.topics()
    frame = avro.confluent_frame(registry.register(f"{source}-value", avro.SENTENCE))
    good = frame + avro.bare(avro.SENTENCE, {"text": SENTENCE_TEXT})
    other = record_schema("Other", headline="string")
    protobuf = registry.register("proto", 'syntax = "proto3"; message M { string text = 1; }', schemaType="PROTOBUF")
    bomb = record_schema("Bomb", text="string", nothing=array_of("null"))
    chain = record_schema("Chain", next=["null", "Chain"])
    cases = [
        (good[:-5], "cut_short", "cut short"),
        (good + b"\0", "invalid_avro", "left over"),
        (frame + b"\0\0\2\xfe\xff\xff\xff\x0f", "cut_short", "cut short"),
        (frame + b"\0\0\2\4a\xff", "invalid_utf8", "at byte 10"),
        (avro.confluent_frame(registry.register("other", other)) + b"\0", "missing_field", "headline"),
        (avro.confluent_frame(registry.register("bomb", bomb)) + b"\0\xfe\xff\xff\xff\x7f", "too_large", "max_bytes"),
        (avro.confluent_frame(registry.register("chain", chain)) + b"\2" * 99999, "too_deep", "input.max_depth"),
        (avro.confluent_frame(987654) + good[5:], "unknown_schema", "987654"),
        (avro.confluent_frame(0xFFFFFFFF) + good[5:], "unknown_schema", "4294967295"),
        (avro.single_object(other, {"headline": ""}), "unknown_schema", "input.schema"),
        (avro.confluent_frame(protobuf) + b"\0\x0a\4IL-2", "unsupported_format", "Protobuf"),
        (b"\3\0" + uuid.UUID(int=1).bytes + good[5:], "unsupported_format", "AWS Glue"),
        (b"IL-2 binds.", "unknown_format", "input.format"),
    ]
    by_guid = {"value": good[5:], "headers": [("__value_schema_id", b"\1" + uuid.UUID(int=2).bytes)]}
    kafka.produce(source, [*(case[0] for case in cases), by_guid, good])
    workers.drain(source, sink, JSON_OUT | {"registry.url": registry.url})

    [result] = json_results(kafka, sink)
    assert result["source"]["offset"] == len(cases) + 1
    expected = [*cases, (by_guid["value"], "unknown_schema", str(uuid.UUID(int=2)))]
    for letter, (value, code, words) in zip(kafka.read(f"{sink}.dlq"), expected, strict=True):
        assert letter.value() == value and error_of(letter)[0] == code and words in error_of(letter)[1]


def test_a_schema_is_found_by_its_guid(kafka, workers, registry):
    """This registry predates GUIDs, so the gate answers for it."""
    source, sink = kafka.topics()
    guid = uuid.uuid5(uuid.NAMESPACE_URL, "sentence")
    entry = 200, json.dumps({"id": 1, "guid": str(guid), "schema": json.dumps(avro.SENTENCE)}).encode()

    def know_guids(method, path):
        return (method == "POST" or path == f"/schemas/guids/{guid}") and entry

    with registry.gate(override=know_guids) as gate:
        headers = []
        write = serializer(gate, avro.SENTENCE, RECORD_NAME | {"schema.id.serializer": header_schema_id_serializer})
        kafka.produce(
            source, [{"value": write({"text": "IL-2"}, context(source, headers=headers)), "headers": headers}]
        )
        workers.drain(source, sink, JSON_OUT | {"registry.url": gate.url})
    assert [found(result) for result in json_results(kafka, sink)] == [[("text", "IL-2")]]


def test_debezium_avro_needs_only_paths(kafka, workers, registry):
    source, sink = kafka.topics()
    row = record_schema("db.articles.Value", lang="string", title="string", body=["null", "string"])
    envelope = record_schema("db.articles.Envelope", before=["null", row], after=["null", "Value"], op="string")
    write_key = serializer(registry, record_schema("db.articles.Key", id="long"), TOPIC_NAME)
    write_value = serializer(registry, envelope, TOPIC_NAME)

    def change(number, op, before=None, after=None):
        value = write_value({"op": op, "before": before, "after": after}, context(source))
        return {"key": write_key({"id": number}, context(source, MessageField.KEY)), "value": value}

    english = {"lang": "en", "title": "IL-2", "body": "<p>STAT<i>3</i> binds.</p>"}
    changes = [
        change(41, "c", after=english),
        change(42, "c", after=english | {"lang": "de"}),
        change(41, "d", english),
    ]
    kafka.produce(source, [*changes, {"key": changes[0]["key"], "value": None}])
    settings = {
        "registry.url": registry.url,
        "input.text": "after.title,after.body",
        "input.markup": "html",
        "input.where": "op!=d,after.lang=en",
        "output.merge": True,
    }
    worker = workers.start(source, sink, JSON_OUT | settings)
    created, tombstone = kafka.read(sink, at_least=2)
    skipped = 'headtail_records_total{outcome="skipped"}'
    worker.wait_for(lambda: worker.metrics().get(skipped) == 2, "two skips to be counted")

    result = json.loads(created.value())
    assert (result["op"], result["before"], result["after"], result["headtail"]["id"]) == ("c", None, english, "41")
    assert [(e["field"], e["name"]) for e in result["entities"]] == [("after.title", "IL-2"), ("after.body", "STAT3")]
    assert created.key() == tombstone.key() == changes[0]["key"] and tombstone.value() is None


def test_a_schema_file_serves_without_a_registry(kafka, workers, tmp_path):
    source, sink = kafka.topics()
    schema = record_schema(
        "news.Story", id=["null", "int"], url="string", tags=array_of("string"), words=array_of("bytes")
    )
    (tmp_path / "story.avsc").write_text("\ufeff" + json.dumps(schema, indent=2).replace("\n", "\r\n"))
    story = {"id": None, "url": "", "tags": ["é", "b"], "words": [b"The", b"IL-2"]}
    values = [avro.bare(schema, story), avro.single_object(schema, story | {"id": 5, "url": "u"})]
    kafka.produce(source, [{"value": value, "key": "key", "timestamp": 1000} for value in values])
    settings = {
        "model.name": MODEL,
        "input.schema": tmp_path / "story.avsc",
        "input.tokens": "words",
        "output.copy": "url,tags",
        "output.key": "id",
        "output.timestamp": "now",
    }
    started = time.time()
    workers.drain(source, sink, settings)

    messages = kafka.read(sink)
    assert [message.key() for message in messages] == [b"key", b"5"]
    assert all(message.timestamp()[1] >= int(started * 1000) for message in messages)
    results = [avro.read_single_object(avro.ENTITIES, message.value()) for message in messages]
    assert [result["copied"] for result in results] == [{"url": url, "tags": '["é","b"]'} for url in ("", "u")]
    assert [found(result) for result in results] == [[("words", "IL-2")]] * 2


def test_plain_text_keeps_its_key_and_time(kafka, workers):
    source, sink = kafka.topics()
    kafka.produce(source, [{"value": "{ IL-2", "key": "k", "timestamp": 1000}, b""])
    workers.drain(source, sink, JSON_OUT | {"input.format": "text"})
    first, _ = kafka.read(sink)
    assert (first.key(), first.timestamp()[1]) == (b"k", 1000)
    assert [(r["id"], found(r)) for r in json_results(kafka, sink)] == [("k", [("text", "IL-2")]), (None, [])]


def test_produce_and_consume_speak_confluent(kafka, registry):
    topic = kafka.topic("sentences")
    records = [{"id": "a", "tokens": ["é", ""], "text": None}, {"id": None, "tokens": None, "text": "a\0b"}]
    flags = set_flags({"kafka.brokers": kafka.address, "registry.url": registry.url})
    headtail("produce", *flags, "--set", f"input.topics={topic}", stdin="\n".join(map(json.dumps, records)))
    read = AvroDeserializer(SchemaRegistryClient({"url": registry.url}), conf=TOPIC_NAME)
    assert [read(message.value(), context(topic)) for message in kafka.read(topic)] == records
    assert parse_lines(headtail("consume", *flags, "--set", f"output.topic={topic}").stdout) == records
