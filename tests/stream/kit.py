"""What the stream's tests share: a model that costs nothing, a device with moods, and records with known answers."""

import io
import json
import os
import signal
import struct
import time
from contextlib import contextmanager
from pathlib import Path

import fastavro
from support.kafka import Workers, set_flags
from support.program import BUILD, ROOT, headtail

WIDTH = 8
QUICK_TIMEOUTS = ["session.timeout.ms=2000", "heartbeat.interval.ms=300"]
LATEST = {"kafka.properties": ["auto.offset.reset=latest", "topic.metadata.refresh.interval.ms=1000"]}
SCHEMAS = {name: fastavro.schema.load_schema(ROOT / "schemas" / f"{name}.avsc") for name in ("sentence", "entities")}


def write_gene_model(folder):
    """An encoder of no layers, and an HTLinker that calls the word "gene", and nothing else, DNA."""
    folder.mkdir(parents=True, exist_ok=True)
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "gene"]
    zeros, first = [0.0] * WIDTH, [1.0] + [0.0] * (WIDTH - 1)
    tensors = {
        "embeddings.word_embeddings.weight": [first[::-1]] * (len(vocabulary) - 1) + [first],
        "embeddings.position_embeddings.weight": [zeros] * 128,
        "embeddings.token_type_embeddings.weight": [zeros],
        "embeddings.LayerNorm.weight": [1.0] * WIDTH,
        "embeddings.LayerNorm.bias": zeros,
        "decoders.d.head.weight": [[10 * value for value in first]],
        "decoders.d.head.bias": [-10.0],
        "decoders.d.tail.weight": [zeros],
        "decoders.d.tail.bias": [0.0],
        "decoders.d.distance": [[10.0], [-10.0]],
    }
    for name in ("gain", "shift"):
        tensors |= {f"decoders.d.{name}.weight": [zeros] * WIDTH, f"decoders.d.{name}.bias": zeros}
    header, data = {}, b""
    for name, value in tensors.items():
        shape = [len(value), len(value[0])] if isinstance(value[0], list) else [len(value)]
        flat = [number for row in value for number in row] if len(shape) == 2 else value
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(data), len(data) + 4 * len(flat)]}
        data += struct.pack(f"<{len(flat)}f", *flat)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n")
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_attention_heads": 1, "num_hidden_layers": 0}
    sizes |= {"max_position_embeddings": 128, "vocab_size": len(vocabulary), "type_vocab_size": 1}
    decoder = {"name": "d", "kind": "htlinker", "group": "g", "types": ["DNA"]}
    decoder |= {"gate": 0.5, "gate_weight": 1, "threshold": 0.5}
    for name, content in {
        "config.json": {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12, **sizes},
        "tokenizer_config.json": {"do_lower_case": True},
        "headtail.json": {"format": 1, "name": "gene", "default_decoder": "htlinker", "decoders": [decoder]},
    }.items():
        (folder / name).write_text(json.dumps(content))
    return folder


class Fleet(Workers):
    """Workers with the gene model and JSON output, on a device whose mood the test can change."""

    def __init__(self, broker, folder):
        super().__init__(broker, folder)
        self.model = write_gene_model(self.folder / "gene")

    def mood(self, text):
        (self.folder / "next-mood").write_text(text)
        (self.folder / "next-mood").replace(self.folder / "mood")

    def command(self, name, source, sink, settings=None, *flags, **options):
        """Runs another command with a worker's settings, to its end."""
        base = {"kafka.brokers": self.broker.address, "input.topics": source, "output.topic": sink}
        return headtail(name, *set_flags(base | {"model.name": self.model} | (settings or {})), *flags, **options)

    def start(self, source, sink, settings=None, *flags, env=None, **options):
        base = {"model.name": self.model, "model.device": "cpu", "model.batch_pieces": 256, "output.format": "json"}
        base["model.cache"] = 0  # The tests repeat a few sentences, and need each to reach the device.
        base["model.module"] = BUILD / "tests" / "libmoody_device.so"
        env = {"HT_TEST_MOOD": str(self.folder / "mood"), **(env or {})}
        if "HT_TEST_LIBRARIES" in os.environ:
            env["LD_LIBRARY_PATH"] = os.environ["HT_TEST_LIBRARIES"]
        return super().start(source, sink, base | (settings or {}), *flags, env=env, **options)


@contextmanager
def frozen(worker):
    """So that the worker cannot see the steps of a change, however slow the test's machine is."""
    worker.process.send_signal(signal.SIGSTOP)
    long_enough = time.monotonic() + 1.3  # For the worker to notice the gap, however fast the machine is.
    try:
        yield
        time.sleep(max(0, long_enough - time.monotonic()))
    finally:
        worker.process.send_signal(signal.SIGCONT)


def text_of(number):
    return "the gene " * (number % 3) + "is one of those that we have read about in the papers of this week"


def numbered(count, start=0, partitions=None):
    """Records whose id is their number. With `partitions` they are dealt out in turn, and have no key."""
    for number in range(start, start + count):
        value = json.dumps({"id": str(number), "text": text_of(number)})
        yield {"value": value, **({"partition": number % partitions} if partitions else {"key": str(number)})}


def results(messages):
    return [json.loads(message.value()) for message in messages]


def ids(messages):
    return [int(result["id"]) for result in results(messages)]


def headers(message):
    return {name: value if value is None else value.decode() for name, value in message.headers() or []}


def single_object(name, record):
    fingerprint = fastavro.schema.fingerprint(fastavro.schema.to_parsing_canonical_form(SCHEMAS[name]), "CRC-64-AVRO")
    body = io.BytesIO()
    fastavro.schemaless_writer(body, SCHEMAS[name], record)
    return b"\xc3\x01" + bytes.fromhex(fingerprint) + body.getvalue()


def read_avro_result(value):
    framing = 10 if value.startswith(b"\xc3\x01") else 5
    return fastavro.schemaless_reader(io.BytesIO(value[framing:]), SCHEMAS["entities"])


def delivered(worker):
    return worker.metrics().get('headtail_records_total{outcome="result"}', 0)


def owned(worker):
    return worker.metrics().get("headtail_assigned_partitions", 0)


def committed(kafka, source, sink):
    """The sum of the offsets that the workers' default group has committed."""
    return sum(kafka.committed(f"headtail.{sink}", source).values())


def peak_memory(worker):
    [line] = [line for line in Path(f"/proc/{worker.process.pid}/status").read_text().splitlines() if "VmHWM" in line]
    return int(line.split()[1]) << 10
