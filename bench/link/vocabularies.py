"""The index of MeSH and the human genes. A copy of MeSH in JSON lines is first turned into the publisher's XML."""

import gzip
import json
import os
import resource
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

PROGRAM = Path(os.environ.get("HEADTAIL", Path(__file__).resolve().parents[2] / "build" / "headtail"))


def read_json_lines(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def record(kind: str, prefix: str, attributes: str, entry: dict[str, Any]) -> str:
    trees = "".join(f"<TreeNumber>{tree}</TreeNumber>" for tree in entry.get("tree", []))
    terms = "".join(f"<Term><String>{escape(term)}</String></Term>\n" for term in entry.get("synonyms", []))
    return (
        f"<{kind}Record{attributes}>\n<{prefix}UI>{entry['id'].removeprefix('MESH:')}</{prefix}UI>\n"
        f"<{prefix}Name><String>{escape(entry['name'])}</String></{prefix}Name>\n"
        f"<TreeNumberList>{trees}</TreeNumberList>\n"
        f"<ConceptList><Concept><TermList>\n{terms}</TermList></Concept></ConceptList>\n</{kind}Record>\n"
    )


def write_mesh(vocabularies: Path, folder: Path) -> list[Path]:
    descriptors, supplementary = folder / "desc.xml", folder / "supp.xml"
    if supplementary.exists():
        return [descriptors, supplementary]
    trees = {}
    with descriptors.open("w", encoding="utf-8") as out:
        out.write("<DescriptorRecordSet>\n")
        for entry in read_json_lines(vocabularies / "mesh-descriptors.jsonl.gz"):
            trees[entry["id"]] = entry.get("tree", [])
            out.write(record("Descriptor", "Descriptor", "", entry))
        out.write("</DescriptorRecordSet>\n")
    with supplementary.open("w", encoding="utf-8") as out:
        out.write("<SupplementalRecordSet>\n")
        for entry in read_json_lines(vocabularies / "mesh-supplementary.jsonl.gz"):
            mapped = [tree for heading in entry["mapped_to"] for tree in trees.get(heading, [])]
            if any(tree.startswith(("C", "F03")) for tree in mapped):
                record_class = 3
            else:
                record_class = 1 if any(tree.startswith("D") for tree in mapped) else 4
            out.write(record("Supplemental", "SupplementalRecord", f' SCRClass="{record_class}"', entry))
        out.write("</SupplementalRecordSet>\n")
    return [descriptors, supplementary]


def measure(*arguments: str | Path) -> resource.struct_rusage:
    """Runs headtail, and returns what it used."""
    process = subprocess.Popen([PROGRAM, *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"headtail {arguments[0]} failed")
    return usage


def build_biomedical_index(vocabularies: Path, index: Path) -> resource.struct_rusage:
    index.parent.mkdir(parents=True, exist_ok=True)
    sources = [*write_mesh(vocabularies, index.parent), vocabularies / "Homo_sapiens.gene_info.gz"]
    return measure("dictionary", "build", *sources, "-o", index)
