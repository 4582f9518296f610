"""The figures for a paper. The riata program chooses and words what they show."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ._inputs import Record
from ._plots import axes, literal, name_rows

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# A new figure's size, in inches, is a margin and so much for each row or column.
_MARGIN, _ROW, _COLUMN, _LETTER = 1.3, 0.27, 0.5, 0.08
# Past this share of the colours' range, a cell is dark and its text is white.
_DARK = 0.6


def _nothing(ax: Axes | None, text: str) -> Axes:
    ax = axes(ax, (4, 1))
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def _width(labels: list[str]) -> float:
    return _LETTER * max(map(len, labels))


def forest(plot: Record, ax: Axes | None) -> Axes:
    lines = plot["lines"]
    if not lines["label"]:
        return _nothing(ax, "No effect was selected.")
    ax = axes(ax, (4.5 + _width(lines["label"]) + _width(lines["text"]), _MARGIN + _ROW * len(lines["label"])))
    rows = np.arange(len(lines["label"]))
    colours = np.where(lines["common"], "black", "#D55E00").tolist()
    ax.axvline(1 if plot["ratios"] else 0, color="0.7", linewidth=1, zorder=0)
    ax.hlines(rows, lines["lower"], lines["upper"], colors=colours)
    fills = np.where(lines["thin"], "white", colours).tolist()
    ax.scatter(lines["value"], rows, marker="s", s=25, c=fills, edgecolors=colours, zorder=3)
    name_rows(ax, [literal(label) for label in lines["label"]])
    figures = ax.secondary_yaxis("right")
    figures.set_yticks(rows, lines["text"])
    for side in (ax, figures):
        side.tick_params(axis="y", length=0)
    ax.set_xlabel(plot["axis"] + ("\nA hollow mark rests on too few rows." if lines["thin"].any() else ""))
    if plot["ratios"]:
        ax.set_xscale("log")
    ax.set_xticks([float(tick) for tick in plot["ticks"]], plot["ticks"])
    ax.minorticks_off()
    return ax


def heat_map(plot: Record, ax: Axes | None) -> Axes:
    cells, rows, columns = plot["cells"], plot["rows"], plot["columns"]
    if not cells["text"]:
        return _nothing(ax, f"There is no {plot['title'].partition(',')[0]}.")
    size = max(4, _COLUMN * len(columns)) + _MARGIN + _width(rows), _MARGIN + _ROW * len(rows) + _width(columns)
    ax = axes(ax, size)
    values = np.full((len(rows), len(columns)), np.nan)
    values[cells["row"], cells["column"]] = cells["value"]
    limit = np.abs(cells["value"]).max()
    image = ax.imshow(values, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
    for row, column, value, text in zip(cells["row"], cells["column"], cells["value"], cells["text"], strict=True):
        colour = "white" if abs(value) > _DARK * limit else "black"
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize="x-small")
    name_rows(ax, [literal(label) for label in rows])
    ax.set_xticks(range(len(columns)), map(literal, columns), rotation=45, ha="right", rotation_mode="anchor")
    ax.set_title(literal(plot["title"]), fontsize="medium")
    ax.figure.colorbar(image, ax=ax)
    return ax


def calibration(bins: pd.DataFrame, time: float | None, ax: Axes | None) -> Axes:
    if bins.empty:
        return _nothing(ax, "These predictions have no calibration.")
    ax = axes(ax, (4, 4))
    ax.vlines(bins["predicted"], bins["lower"], bins["upper"], colors="black")
    ax.plot(bins["predicted"], bins["observed"], "o", color="black")
    ends = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot(ends, ends, color="0.7", linewidth=1, zorder=0)
    what = f" risk by time {time:g}" if time else ""
    ax.set(xlim=ends, ylim=ends, xlabel="predicted" + what, ylabel="observed" + what)
    return ax
