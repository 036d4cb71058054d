"""Calls tests/engine/trace.c."""

import subprocess

from support.program import BUILD


def traces(folder, sentences, device="cpu"):
    """For each sentence, what Oracle.spans gives."""
    found = [{} for _ in sentences]
    printed = subprocess.check_output([BUILD / "tests" / "engine_trace", folder, device, *sentences], text=True)
    for number, decoder, head, tail, kind, gate, logit, connected in map(str.split, printed.splitlines()):
        spans = found[int(number)].setdefault(decoder, {})
        spans[int(head), int(tail), kind] = float(gate), float(logit), connected == "1"
    return found
