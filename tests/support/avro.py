"""Avro as other programs write and read it: fastavro, and Apache Avro's Java library."""

import io
import json
import subprocess

import fastavro
from fastavro.schema import fingerprint, to_parsing_canonical_form

from support.kafka import JAVA
from support.program import ROOT
from support.registry import install

SENTENCE = json.loads((ROOT / "schemas/sentence.avsc").read_text())
ENTITIES = json.loads((ROOT / "schemas/entities.avsc").read_text())


def record_schema(name, /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": kind} for key, kind in fields.items()]}


def array_of(items):
    return {"type": "array", "items": items}


def bare(schema, record):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, record)
    return out.getvalue()


def confluent_frame(schema_id):
    return b"\0" + schema_id.to_bytes(4, "big")


def single_object_frame(schema):
    return b"\xc3\x01" + bytes.fromhex(fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO"))


def single_object(schema, record):
    return single_object_frame(schema) + bare(schema, record)


def read_single_object(schema, message, reader_schema=None):
    assert message[:10] == single_object_frame(schema)
    body = io.BytesIO(message[10:])
    record = fastavro.schemaless_reader(body, schema, reader_schema)
    assert not body.read()
    return record


def ask_java(*requests):
    """The answers of AvroOracle.java to requests of three words each. The registry's download holds the jars."""
    patterns = "org.apache.avro.*", "com.fasterxml.jackson.core.*", "org.slf4j.slf4j-api*", "*commons-compress*"
    jars = ":".join(str(jar) for pattern in patterns for jar in (install() / "lib").glob(pattern))
    words = [word for request in requests for word in request]
    command = [*JAVA, "-Dfile.encoding=UTF-8", "-cp", jars, ROOT / "tests/support/AvroOracle.java", *words]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return [json.loads(line) for line in done.stdout.splitlines()]
