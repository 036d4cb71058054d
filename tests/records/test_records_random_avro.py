"""Random writer schemas: what fastavro writes, headtail reads back the same."""

import json
import random
import struct

from support import avro
from support.fixtures import MODEL
from support.kafka import set_flags
from support.program import headtail, parse_lines

PRIMITIVES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"]
SPACES = ["a", "b.c"]


class Inventor:
    """Makes types, each with a function that makes a value: as fastavro takes it, and as JSON shows it."""

    def __init__(self, seed):
        self.random, self.named, self.count = random.Random(seed), [], 0

    def text(self):
        return "".join(self.random.choices('ab "\\\n\0é我🧬', k=self.random.choice([0, 1, 5, 70])))

    def number(self, bits):
        return self.random.randrange(-(1 << (bits - 1)), 1 << (bits - 1)) >> self.random.randrange(bits)

    def primitive(self, kind):
        if kind == "bytes":
            binary = b"\xff" + self.random.randbytes(3)
            return self.random.choice([(binary, binary.hex()), ("é".encode(), "é")])
        if kind == "float":
            value = self.random.randrange(-99999, 99999) / 100
            return struct.unpack("f", struct.pack("f", value))[0], value
        value = {
            "null": None,
            "boolean": self.random.random() < 0.5,
            "int": self.number(32),
            "long": self.number(64),
            "double": self.random.uniform(-1, 1) * 10.0 ** self.random.randint(-300, 300),
            "string": self.text(),
        }[kind]
        return value, value

    def name(self, space):
        """How the schema spells a new name, its namespace, and the name in full."""
        self.count += 1
        name, other = f"N{self.count}", self.random.choice(SPACES)
        spelling, space = self.random.choice(
            [({"name": name}, space), ({"name": f"{other}.{name}"}, other), ({"name": name, "namespace": other}, other)]
        )
        return spelling | {"doc": "ignored", "aliases": [f"Old{name}"]}, space, f"{space}.{name}".lstrip(".")

    def record(self, space, depth):
        spelling, space, full = self.name(space)
        fields = {f"f{i}": self.type(space, depth + 1) for i in range(self.random.randint(0 if depth else 2, 5))}

        def make():
            values = {name: field[1]() for name, field in fields.items()}
            return tuple({name: value[side] for name, value in values.items()} for side in (0, 1))

        listed = [{"name": name, "type": field[0], "order": "ignore"} for name, field in fields.items()]
        return self.define(spelling | {"type": "record", "fields": listed}, make, full)

    def define(self, schema, make, full):
        if "." in full:
            self.named.append((full, make))
        return schema, make, full

    def collection(self, kind, space, depth):
        items, make_item, _ = self.type(space, depth + 1)

        def make():
            values = {self.text(): make_item() for _ in range(self.random.randint(0, 3))}
            sides = [{key: value[side] for key, value in values.items()} for side in (0, 1)]
            return tuple(sides if kind == "map" else (list(side.values()) for side in sides))

        return {"type": kind, "items" if kind == "array" else "values": items}, make, kind

    def union(self, space, depth):
        kinds = self.random.sample([*PRIMITIVES, "array", "map", "record", "enum", "fixed"], self.random.randint(1, 4))
        branches = [self.type(space, depth + 1, kind) for kind in kinds]

        def make():
            _, make_branch, name = self.random.choice(branches)
            written, shown = make_branch()
            return (name, written), shown

        return [branch[0] for branch in branches], make, None

    def type(self, space, depth, kind=None):
        """The schema, the function, and the name that picks it in a union."""
        nested = ["record", "array", "map", "union"] * 3 if depth < 4 else []
        kind = kind or self.random.choice([*PRIMITIVES, "enum", "fixed", *nested, *["again"] * len(self.named[:2])])
        if kind in PRIMITIVES:
            return self.random.choice([kind, {"type": kind, "extra": 1}]), lambda: self.primitive(kind), kind
        if kind == "again":
            full, make = self.random.choice(self.named)
            return full.removeprefix(f"{space}."), make, full
        if kind in ("array", "map"):
            return self.collection(kind, space, depth)
        if kind in ("record", "union"):
            return getattr(self, kind)(space, depth)
        spelling, _, full = self.name(space)
        if kind == "fixed":
            return self.define(spelling | {"type": kind, "size": 2}, lambda: (b"\xff\0", "ff00"), full)
        symbols = [f"S{i}" for i in range(70)]
        return self.define(
            spelling | {"type": kind, "symbols": symbols}, lambda: (self.random.choice(symbols),) * 2, full
        )


def test_any_schema_from_the_registry(kafka, registry):
    topic, messages, expected = kafka.topic("random"), [], []
    for seed in range(30):
        schema, make, _ = Inventor(seed).record("", 0)
        frame = avro.confluent_frame(registry.register(f"random-{seed}", schema))
        for written, shown in (make() for _ in range(5)):
            messages.append(frame + avro.bare(schema, written))
            expected.append(shown)
    kafka.produce(topic, messages)
    flags = set_flags({"kafka.brokers": kafka.address, "registry.url": registry.url, "output.topic": topic})
    assert parse_lines(headtail("consume", *flags).stdout) == expected


def test_any_schema_from_a_file_has_fastavros_fingerprint(kafka, workers, tmp_path):
    inventor = Inventor(1000)
    fields = {f"field{number}": inventor.type("", 1) for number in range(60)}
    schema = avro.record_schema("All", **{name: field[0] for name, field in fields.items()}, text="string")
    (tmp_path / "all.avsc").write_text(json.dumps(schema))
    records = [{name: field[1]() for name, field in fields.items()} | {"text": ("IL-2",) * 2} for _ in range(20)]
    source, sink = kafka.topics()
    kafka.produce(source, [avro.single_object(schema, {k: v[0] for k, v in record.items()}) for record in records])
    settings = {"input.schema": tmp_path / "all.avsc", "output.format": "json", "output.merge": True}
    workers.drain(source, sink, {"model.name": MODEL} | settings)
    for message, record in zip(kafka.read(sink), records, strict=True):
        result = json.loads(message.value())
        assert result.pop("entities")[0]["text"] == "IL-2" and result.pop("headtail")
        assert result == {name: value[1] for name, value in record.items()}
