"""Every record yields one result, one dead letter or one counted skip, in order, and only then is it committed."""

import json
import time
from collections import defaultdict

from confluent_kafka import Producer
from stream.kit import delivered, headers, ids, numbered, read_avro_result, results, single_object

ERROR = "headtail.error."


def test_results_keep_their_partition_their_order_and_their_envelope(kafka, fleet, delivery):
    source, sink = kafka.topics(partitions=3)
    records = [
        {**record, "timestamp": 1_000_000 + number, "headers": [("trace", str(number)), ("empty", None)]}
        for number, record in enumerate(numbered(600))
    ]
    kafka.produce(source, records)
    fleet.drain(source, sink, delivery)

    inputs = {(message.partition(), message.offset()): message for message in kafka.read(source)}
    offsets = defaultdict(list)
    for message in kafka.read(sink):
        result = json.loads(message.value())
        original = inputs.pop((result["source"]["partition"], result["source"]["offset"]))
        assert (message.key(), message.partition()) == (original.key(), original.partition())
        assert (message.headers(), message.timestamp()) == (original.headers(), original.timestamp())
        assert [entity["text"] for entity in result["entities"]] == ["gene"] * (int(result["id"]) % 3)
        offsets[message.partition()].append(original.offset())
    assert not inputs and all(order == sorted(order) for order in offsets.values())
    assert kafka.committed(f"headtail.{sink}", source) == {number: len(order) for number, order in offsets.items()}

    fleet.drain(source, sink, delivery)
    assert len(kafka.read(sink)) == 600


def test_without_a_key_the_partition_follows_the_inputs(kafka, fleet):
    source, sink = kafka.topic("in", 5), kafka.topic("out", 2)
    kafka.create(sink + ".dlq")
    kafka.produce(source, numbered(100, partitions=5))
    fleet.drain(source, sink)
    messages = kafka.read(sink)
    assert len(messages) == 100
    assert [message.partition() for message in messages] == [number % 5 % 2 for number in ids(messages)]


def test_key_and_timestamp_can_be_chosen_and_avro_goes_both_ways(kafka, fleet):
    source, sink = kafka.topics()
    value = single_object("sentence", {"id": "s1", "tokens": ["a", "gene"], "text": None})
    kafka.produce(source, [{"value": value, "key": "k", "timestamp": 5, "headers": [("__key_schema_id", "x")]}])
    before = time.time() * 1000
    fleet.drain(source, sink, {"output.format": "avro", "output.key": "id", "output.timestamp": "now"})
    [message] = kafka.read(sink)
    assert message.key() == b"s1" and message.timestamp()[1] >= before - 1 and not message.headers()
    assert [entity["token_start"] for entity in read_avro_result(message.value())["entities"]] == [1]


def test_bad_records_become_dead_letters_and_the_partition_moves_on(kafka, fleet, delivery):
    source, sink = kafka.topics()
    avro = single_object("sentence", {"id": "s1", "tokens": None, "text": "a long enough gene"})
    bad = {
        "invalid_json": b'{"text": nope}',
        "unknown_format": b"\x07\x08\x09",
        "cut_short": avro[:-5],
        "missing_field": b'{"body": "private words"}',
        "invalid_utf8": b'{"text": "\xff"}',
    }
    records = [
        {"value": value, "key": code, "headers": [("trace", "t")], "timestamp": 5} for code, value in bad.items()
    ]
    records += [{"key": "gone", "value": None}, '{"text": "Gen", "language": "de"}', '{"id": 7, "text": "gene"}']
    kafka.produce(source, records)
    worker = fleet.drain(source, sink, delivery | {"input.where": "language!=de"})

    letters = kafka.read(sink + ".dlq")
    assert [(letter.key().decode(), letter.value()) for letter in letters] == list(bad.items())
    for offset, letter in enumerate(letters):
        labels = headers(letter)
        assert labels.pop(ERROR + "message") and letter.timestamp()[1] > 5
        place = {ERROR + "topic": source, ERROR + "partition": "0", ERROR + "offset": str(offset)}
        assert labels == {"trace": "t", ERROR + "code": letter.key().decode(), **place}
    tombstone, result = kafka.read(sink)
    assert (tombstone.key(), tombstone.value()) == (b"gone", None) and ids([result]) == [7]
    assert kafka.committed(f"headtail.{sink}", source) == {0: len(records)}
    assert "1 results, 5 dead letters, 1 skipped, 1 tombstones" in worker.log and "private" not in worker.log


