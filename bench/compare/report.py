"""Figures as the tables of docs/performance.md. Each replaces what stands between two marks of its name."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from . import plots
from .documents import SPACY, TRANSFORMERS
from .job import ROOT, Figures

Row = Sequence[str]
PACINGS = ("even", "Poisson")
_PIPELINES = {SPACY: f"spaCy, {SPACY}", TRANSFORMERS: f"transformers, {TRANSFORMERS}"}


def rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [rounded(each) for each in value]
    return float(f"{value:.5g}") if isinstance(value, float) else value


def _table(head: Row, rows: Iterable[Row], left: int = 1) -> str:
    rule = ["---"] * left + ["--:"] * (len(head) - left)
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))


def _ratio(ours: list[float], theirs: list[float]) -> float:
    """Round by round, so that a drift in the machine's speed cancels."""
    return median(a / b for a, b in zip(ours, theirs, strict=True))


def _against_best(rounds: Figures, lowest: bool = False) -> tuple[str, float]:
    peer = (min if lowest else max)((name for name in rounds if name != "headtail"), key=lambda n: median(rounds[n]))
    return peer, _ratio(rounds["headtail"], rounds[peer])


def _typical(runs: list[Figures], key: str) -> float:
    return float(median(run[key] for run in runs))


def _speed_up(found: Figures, key: str) -> str:
    if key not in found:
        return ""
    is_latency = key.startswith("lone")
    peer, ratio = _against_best(found[key], lowest=is_latency)
    return f"{1 / ratio if is_latency else ratio:.2f}× {peer}"


def _speed_ups(sets: list[Figures]) -> str:
    keys = "one core", "all cores", "lone, one core", "lone, all cores"
    rows = [
        (f"`{figures['machine']['isa']}`", f"`{name}`", *(_speed_up(found, key) for key in keys))
        for figures in sets
        for name, found in figures.get("encoders", {}).items()
    ]
    head = "instruction set", "model", "throughput, 1 core", "all cores", "latency, 1 core", "all cores"
    return "\n".join([_table(head, rows, 2), "", *(_machine(figures["machine"]) for figures in sets)])


def _machine(machine: Figures) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in machine["versions"].items())
    return f"- `{machine['isa']}`: {machine['cores']} cores of an {machine['cpu']}, with {versions}."


def _diagnostics(figures: Figures) -> Iterator[str]:
    """What helps with tuning, and is of no use to the page's readers."""
    isa = figures["machine"]["isa"]
    for name, found in figures.get("encoders", {}).items():
        single = found["one core"]["headtail"]
        yield f"{name}: all threads to one, {_ratio(found['all cores']['headtail'], single):.2f}×"
        yield f"{name}: a process on each core to one, {_ratio(found['processes'], single):.2f}×"
        if found["base"] and isa in found["peak"][0]:
            operations = [rate * found["operations"] / 1e9 for rate in single]
            yield f"{name}: {_ratio(operations, [peak[isa] for peak in found['peak']]):.0%} of the core's int8 peak"
        for who, (variant, streams, batch) in found["settings"]["all cores"].items():
            yield f"{name}: {who} is best as {variant}, {streams} × {batch}, cosine {found['likeness'][variant]:.3f}"
    for name, found in figures.get("kafka", {}).items():
        efficiency = _typical(found["tag"], "cpu") / _typical(found["headtail"], "cpu")
        yield f"{name}: sentences for each CPU second from Kafka, to those from a file, {efficiency:.2f}×"


def _encoders(figures: Figures) -> str:
    def rows(name: str, found: Figures) -> Iterator[Row]:
        for who in found["one core"]:
            rates = [found[key][who] for key in ("one core", "all cores")]
            spreads = [f"{median(each):,.0f} ({min(each):,.0f}–{max(each):,.0f})" for each in rates]
            times = [f"{1000 * median(found[key][who]):.2f}" for key in ("lone, one core", "lone, all cores")]
            yield f"`{name}`", who, *spreads, *times

    cores = f"{figures['machine']['cores']} cores"
    head = "model", "engine", "sentences a second, 1 core", cores, "latency in ms, 1 core", cores
    return _table(head, [row for item in figures["encoders"].items() for row in rows(*item)], 2)


