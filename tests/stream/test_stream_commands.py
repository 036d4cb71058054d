"""produce, consume, check and demo, and what `run` refuses."""

import json
import socket

import pytest
from stream.kit import numbered, read_avro_result
from support.kafka import set_flags
from support.program import headtail, parse_lines


@pytest.fixture
def setup(kafka, fleet):
    """Fresh topics, and a way to call a command on them."""
    source, sink = kafka.topics()
    base = {"kafka.brokers": kafka.address, "input.topics": source, "output.topic": sink, "model.name": fleet.model}

    def call(name, *arguments, settings=None, **options):
        return headtail(name, *set_flags(base | {"http.listen": ""} | (settings or {})), *arguments, **options)

    return source, sink, call


@pytest.mark.parametrize("with_registry", [False, True])
def test_a_file_goes_in_and_json_lines_come_out(kafka, setup, request, with_registry):
    source, sink, call = setup
    settings = {"registry.url": request.getfixturevalue("registry").url} if with_registry else {}
    lines = '{"id": "a", "tokens": ["a", "gene"]}\n{"id": "b", "text": 5}\n{"id": "c", "text": "é gene"}\n'
    assert "line 2" in call("produce", stdin=lines, status=1, settings=settings).stderr
    call("produce", stdin='plain "gene"\\\tline\n', settings=settings)
    inputs = kafka.read(source)
    assert [message.key() for message in inputs] == [b"a", b"c", None]
    assert {message.value()[0] for message in inputs} == {0 if with_registry else 0xC3}

    call("run", "--drain", settings=settings)
    printed = parse_lines(call("consume", settings=settings).stdout)
    assert [[entity["start"] for entity in result["entities"]] for result in printed] == [[2], [2], [7]]
    assert [result["source"] for result in printed] == [read_avro_result(m.value())["source"] for m in kafka.read(sink)]
    assert parse_lines(call("consume", "--follow", "--count", 2, settings=settings).stdout) == printed[:2]


def test_a_line_of_text_can_be_produced_for_a_worker_that_reads_another_field(setup):
    call, settings = setup[2], {"input.text": "body"}
    call("produce", stdin="a gene\n", settings=settings)
    call("run", "--drain", settings=settings)
    [result] = parse_lines(call("consume", settings=settings).stdout)
    assert [(entity["field"], entity["text"]) for entity in result["entities"]] == [("body", "gene")]


def test_dead_letters_can_be_read(kafka, setup):
    source, _, call = setup
    kafka.produce(source, [{"key": "k", "value": b'{"text": \x1b'}])
    call("run", "--drain")
    [letter] = parse_lines(call("consume", "--dead-letters").stdout)
    assert letter.pop("error")["code"] == "invalid_json"
    place = {"topic": source, "partition": 0, "offset": 0}
    assert letter == {"source": place, "key": "k", "value": '{"text": \x1b', "truncated": False}


def test_produce_leaves_out_what_the_topic_would_refuse(kafka, setup):
    small = kafka.topic("small", config={"max.message.bytes": 1500})
    done = setup[2](
        "produce", stdin="gene\n" * 300 + "x" * 2000 + "\nlast\n", status=1, settings={"input.topics": small}
    )
    assert "line 301" in done.stderr and "1500" in done.stderr and len(kafka.read(small)) == 301


def test_check_shows_a_sample_and_leaves_no_trace(kafka, setup, registry):
    source, sink, call = setup
    kafka.produce(source, [*numbered(3), json.dumps({"body": "gene"})])
    settings = {"kafka.delivery": "exactly-once", "registry.url": registry.url}
    lines = call("check", "--sample", 3, settings=settings).stdout.splitlines()
    subjects = "configuration brokers input group output dead transactions registry model device sample"
    assert [line.split()[1] for line in lines if line.startswith("ok")] == subjects.split()
    assert [len(json.loads(line)["entities"]) for line in lines if line.startswith("{")] == [0, 1, 2]

    shown = call("check", "--sample", 50, status=1).stdout
    assert '"missing_field"' in shown and "1 of 4 records would be dead letters" in shown
    assert not kafka.read(sink) and not kafka.read(sink + ".dlq") and not kafka.committed(f"headtail.{sink}", source)
    assert f"{sink}-value" not in registry.subjects()


def test_check_names_the_key_for_each_failure(setup, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = {"registry.url": f"http://127.0.0.1:{closed.getsockname()[1]}", "model.name": tmp_path / "none"}
        shown = setup[2]("check", status=1, settings=settings | {"output.dead_letter_topic": "absent"}).stdout
    failures = [line for line in shown.splitlines() if line.startswith("FAILED")]
    assert len(failures) == 3
    assert "output.dead_letter_topic" in failures[0] and "registry.url" in failures[1] and "none" in failures[2]


def test_a_missing_topic_is_said_once(setup):
    log = setup[2]("run", status=1, settings={"input.topics": "absent"}).stderr
    assert log.count("the topic absent does not exist") == 1 and "input.topics" in log


def test_a_compacted_output_needs_keys(kafka, setup):
    source, sink, call = setup
    compacted = kafka.topic("compacted", config={"cleanup.policy": "compact"})
    kafka.produce(source, numbered(5, partitions=1))
    settings = {"output.topic": compacted, "output.dead_letter_topic": sink}
    assert "output.key" in call("run", "--drain", status=1, settings=settings).stderr
    assert not kafka.committed(f"headtail.{compacted}", source) and not kafka.read(sink)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"input.topics": "same", "output.topic": "same"}, "both an input and an output"),
        ({"input.topics": "^ent.*", "output.topic": "entities"}, "both an input and an output"),
        ({"input.topics": "^("}, "regular expression"),
        ({"output.topic": "no spaces"}, "output.topic"),
        ({"kafka.properties": "enable.auto.commit=true"}, "enable.auto.commit"),
        ({"kafka.properties": "sasl.password=a,hunter2"}, "item 2"),
        ({"kafka.properties": "sasl.pasword=hunter2"}, "sasl.pasword"),
        ({"kafka.properties": "acks=1"}, "acks"),
        ({"kafka.properties": "transactional.id=x"}, "kafka.delivery"),
        ({"http.listen": "nowhere"}, "HOST:PORT"),
    ],
)
def test_settings_that_cannot_work_are_refused(setup, settings, complaint):
    log = setup[2]("run", status=2, settings=settings).stderr
    assert complaint in log and "hunter2" not in log


def test_the_demo_draws_nested_entities_and_touches_no_other_cluster():
    with socket.create_server(("127.0.0.1", 0)) as bait:
        bait.setblocking(False)
        shown = headtail("demo", env={"HEADTAIL_KAFKA_BROKERS": f"127.0.0.1:{bait.getsockname()[1]}"}).stdout
        with pytest.raises(BlockingIOError):
            bait.accept()
    assert "IL-2 receptor alpha gene" in shown and "DNA" in shown and "protein" in shown
    assert "4 Avro records" in shown and " 0 of them inside" not in shown
