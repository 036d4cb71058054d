"""The plots of docs/performance.md."""

from pathlib import Path
from statistics import median
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator

from .job import Figures

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
_GREY = "#777777"
_DECODER_MARKS = {"htlinker": "o", "hit": "^", "both": "s"}
_PRECISION_FILLS: dict[str, Any] = {"int8": "full", "bf16": "left", "fp32": "none"}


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
        bars = axes.barh(labels, list(rates.values()), color=[_COLOURS[0] if w == "headtail" else _GREY for w in rates])
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.margins(x=0.14)
        axes.set(title=name, xlabel=f"sentences a second on {figures['machine']['cores']} cores, int8")
    _save(figure, path)


def _draw_peers(axes: Any, found: Figures, colour: str) -> None:
    """They run no decoder, so they have a speed and no F1."""
    peers = sorted((median(rates), who) for who, rates in found["all cores"].items() if who != "headtail")
    for place, (rate, who) in enumerate(peers):
        axes.axvline(rate, color=colour, linestyle=":", linewidth=1)
        ground = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.text(
            rate, 0.14 - 0.055 * place, who, transform=axes.get_xaxis_transform(), size=8, color=colour, bbox=ground
        )


def accuracy(figures: Figures, path: Path) -> None:
    corpora = list(dict.fromkeys(points[0]["corpus"] for points in figures["accuracy"].values()))
    figure = Figure((10, 4.5), layout="constrained")
    panels: Any = figure.subplots(1, len(corpora), squeeze=False, width_ratios=[3] + [1] * (len(corpora) - 1))[0]
    keys = []
    for (name, points), colour in zip(figures["accuracy"].items(), _COLOURS, strict=False):
        axes = panels[corpora.index(points[0]["corpus"])]
        for point in points:
            style = {"marker": _DECODER_MARKS[point["decoder"]], "fillstyle": _PRECISION_FILLS[point["precision"]]}
            axes.plot(point["rate"], point["f1"], color=colour, markersize=8, **style)
        if name in figures.get("encoders", {}):
            _draw_peers(axes, figures["encoders"][name], colour)
        keys.append(Line2D([], [], color=colour, linewidth=4, label=name))
    for axes, corpus in zip(panels, corpora, strict=True):
        axes.set(
            xscale="log", xlabel=f"sentences a second on {figures['machine']['cores']} cores", ylabel=f"F1, {corpus}"
        )
        axes.margins(x=0.12, y=0.3)
        axes.xaxis.set_major_locator(FixedLocator([step * 10**power for power in range(6) for step in (1, 2, 5)]))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter("")
    keys += [Line2D([], [], color=_GREY, linestyle="", marker=mark, label=key) for key, mark in _DECODER_MARKS.items()]
    keys += [
        Line2D([], [], color=_GREY, linestyle="", marker="o", fillstyle=fill, label=key)
        for key, fill in _PRECISION_FILLS.items()
    ]
    keys.append(Line2D([], [], color=_GREY, linestyle=":", label="a peer's encoder alone"))
    figure.legend(handles=keys, loc="outside right upper", frameon=False)
    _save(figure, path)
