"""The project's schemas, in Avro's single-object encoding."""

import io
import json
from typing import Any

from fastavro import parse_schema, schemaless_reader, schemaless_writer
from fastavro.schema import fingerprint, to_parsing_canonical_form

from .job import ROOT


class Codec:
    def __init__(self, name: str) -> None:
        self.schema = parse_schema(json.loads((ROOT / "schemas" / f"{name}.avsc").read_text()))
        self.header = b"\xc3\x01" + bytes.fromhex(fingerprint(to_parsing_canonical_form(self.schema), "CRC-64-AVRO"))

    def encode(self, record: dict[str, Any]) -> bytes:
        out = io.BytesIO()
        schemaless_writer(out, self.schema, record)
        return self.header + out.getvalue()

    def decode(self, data: bytes) -> Any:
        return schemaless_reader(io.BytesIO(data.removeprefix(self.header)), self.schema)
