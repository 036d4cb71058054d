"""What each release wrote, every later one reads. See tests/fixtures/README.md."""

import json

import pytest
from support import avro
from support.fixtures import MODEL, RELEASES, error_of
from support.kafka import set_flags
from support.program import ROOT, headtail, parse_lines, tag


def each_release_with(name):
    releases = [release for release in RELEASES if (release / name).exists()]
    assert releases
    return pytest.mark.parametrize("release", releases, ids=lambda release: release.name)


each_release = each_release_with("result.json")
each_linking_release = each_release_with("linked-result.json")


def load(path):
    return json.loads(path.read_text())


def assert_keeps(new, old):
    """`new` has all that `old` has, and perhaps more fields. Scores vary with the decoder and the precision."""
    if isinstance(old, dict):
        for name, value in old.items():
            assert_keeps(new[name], value)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_keeps(*pair)
    else:
        assert new == (pytest.approx(old, abs=0.05) if isinstance(old, float) else old)


@each_release
@pytest.mark.parametrize("decoder", ["htlinker", "hit", "both"])
def test_the_model_keeps_its_name_and_its_entities(release, decoder):
    old = load(release / "result.json")
    flags = "-m", release / "model", "--decoder", decoder, "--set", "output.sentences=true", "--set", "output.copy=id"
    [result] = tag(
        [avro.read_single_object(load(release / "sentence.avsc"), (release / "input.avro").read_bytes())], *flags
    )
    assert_keeps(result, old | {"source": None})


@each_release
def test_the_result_is_still_read(release, kafka):
    topic = kafka.topic("old")
    kafka.produce(topic, [(release / name).read_bytes() for name in ("result.avro", "result.json")])
    lines = parse_lines(headtail("consume", *set_flags({"kafka.brokers": kafka.address, "output.topic": topic})).stdout)
    assert_keeps(lines, [load(release / "result.json")] * 2)


@each_release
def test_the_input_and_the_dead_letter_can_be_replayed(release, kafka, workers):
    letter = load(release / "dead-letter.json")
    replay = {"key": letter["key"], "value": letter["value"], "headers": letter["headers"]}
    source, sink = kafka.topics()
    kafka.produce(source, [(release / "input.avro").read_bytes(), replay])
    settings = {"model.name": release / "model", "output.sentences": True, "output.copy": "id"}
    workers.drain(source, sink, settings)

    [message] = kafka.read(sink)
    result = avro.read_single_object(avro.ENTITIES, message.value(), load(release / "entities.avsc"))
    assert_keeps(result, load(release / "result.json") | {"source": {"topic": source, "partition": 0, "offset": 0}})
    [again] = kafka.read(f"{sink}.dlq")
    assert error_of(again)[0] == letter["headers"]["headtail.error.code"]
    assert set(letter["headers"]) <= set(dict(again.headers()))

    # With the setting that its message asks for, it gives a result, and loses the error's headers.
    mended = kafka.topics()[1]
    workers.drain(source, mended, settings | {"input.text": "text,body"})
    assert kafka.read(mended)[1].headers() == [("trace", b"7")]


@each_linking_release
def test_the_index_still_opens_and_gives_the_same_ids(release):
    dictionaries = {"link.dictionaries": release / "names.index", "link.watch": release / "watch.index"}
    [result] = tag([load(release / "input.json")], "-m", MODEL, *set_flags(dictionaries))
    assert_keeps(result, load(release / "linked-result.json") | {"source": None})


@each_linking_release
def test_the_linked_result_is_still_read(release, kafka):
    topic = kafka.topic("old")
    kafka.produce(topic, [(release / name).read_bytes() for name in ("linked-result.avro", "linked-result.json")])
    lines = parse_lines(headtail("consume", *set_flags({"kafka.brokers": kafka.address, "output.topic": topic})).stdout)
    assert_keeps(lines, [load(release / "linked-result.json")] * 2)


@each_linking_release
def test_a_reader_that_holds_only_the_linked_schema_reads_new_results(release, kafka, workers):
    source, sink = kafka.topics()
    kafka.produce(source, [(release / "input.json").read_bytes()])
    dictionaries = {"link.dictionaries": release / "names.index", "link.watch": release / "watch.index"}
    workers.drain(source, sink, {"model.name": MODEL} | dictionaries)
    [message] = kafka.read(sink)
    result = avro.read_single_object(load(release / "linked-entities.avsc"), message.value())
    assert_keeps(result | {"source": None}, load(release / "linked-result.json") | {"source": None})


def test_java_reads_what_we_write_and_finds_the_schemas_compatible_both_ways(kafka, workers, tmp_path):
    source, sink = kafka.topics()
    kafka.produce(source, ['{"id": "é🧬", "text": "The IL-2 gene\\u0000.", "url": "u"}', '{"tokens": ["IL-2"]}'])
    workers.drain(source, sink, {"model.name": MODEL, "output.sentences": True, "output.copy": "url"})
    messages = [message.value() for message in kafka.read(sink)]
    schemas = ROOT / "schemas"
    pairs = [(old, schemas / old.name) for release in RELEASES for old in release.glob("*.avsc")]
    broken = avro.ENTITIES | {"fields": [*avro.ENTITIES["fields"], {"name": "no_default", "type": "int"}]}
    (tmp_path / "broken.avsc").write_text(json.dumps(broken))

    answers = avro.ask_java(
        *(("read", schemas / "entities.avsc", message.hex()) for message in messages),
        *(("compare", *way) for pair in pairs for way in (pair, pair[::-1])),
        ("compare", tmp_path / "broken.avsc", schemas / "entities.avsc"),
    )
    assert answers[:2] == [avro.read_single_object(avro.ENTITIES, message) for message in messages]
    assert answers[0]["id"] == "é🧬" and len(answers[0]["entities"]) == 2
    assert answers[2:] == ["COMPATIBLE"] * 2 * len(pairs) + ["INCOMPATIBLE"]
