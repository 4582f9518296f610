"""Plots. matplotlib is imported only when one is drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._inputs import Floats, Record

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NAMED_LINES = 8
_PANELS_ACROSS = 3


def axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def literal(name: str) -> str:
    """matplotlib would read text between dollar signs as TeX, and hide a label that starts with _."""
    return " " + name.replace("$", r"\$")


def _term(group: str, feature: str, of_class: str = "") -> str:
    return literal((f"{of_class}: " if of_class else "") + (f"{feature} in {group}" if group else feature))


def name_rows(ax: Axes, labels: list[str]) -> None:
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(max(len(labels), 1) - 0.5, -0.5)


def cross_validation(points: pd.DataFrame, score: str, chosen: float, ax: Axes | None) -> Axes:
    ax = axes(ax)
    for _, curve in points.groupby([name for name in ("tau", "taus", "relaxation") if name in points]):
        tau, relaxation = curve["tau"].iloc[0], curve["relaxation"].iloc[0]
        label = f"taus {curve['taus'].iloc[0]}" if "taus" in curve else f"tau {tau:g}"
        label += f", relaxed {relaxation:g}" if relaxation else ""
        folds = curve["folds"].iloc[0] if "folds" in curve else 0  # a pickle from the first release has none
        label += f", on {folds} folds" if folds else ""
        (line,) = ax.plot(curve["lambda"], curve["mean"], "--" if folds else "-", label=label)
        low, high = curve["mean"] - curve["se"], curve["mean"] + curve["se"]
        ax.fill_between(curve["lambda"], low, high, color=line.get_color(), alpha=0.12, linewidth=0)
    ax.axvline(chosen, color="0.3", linestyle=":", label="chosen")
    ax.set(xscale="log", xlabel="lambda", ylabel=f"cross-validated {score}")
    ax.legend(frameon=False)
    return ax


def path(lambdas: Floats, coefs: Any, names: Record, top: int, ax: Axes | None) -> Axes:
    scales, features, groups = names["scales"], names["features"], ["", *names["groups"]]
    ax = axes(ax)
    descending = np.argsort(-lambdas)
    lambdas, coefs = lambdas[descending], coefs[descending]
    last = coefs[-1]
    largest = last.indices[np.argsort(-np.abs(last.data) * scales[last.indices % len(features)])[:top]]
    for rank, (index, values) in enumerate(zip(largest, coefs[:, largest].toarray().T, strict=True)):
        block, j = divmod(index, len(features))
        k, block = divmod(block, len(groups))
        label = _term(groups[block], features[j], (names.get("classes") or [""])[k])
        style: dict[str, Any] = {"label": label} if rank < _NAMED_LINES else {"color": "0.75", "zorder": 1}
        ax.plot(lambdas, values * scales[j], linestyle="--" if block else "-", **style)
    ax.set(xscale="log", xlabel="lambda", ylabel="standardised coefficient")
    if len(largest):
        ax.legend(frameon=False, fontsize="small")
    return ax


def effects(blocks: Any, sizes: Floats, features: list[str], top: int, ax: Axes | None) -> Axes:
    ax = axes(ax)
    shown = np.argsort(-sizes)[: min(top, np.count_nonzero(sizes))]
    scaled = blocks[:, shown].toarray()
    group, row = np.nonzero(scaled[1:])
    ax.axvline(0, color="0.8", zorder=0)
    ax.scatter(scaled[0], range(len(shown)), color="C0", label="common", zorder=3)
    if len(row):
        totals = scaled[0, row] + scaled[group + 1, row]
        ax.scatter(totals, row, color="C1", marker="|", label="a group that deviates")
    name_rows(ax, [literal(features[j]) for j in shown])
    ax.set_xlabel("standardised effect")
    ax.legend(frameon=False)
    return ax


def curve(heights: pd.DataFrame, ax: Axes | None) -> Axes:
    ax = axes(ax)
    groups = [own for _, own in heights.groupby("group", sort=False, observed=True)]
    ax.plot(groups[0]["value"], groups[0]["common"], color="black", linewidth=2.5, label="common", zorder=3)
    deviating = [own for own in groups if own["deviation"].any()]
    deviating.sort(key=lambda own: -np.linalg.norm(own["deviation"]))
    for rank, own in enumerate(deviating):
        label = literal(own["group"].iloc[0])
        style: dict[str, Any] = {"label": label} if rank < _NAMED_LINES else {"color": "0.8", "zorder": 1}
        ax.plot(own["value"], own["total"], linewidth=1, **style)
    ax.set(xlabel=literal(heights["feature"].iloc[0]), ylabel="contribution")
    if "class" in heights:
        ax.set_title(literal(heights["class"].iloc[0]))
    if deviating:
        ax.legend(frameon=False, fontsize="small")
    return ax


def curves(tables: list[pd.DataFrame]) -> Figure:
    from matplotlib import pyplot

    columns = min(len(tables), _PANELS_ACROSS)
    rows = -(-len(tables) // columns)
    figure = pyplot.figure(figsize=(4 * columns, 3.2 * rows), layout="constrained")
    for k, heights in enumerate(tables):
        curve(heights, figure.add_subplot(rows, columns, k + 1, sharey=figure.axes[0] if k else None))
    return figure


def comparison(overall: pd.DataFrame, score: str, ax: Axes | None) -> Axes:
    ax = axes(ax)
    ax.errorbar(overall["mean"], range(len(overall)), xerr=overall["se"], fmt="o")
    name_rows(ax, list(overall["method"]))
    ax.set_xlabel(f"held-out {score}")
    return ax


def stability(terms: pd.DataFrame, threshold: float, ax: Axes | None) -> Axes:
    ax = axes(ax)
    clear = terms.get("clear", terms["frequency"])  # an older pickle has none
    ax.barh(range(len(terms)), terms["frequency"], color="none", edgecolor="0.75")
    ax.barh(range(len(terms)), clear, color=["C0" if stable else "0.75" for stable in terms["stable"]])
    ax.axvline(threshold, color="0.3", linestyle=":")
    name_rows(ax, list(map(_term, terms["group"], terms["feature"], terms.get("class", [""] * len(terms)))))
    ax.set(xlim=(0, 1), xlabel="selection frequency; filled where clear of noise")
    return ax
