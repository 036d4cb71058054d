"""Figures as the tables of docs/performance.md. Each replaces what stands between two marks of its name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from . import plots
from .job import ROOT, Figures

Row = Sequence[str]
PACINGS = ("even", "Poisson")


def rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return [rounded(each) for each in value]
    return float(f"{value:.5g}") if isinstance(value, float) else value


def _table(head: Row, rows: Iterable[Row], left: int = 1) -> str:
    rule = ["---"] * left + ["--:"] * (len(head) - left)
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))


def _goal(measure: str, value: float, goal: float, form: str = "{:.2f}×", at_most: bool = False) -> Row:
    met = value <= goal if at_most else value >= goal
    return measure, form.format(value), ("≤ " if at_most else "≥ ") + form.format(goal), "yes" if met else "**no**"


def _ratio(ours: list[float], theirs: list[float]) -> float:
    """Round by round, so that a drift in the machine's speed cancels."""
    return median(a / b for a, b in zip(ours, theirs, strict=True))


def _against_best(rounds: Figures, lowest: bool = False) -> tuple[str, float]:
    peer = (min if lowest else max)((name for name in rounds if name != "headtail"), key=lambda n: median(rounds[n]))
    return peer, _ratio(rounds["headtail"], rounds[peer])


def _encoder_goals(name: str, found: Figures, machine: Figures) -> Iterator[Row]:
    vnni, cores = machine["isa"] != "avx2", machine["cores"]
    goal = (1.2 if vnni else 1.05) if found["base"] else (1.5 if vnni else 1.2)
    for key, label in (("one core", "one core"), ("all cores", f"{cores} cores")):
        peer, ratio = _against_best(found[key])
        yield _goal(f"`{name}`, sentences a second on {label}, to the fastest peer ({peer})", ratio, goal)
    for key, label in (("lone, one core", "one core"), ("lone, all cores", f"{cores} cores")):
        peer, ratio = _against_best(found[key], lowest=True)
        yield _goal(
            f"`{name}`, a lone sentence's time on {label}, to the fastest peer ({peer})", ratio, 0.7, at_most=True
        )
    single = found["one core"]["headtail"]
    for label, rates in (("threads", found["all cores"]["headtail"]), ("processes", found["processes"])):
        yield _goal(f"`{name}`, {cores} {label} to one", _ratio(rates, single), 0.925 * cores)
    if found["base"] and machine["isa"] in found["peak"][0]:
        peaks = [peak[machine["isa"]] for peak in found["peak"]]
        share = _ratio([rate * found["operations"] / 1e9 for rate in single], peaks)
        measure = f"`{name}`, share of the core's int8 peak ({median(peaks):.0f} GOP/s)"
        yield _goal(measure, share, 0.6 if vnni else 0.8, "{:.0%}")


def _typical(runs: list[Figures], key: str) -> float:
    return float(median(run[key] for run in runs))


def _kafka_goals(name: str, found: Figures) -> Iterator[Row]:
    ours, usual = found["headtail"], found["usual"]
    yield _goal(f"`{name}`, Kafka to Kafka, to the Python worker", _typical(ours, "rate") / usual[0]["rate"], 4)
    yield _goal("The same, memory", _typical(ours, "memory") / usual[0]["memory"], 0.25, at_most=True)
    efficiency = _typical(found["tag"], "cpu") / _typical(ours, "cpu")
    yield _goal("The same, sentences for each second of CPU, to `tag` on a file", efficiency, 0.95)
    for pacing in PACINGS:
        measure = f"Produce to result at half load, {pacing} arrivals, p99, to 4× the record's time alone plus 10 ms"
        yield _goal(measure, found["latency"][pacing]["p99 of allowance"], 1, at_most=True)