def test_headers_that_describe_the_input_stay_on_dead_letters_only(kafka, fleet):
    source, sink = kafka.topics()
    names = ["apicurio.value.encoding", "__TypeId__", "Content-Type", "apicurio.key.encoding", "trace"]
    labels = [(name, "x") for name in names]
    kafka.produce(source, [{"value": value, "headers": labels} for value in ('{"id": 1, "text": "gene"}', "{broken")])
    fleet.drain(source, sink, {"output.key": "id"})
    [result], [letter] = kafka.read(sink), kafka.read(sink + ".dlq")
    assert list(headers(result)) == ["trace"] and list(headers(letter))[:5] == names


def test_a_record_with_more_headers_than_can_be_read_is_a_dead_letter(kafka, fleet):
    source, sink = kafka.topics()
    kafka.produce(source, [{"value": '{"text": "gene"}', "headers": [("h", "")] * 110_000}, *numbered(1)])
    fleet.drain(source, sink)
    [letter] = kafka.read(sink + ".dlq")
    assert "headers" in headers(letter)[ERROR + "message"] and headers(letter)[ERROR + "truncated"] == "true"
    assert letter.value() == b'{"text": "gene"}' and ids(kafka.read(sink)) == [0]


def test_dead_letters_can_be_replayed(kafka, fleet):
    source, sink = kafka.topics()
    second = kafka.topic("second")
    kafka.produce(source, [{"value": '{"id": 1, "body": "gene"}', "headers": [("trace", "t")]}, "{broken"])
    fleet.drain(source, sink)
    assert "both an input and an output" in fleet.drain(sink + ".dlq", sink, status=2).log
    fleet.drain(sink + ".dlq", sink, {"input.text": "body", "output.dead_letter_topic": second})
    [result], [letter] = kafka.read(sink), kafka.read(second)
    assert ids([result]) == [1] and headers(result) == {"trace": "t"}
    assert [value for name, value in letter.headers() if name == ERROR + "topic"] == [f"{sink}.dlq".encode()]


def test_what_is_too_large_for_a_topic_never_reaches_the_broker(kafka, fleet, delivery):
    source, sink = kafka.topic("in"), kafka.topic("out", config={"max.message.bytes": 4000})
    letters = kafka.create(sink + ".dlq", config={"max.message.bytes": 2000})
    many = [{"value": json.dumps({"id": -count, "text": "gene. " * count}), "key": "k"} for count in range(1, 400, 3)]
    fat_header = {"value": '{"text": "gene"}', "key": "fat", "headers": [("fat", "x" * 5000)]}
    kafka.produce(source, [*numbered(200), *many, fat_header, *numbered(200, 200)])
    worker = fleet.drain(source, sink, delivery)

    served, refused = kafka.read(sink), kafka.read(letters)
    assert [number for number in ids(served) if number >= 0] == list(range(400))
    assert len(served) + len(refused) == 400 + len(many) + 1 and "Starting again" not in worker.log
    assert max(len(message.value()) for message in served) > 3400
    for letter in refused:
        labels = headers(letter)
        assert labels[ERROR + "code"] == "result_too_large" and "4000" in labels[ERROR + "message"]
        original = [*many, fat_header][int(labels[ERROR + "offset"]) - 200]
        whole = letter.value().decode() == original["value"] and "headers" not in original
        assert original["value"].startswith(letter.value().decode()) and whole != (ERROR + "truncated" in labels)
    assert {ERROR + "truncated" in headers(letter) for letter in refused} == {True, False}


def test_a_limit_that_is_lowered_meanwhile_loses_nothing(kafka, fleet, delivery):
    source, sink = kafka.topics()
    worker = fleet.start(source, sink, delivery).wait_ready()
    kafka.configure(sink, "max.message.bytes", 2000)
    kafka.produce(source, [*numbered(100), json.dumps({"text": "gene " * 100}), *numbered(100, 100)])
    [letter] = kafka.read(sink + ".dlq", at_least=1)
    worker.wait_for(lambda: kafka.committed(f"headtail.{sink}", source) == {0: 201}, "the commit")
    assert list(dict.fromkeys(ids(kafka.read(sink)))) == list(range(200))
    assert headers(letter)[ERROR + "code"] == "result_too_large" and "Starting again" in worker.log


