"""`send` gives records to the bundled model, once through `headtail tag` and once through topics."""

import json

import pytest
from confluent_kafka import OFFSET_BEGINNING, Producer, TopicPartition
from support.kafka import PATIENCE, Workers, set_flags
from support.program import headtail, parse_lines

CODECS = {"codepoints": ("utf-32-le", 4), "utf16": ("utf-16-le", 2), "utf8": ("utf-8", 1)}


def through_tag(values, settings):
    done = headtail("tag", "--from", "jsonl", *set_flags(settings), stdin=b"\n".join(values), status=None)
    answers = parse_lines(done.stdout)
    assert done.returncode == any("error" in answer for answer in answers), done.stderr
    return answers


class Pipeline:
    """A worker that stays up. Dead letters come back in the form of `tag`'s errors."""

    def __init__(self, workers, settings):
        self.source, sink = workers.broker.topics()
        self.worker = workers.start(self.source, sink, {"output.format": "json", **settings})
        self.producer = Producer(workers.broker.client_settings({"message.max.bytes": 8 << 20}))
        self.consumer = workers.broker.consumer()
        self.consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING) for topic in (sink, sink + ".dlq")])

    def send(self, values):
        for number, value in enumerate(values):
            self.producer.produce(self.source, value, key=str(number))
        assert self.producer.flush(PATIENCE) == 0
        messages = (self.worker.wait_for(lambda: self.consumer.poll(1), "an answer") for _ in values)
        return [self.answer(message) for message in sorted(messages, key=lambda message: int(message.key()))]

    @staticmethod
    def answer(message):
        if not message.topic().endswith(".dlq"):
            return json.loads(message.value())
        headers = dict(message.headers())
        return {"error": {name: headers[f"headtail.error.{name}"].decode() for name in ("code", "message")}}


@pytest.fixture(scope="module", params=["tag", "topic"])
def route(request, tmp_path_factory):
    if request.param == "tag":
        yield through_tag
        return
    pipelines = {}

    def through_topic(values, settings):
        key = json.dumps(settings, sort_keys=True)
        if key not in pipelines:
            pipelines[key] = Pipeline(workers, settings)
        return pipelines[key].send(values)

    with Workers(request.getfixturevalue("kafka"), tmp_path_factory.mktemp("workers")) as workers:
        yield through_topic
        for pipeline in pipelines.values():
            pipeline.consumer.close()


def assert_slices_of_the_input(record, result):
    codec, width = CODECS[result["offset_unit"]]
    field = (" ".join(record["tokens"]) if "tokens" in record else record["text"] or "").encode(codec)
    for entity in result["entities"]:
        assert field[entity["start"] * width : entity["end"] * width].decode(codec) == entity["text"]


@pytest.fixture
def send(route):
    """send(*records, **settings): a record is a text, a dict or raw bytes. Checks every entity's offsets."""

    def send_records(*records, **settings):
        records = [{"text": record} if isinstance(record, str) else record for record in records]
        values = [record if isinstance(record, bytes) else json.dumps(record).encode() for record in records]
        keys = {name.replace("_", ".", 1): value for name, value in settings.items()}
        answers = route(values, {"output.sentences": True, "output.offsets": "codepoints", **keys})
        for record, answer in zip(records, answers, strict=True):
            if isinstance(record, dict) and "error" not in answer:
                assert_slices_of_the_input(record, answer)
        return answers

    return send_records
