"""Judges a run by the topics alone, with another client and another Avro reader than the worker's."""

import json
from collections import Counter
from dataclasses import dataclass

from stream.kit import headers, read_avro_result


@dataclass(frozen=True)
class Verdict:
    lost: int = 0
    duplicated: int = 0
    out_of_order: int = 0  # Among first copies, of one input partition in one output partition.
    wrong: int = 0  # It names no input, or has another input's key or entities.


def _sources(broker, sink):
    """For each message, in its partition's order: where it lies, the input that it names, and what it says of it."""
    for message in broker.read(sink):
        value = message.value()
        result = json.loads(value) if value.startswith(b"{") else read_avro_result(value)
        source = result["source"]["partition"], result["source"]["offset"]
        yield (sink, message.partition()), source, (message.key(), len(result["entities"]))
    for letter in broker.read(sink + ".dlq"):
        labels = headers(letter)
        source = int(labels["headtail.error.partition"]), int(labels["headtail.error.offset"])
        yield ("dlq", letter.partition()), source, (letter.key(), letter.value())


def judge(broker, source, sink):
    """An input that starts with "bad" is owed a dead letter, and any other a result with each "gene" in it."""
    owed = {}
    for message in broker.read(source):
        value = message.value()
        answer = value if value.startswith(b"bad") else value.count(b"gene")
        owed[message.partition(), message.offset()] = message.key(), answer
    assert owed, "there is no input to judge"
    copies, latest, out_of_order, wrong = Counter(), {}, 0, 0
    for place, (partition, offset), answer in _sources(broker, sink):
        wrong += owed.get((partition, offset)) != answer
        copies[partition, offset] += 1
        if copies[partition, offset] == 1:
            out_of_order += offset < latest.get((place, partition), -1)
            latest[place, partition] = offset
    return Verdict(len(owed.keys() - copies.keys()), copies.total() - len(copies), out_of_order, wrong)