def test_input_is_read_committed_and_markers_leave_no_lag(kafka, fleet, delivery):
    source, sink = kafka.topics()
    producer = Producer(kafka.client_settings({"transactional.id": source}))
    producer.init_transactions()
    for start, end in enumerate([producer.commit_transaction, producer.abort_transaction] * 2):
        producer.begin_transaction()
        for record in numbered(3, 10 * start):
            producer.produce(source, **record)
        producer.flush()
        end()
    fleet.drain(source, sink, delivery)
    assert ids(kafka.read(sink)) == [0, 1, 2, 20, 21, 22]
    assert kafka.committed(f"headtail.{sink}", source) == {0: 16}


def test_a_record_of_four_mebibytes_holds_up_only_its_own_partition(kafka, fleet):
    source, sink = kafka.topic("in", 2, {"max.message.bytes": 8 << 20}), kafka.topic("out", 2)
    kafka.create(sink + ".dlq")
    text = "Here is a sentence of no interest. " * ((4 << 20) // 35 - 10) + "A gene."
    kafka.produce(source, [{"value": json.dumps({"id": -1, "text": text}), "partition": 0}])
    fleet.mood("slow 5")
    worker = fleet.start(source, sink)
    worker.wait_for(lambda: worker.metrics().get("headtail_batches_total", 0) > 5, "work on the large record")
    kafka.produce(source, [{**record, "key": None, "partition": 1} for record in numbered(300)])
    assert ids(kafka.read(sink, at_least=300)) == list(range(300))
    fleet.mood("well")
    worker.wait_for(lambda: delivered(worker) == 301, "the large record")
    [large] = [result for result in results(kafka.read(sink)) if result["id"] == "-1"]
    assert [entity["start"] for entity in large["entities"]] == [len(text) - 5]


def test_a_busy_partition_starves_no_other(kafka, fleet):
    source, sink = kafka.topics(partitions=2)
    kafka.produce(source, [{**record, "key": None, "partition": 0} for record in numbered(30_000)])
    fleet.mood("slow 40")
    worker = fleet.start(source, sink)
    worker.wait_for(lambda: delivered(worker), "the first results")
    kafka.produce(source, [{**record, "key": None, "partition": 1} for record in numbered(200, 30_000)])
    worker.wait_for(lambda: kafka.committed(f"headtail.{sink}", source).get(1) == 200, "the quiet partition")
    assert delivered(worker) < 15_000


def test_a_wrong_configuration_stops_a_worker_that_keeps_up_with_its_producer(kafka, fleet):
    source, sink = kafka.topics()
    worker = fleet.start(source, sink).wait_ready()
    producer = Producer(kafka.client_settings())
    for _ in range(4):
        for _ in range(30):
            producer.produce(source, '{"body": "gene"}')
        producer.flush()
        time.sleep(0.25)
    assert "first 100 records" in worker.wait(2).log and not kafka.read(sink + ".dlq")


def test_a_wrong_configuration_stops_a_new_group_with_nothing_written(kafka, fleet):
    source, sink = kafka.topics(partitions=2)
    wrong = [json.dumps({"body": "gene " * 20_000})] * 150
    kafka.produce(source, wrong)
    log = fleet.start(source, sink).wait(2).log
    assert "first 100 records" in log and "missing_field" in log and "input.fail_fast" in log
    assert not kafka.read(sink + ".dlq") and not kafka.committed(f"headtail.{sink}", source)

    fleet.drain(source, sink, {"input.fail_fast": False})
    kafka.produce(source, wrong)
    fleet.drain(source, sink)
    assert len(kafka.read(sink + ".dlq")) == 300


def test_a_lone_bad_record_does_not_wait_for_ninety_nine_more(kafka, fleet):
    source, sink = kafka.topics()
    kafka.produce(source, ["{broken"])
    fleet.start(source, sink)
    assert len(kafka.read(sink + ".dlq", at_least=1)) == 1
