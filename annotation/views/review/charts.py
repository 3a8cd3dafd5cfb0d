"""Where the marks of a chart go.

Positions are percentages, so a chart fills any width while its text keeps its size. However many
workers there are, a chart has a bounded number of marks.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from annotation.queries.reviewing.conduct import Stretch
from annotation.templatetags.labelhub import number

# The map gives each worker a dot up to this many. Beyond it, neighbours share one.
MOST_DOTS = 1000
GRID = 24
MOST_INTERVALS = 120

Mark = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    """What annotation/review/_chart.html draws. A tick is a position and its text."""

    x_ticks: Sequence[tuple[str, str]]
    y_ticks: Sequence[tuple[str, str]]
    dots: list[Mark]
    lines: list[Mark] = field(default_factory=list)
    # How many workers it stands for, and whether each has a mark of their own.
    workers: int = 0
    is_condensed: bool = False


def worker_map(
    table: pd.DataFrame, trait: str = "lean", ends: tuple[float, float] = (-1, 1)
) -> Chart | None:
    """Plot a trait against discrimination, for the rows of a worker table that have both."""
    table = _voters(table, trait, "discrimination", "verdict")
    if table.empty:
        return None
    least, most = ends
    points = table.assign(pk=table.index, flagged=table["verdict"] != "", count=1)
    points["x"] = (table[trait] - least) / (most - least)
    points["y"] = (table["discrimination"] + 1) / 2
    if is_condensed := len(points) > MOST_DOTS:
        cells = [(points[name] * GRID).round() for name in ("x", "y")]
        points = points.groupby(["flagged", *cells]).agg(
            x=("x", "mean"),
            y=("y", "mean"),
            **{name: (name, "first") for name in ("pk", "worker", "flagged")},
            count=("count", "sum"),
        )
    radius = 4.5 if len(table) <= 200 else 3
    dots = [
        {
            "x": _across(point["x"]),
            "y": _up(point["y"]),
            "radius": f"{radius + 6 * np.sqrt((point['count'] - 1) / largest):.1f}",
            "tone": "flagged" if point["flagged"] else "plain",
            "worker": point["pk"] if point["count"] == 1 else None,
            "title": point["worker"] if point["count"] == 1 else f"{point['count']:,} workers",
        }
        for largest in [points["count"].max()]
        for point in sorted(points.to_dict("records"), key=lambda point: point["flagged"])
    ]
    ticks = (0, 0.25, 0.5, 0.75, 1)
    return Chart(
        x_ticks=[(_across(at), f"{least + at * (most - least):g}") for at in ticks],
        y_ticks=[(_up(at), f"{2 * at - 1:g}") for at in ticks],
        dots=dots,
        workers=len(table),
        is_condensed=is_condensed,
    )


def bias_plot(table: pd.DataFrame) -> Chart | None:
    """Line workers up by confirmation bias, each with their interval."""
    ranked = _voters(table, *(f"confirmation_bias{end}" for end in ("", "_low", "_high")))
    if ranked.empty:
        return None
    ranked = ranked.sort_values("confirmation_bias", kind="stable")
    count = min(len(ranked), MOST_INTERVALS)
    shown = ranked.iloc[np.linspace(0, len(ranked) - 1, count).round().astype(int)]
    dots, lines = [], []
    for place, (pk, row) in enumerate(shown.to_dict("index").items()):
        x = _across((place + 0.5) / count)
        value, low, high = (row[f"confirmation_bias{end}"] for end in ("", "_low", "_high"))
        title = f"{row['worker']}: {number(value)}, likely {number(low)} to {number(high)}"
        lines.append({"x1": x, "x2": x, "y1": _up(low), "y2": _up(high), "tone": "range"})
        dots.append(
            {"x": x, "y": _up(value), "radius": "3", "tone": "plain", "worker": pk, "title": title}
        )
    y_ticks = [(_up(at), f"{at:g}") for at in (0, 0.25, 0.5, 0.75, 1)]
    return Chart([], y_ticks, dots, lines, len(ranked), is_condensed=count < len(ranked))


def drift_plot(stretches: list[Stretch], written: Callable[[float], str]) -> Chart:
    """Follow a worker's share, and the others' on the same items."""
    xs = [_across((place + 0.5) / len(stretches)) for place in range(len(stretches))]
    dots, lines = [], []
    for tone, shares in (
        ("others", [stretch.others_share for stretch in stretches]),
        ("plain", [stretch.own_share for stretch in stretches]),
    ):
        known = [(x, share) for x, share in zip(xs, shares, strict=True) if not np.isnan(share)]
        dots += [
            {"x": x, "y": _up(share), "radius": "4", "tone": tone, "title": written(share)}
            for x, share in known
        ]
        lines += [
            {"x1": x1, "y1": _up(y1), "x2": x2, "y2": _up(y2), "tone": tone}
            for (x1, y1), (x2, y2) in pairwise(known)
        ]
    x_ticks = [(xs[0], "Start"), (xs[-1], "End")]
    return Chart(x_ticks, [(_up(at), written(at)) for at in (0, 0.5, 1)], dots, lines)


def confidence_plot(curve: list[list[float]], total: int) -> Chart:
    """Follow the mean confidence across a budget, on an axis that ends at certainty."""
    lowest = min(np.floor(10 * min(confidence for _, confidence in curve)) / 10, 0.9)
    places = [
        (_across(min(spent / total, 1)), _up((confidence - lowest) / (1 - lowest)))
        for spent, confidence in curve
    ]
    dots = [
        {"x": x, "y": y, "radius": "3", "tone": "plain", "title": f"{sure:.1%} at {spent:,} votes"}
        for (x, y), (spent, sure) in zip(places, curve, strict=True)
    ]
    lines = [
        {"x1": x1, "y1": y1, "x2": x2, "y2": y2, "tone": "plain"}
        for (x1, y1), (x2, y2) in pairwise(places)
    ]
    x_ticks = [(_across(spent / total), f"{spent:,}") for spent in (0, total // 2, total)]
    y_ticks = [(_up(at), f"{lowest + at * (1 - lowest):.0%}") for at in (0, 0.5, 1)]
    return Chart(x_ticks, y_ticks, dots, lines)


def _voters(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Return the names and these columns of the workers who have voted and have them all."""
    return table.loc[table["votes"] > 0, ["worker", *columns]].dropna()


def _across(fraction: float) -> str:
    return f"{fraction:.1%}"


def _up(fraction: float) -> str:
    return _across(1 - fraction)