def _kafka(figures: Figures) -> str:
    name, found = next(iter(figures["kafka"].items()))
    labels = {"headtail": "`headtail run`", "usual": "Python", "tuned": "Python, packed, in bf16 where the CPU has it"}
    rows = [
        (
            label,
            f"{_typical(found[key], 'rate'):,.0f}",
            f"{_typical(found[key], 'memory') / 1e6:.0f}",
            f"{found[key][0]['agreement']:.1%}" if key != "headtail" else "",
        )
        for key, label in labels.items()
    ]
    head = f"worker, `{name}`", "sentences a second", "MB", "its entities that headtail has"
    return _table(head, rows) + "\n\n" + _latency(found["latency"])


def _latency(found: Figures) -> str:
    def row(label: str, waits: Figures) -> Row:
        return label, f"{1000 * waits['p50']:.1f}", f"{1000 * waits['p99']:.1f}"

    rows = [row(f"`headtail run`, {pacing} arrivals", found[pacing]) for pacing in PACINGS]
    rows.append(row("The queue alone, Poisson arrivals (calculated)", found["Poisson"]["queue alone"]))
    rows.append(("One hop through the broker, with no worker", *(f"{1000 * wait:.1f}" for wait in found["hop"])))
    return (
        f"Half load is {found['rate']:.0f} sentences a second on {found['cores']} of the cores, timed over"
        f" {found['records']:,} records. The median one takes {1000 * found['alone']:.1f} ms alone.\n\n"
    ) + _table(("produce to result", "median ms", "p99 ms"), rows)


def _documents(figures: Figures) -> str:
    def rows(kind: str, found: Figures) -> Iterator[Row]:
        seconds = found["seconds"]
        for place, (who, each) in enumerate(seconds.items()):
            text = "" if place else f"{kind.capitalize()}, {found['words']:.0f} words"
            shares = (f"{_ratio(each, seconds[peer]):.3f}" if who != peer else "" for peer in _PIPELINES)
            yield text, _PIPELINES.get(who, f"`{who}`"), f"{1 / median(each):.2f}", *shares

    head = "documents", "tagger", "documents a second", "share of spaCy's CPU time", "of transformers'"
    return _table(head, [row for item in figures["documents"].items() for row in rows(*item)], 2)


def _published_f1(taggers: Iterable[str]) -> dict[str, float]:
    """From the row for Worldwide in docs/accuracy.md, whose table has a column for each tagger."""
    tables = re.findall(r"(?:^\|.*\n)+", (ROOT / "docs" / "accuracy.md").read_text(), re.MULTILINE)
    for table in tables:
        head, *rows = (line.split("|")[1:] for line in table.splitlines())
        for row in (row for row in rows if row[0].strip().startswith("Worldwide")):
            cells = {
                name: cell for title, cell in zip(head, row, strict=True) for name in re.findall(r"[\w/@-]+", title)
            }
            return {who: float(cells[who].strip(" *")) for who in taggers if cells.get(who, "").strip()}
    raise SystemExit("docs/accuracy.md has no row for Worldwide")


def _plot_articles(figures: Figures, path: Path) -> None:
    seconds = figures["documents"]["articles"]["seconds"]
    points = [
        plots.Point(_PIPELINES.get(who, who), 1 / median(seconds[who]), f1, ours=who not in _PIPELINES)
        for who, f1 in _published_f1(seconds).items()
        if "@" not in who  # A model that has been replaced.
    ]
    plots.articles(points, path)


def write(figures: Figures, out: Path) -> str:
    """The page has this run in full, and the speed-ups of every instruction set. Returns a summary for the terminal."""
    page = (ROOT / "docs" / "performance.md").read_text()
    kept = [json.loads(path.read_text()) for path in sorted((out / "performance").glob("*.json"))]
    others = [each for each in kept if each["machine"]["isa"] != figures["machine"]["isa"]]
    parts = {"speed-ups": _speed_ups([figures, *others])}
    for stage, make in (("encoders", _encoders), ("documents", _documents), ("kafka", _kafka)):
        parts[stage] = make(figures) if stage in figures else "Not measured in this run."
    for name, text in parts.items():
        before, _, after = re.split(f"<!-- /?{name} -->", page)
        page = f"{before}<!-- {name} -->\n{text}\n<!-- /{name} -->{after}"
    (out / "performance.md").write_text(page)
    if "encoders" in figures:
        plots.throughput(figures, out / "performance" / "throughput.svg")
    if "documents" in figures:
        _plot_articles(figures, out / "performance" / "articles.svg")
    return "\n".join([parts["speed-ups"], "", *_diagnostics(figures)])
