"""The plots of docs/performance.md."""

from pathlib import Path
from statistics import median
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from .job import Figures

_BLUE, _GREY = "#0072b2", "#777777"


class Point(NamedTuple):
    label: str
    rate: float
    f1: float
    ours: bool


def _save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "headtail"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def throughput(figures: Figures, path: Path) -> None:
    figure = Figure((10, 2.4), layout="constrained")
    for place, (name, found) in enumerate(figures["encoders"].items()):
        axes = figure.add_subplot(1, len(figures["encoders"]), place + 1)
        rates = dict(
            sorted(((who, median(each)) for who, each in found["all cores"].items()), key=lambda pair: pair[1])
        )
        labels = [f"{who}, {'whole job' if who == 'headtail' else 'encoder'}" for who in rates]
        bars = axes.barh(labels, list(rates.values()), color=[_BLUE if w == "headtail" else _GREY for w in rates])
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.margins(x=0.14)
        axes.set(title=name, xlabel=f"sentences a second on {figures['machine']['cores']} cores, int8")
    _save(figure, path)


def articles(points: list[Point], path: Path) -> None:
    figure = Figure((8, 3.6), layout="constrained")
    axes = figure.add_subplot()
    for point in points:
        colour = _BLUE if point.ours else _GREY
        axes.plot(point.rate, point.f1, "o" if point.ours else "s", color=colour, markersize=8)
        axes.annotate(point.label, (point.rate, point.f1), (8, -3), textcoords="offset points", color=colour)
    axes.set(xscale="log", xlabel="articles a second on one core", ylabel="F1 on Worldwide news")
    axes.margins(x=0.2, y=0.2)
    axes.xaxis.set_major_locator(FixedLocator([step * 10**power for power in range(-2, 4) for step in (1, 2, 5)]))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    _save(figure, path)