def _goals(figures: Figures) -> str:
    machine = figures["machine"]
    rows = [row for name, found in figures.get("encoders", {}).items() for row in _encoder_goals(name, found, machine)]
    rows += [row for item in figures.get("kafka", {}).items() for row in _kafka_goals(*item)]
    versions = ", ".join(f"{name} {number}" for name, number in machine["versions"].items())
    about = f"Measured on {machine['cores']} cores of an {machine['cpu']} (`{machine['isa']}`), with {versions}."
    return about + "\n\n" + _table(("measure", "result", "goal", "met"), rows)


def _encoders(figures: Figures) -> str:
    def rows(name: str, found: Figures) -> Iterator[Row]:
        for who in found["one core"]:
            setting = "whole job, defaults"
            if who != "headtail":
                variant, streams, batch = found["settings"]["all cores"][who]
                setting = f"{variant.partition(': ')[2]}; {streams} × {batch}; cosine {found['likeness'][variant]:.3f}"
            rates = [found[key][who] for key in ("one core", "all cores")]
            spreads = [f"{median(each):,.0f} ({min(each):,.0f}–{max(each):,.0f})" for each in rates]
            times = [f"{1000 * median(found[key][who]):.2f}" for key in ("lone, one core", "lone, all cores")]
            yield f"`{name}`", who, setting, *spreads, *times

    cores = f"{figures['machine']['cores']} cores"
    head = "model", "engine", "best setting", "a second, 1 core", cores, "lone ms, 1 core", cores
    notes = [
        f"`{name}` has {found['mean pieces']:.1f} pieces a sentence, and starts in {found['start']:.2f} s."
        for name, found in figures["encoders"].items()
    ]
    return (
        _table(head, [row for item in figures["encoders"].items() for row in rows(*item)], 3)
        + "\n\n"
        + "\n".join(notes)
    )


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
        return label, f"{1000 * waits['p50']:.1f}", f"{1000 * waits['p99']:.1f}", f"{waits['p99 of allowance']:.2f}×"

    rows = [row(f"`headtail run`, {pacing} arrivals", found[pacing]) for pacing in PACINGS]
    rows.append(row("The queue alone, Poisson arrivals (calculated)", found["Poisson"]["queue alone"]))
    rows.append(("One hop through the broker, with no worker", *(f"{1000 * wait:.1f}" for wait in found["hop"]), ""))
    return (
        f"Half load is {found['rate']:.0f} sentences a second on {found['cores']} of the cores, timed over"
        f" {found['records']:,} records. The median one takes {1000 * found['alone']:.1f} ms alone.\n\n"
    ) + _table(("produce to result", "median ms", "p99 ms", "p99 to the goal"), rows)


def _accuracy(figures: Figures) -> str:
    precisions = list(dict.fromkeys(point["precision"] for each in figures["accuracy"].values() for point in each))
    rows: dict[Row, dict[str, str]] = {}
    for name, points in figures["accuracy"].items():
        for point in points:
            label = f"`{name}`", point["corpus"], point["decoder"] + " (default)" * point["default"]
            rows.setdefault(label, {})[point["precision"]] = f"{point['f1']:.2f} at {point['rate']:,.0f}"
    cells = [(*label, *(row.get(precision, "not run") for precision in precisions)) for label, row in rows.items()]
    return _table(("model", "test split", "decoder", *precisions), cells, 3)


def write(figures: Figures, out: Path) -> str:
    """Returns the table of goals."""
    page = (ROOT / "docs" / "performance.md").read_text()
    parts = {"goals": _goals(figures)}
    for stage, make in (("encoders", _encoders), ("kafka", _kafka), ("accuracy", _accuracy)):
        parts[stage] = make(figures) if stage in figures else "Not measured in this run."
    for name, text in parts.items():
        before, _, after = re.split(f"<!-- /?{name} -->", page)
        page = f"{before}<!-- {name} -->\n{text}\n<!-- /{name} -->{after}"
    (out / "performance.md").write_text(page)
    if "encoders" in figures:
        plots.throughput(figures, out / "performance" / "throughput.svg")
    if "accuracy" in figures:
        plots.accuracy(figures, out / "performance" / "accuracy.svg")
    return parts["goals"]
