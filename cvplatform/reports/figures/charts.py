"""Chart types. Each is plain data with a `draw` method, so equal charts can share one cached image."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from cvplatform.reports.figures.colors import ACCENT, DIVERGING, EDGE, LINE, SERIES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH, ROW_HEIGHT = 4.8, 0.36  # inches
MAX_LABEL_WIDTH = 28
MARKERS = "os^DvPX<>*hp"


class Chart(Protocol):
    def draw(self, figure: Figure) -> None: ...


class IntervalRow(NamedTuple):
    label: str
    value: float | None
    low: float | None
    high: float | None
    is_filled: bool = True


@dataclass(frozen=True)
class IntervalChart:
    """A point estimate and its interval on each row."""

    rows: Sequence[IntervalRow]
    axis_label: str
    has_zero_line: bool = False

    def draw(self, figure: Figure) -> None:
        axes = _create_row_axes(figure, [row.label for row in self.rows], self.axis_label)
        if self.has_zero_line:
            axes.axvline(0, color=EDGE, linewidth=0.8)
        values, lows, highs = np.array([row[1:4] for row in self.rows], float).reshape(-1, 3).T
        faces = [ACCENT if row.is_filled else LINE for row in self.rows]
        axes.hlines(range(len(values)), lows, highs, color=ACCENT, linewidth=1.3)
        axes.scatter(values, range(len(values)), s=30, facecolors=faces, edgecolors=ACCENT, zorder=3)


@dataclass(frozen=True)
class StackedBarChart:
    """A stacked bar of ordered percentages on each row."""

    labels: Sequence[str]
    parts: dict[str, Sequence[float]]
    axis_label: str

    def draw(self, figure: Figure) -> None:
        axes = _create_row_axes(figure, self.labels, self.axis_label, legend=list(self.parts))
        left, bars = np.zeros(len(self.labels)), []
        color_indices = np.linspace(0, len(DIVERGING) - 1, len(self.parts)).round().astype(int)
        for color_index, shares in zip(color_indices, self.parts.values(), strict=True):
            bars.append(axes.barh(range(len(left)), shares, 0.68, left, color=DIVERGING[color_index]))
            left = left + shares
        axes.set_xlim(0, 100)
        axes.grid(False)
        _add_legend(figure, bars, list(self.parts))


@dataclass(frozen=True)
class DotChart:
    """One dot per series on each row."""

    labels: Sequence[str]
    series: dict[str, Sequence[float | None]]
    axis_label: str

    def draw(self, figure: Figure) -> None:
        axes = _create_row_axes(figure, self.labels, self.axis_label, legend=list(self.series))
        for row in range(len(self.labels)):
            axes.axhline(row, color=LINE, linestyle=":", linewidth=0.8, zorder=0)
        count, dots = len(self.series), []
        for index, (values, style) in enumerate(_assign_styles(self.series.values())):
            rows = np.arange(len(values)) + 0.5 * (index + 0.5 - count / 2) / count  # offset so equal values show
            dots += axes.plot(np.array(values, float), rows, linestyle="", **style)
        _add_legend(figure, dots, list(self.series))


@dataclass(frozen=True)
class LineChart:
    labels: Sequence[str]
    series: dict[str, Sequence[float | None]]
    x_label: str
    axis_label: str

    def draw(self, figure: Figure) -> None:
        figure.set_size_inches(WIDTH, 2.9 + _get_legend_height(list(self.series), WIDTH))
        axes = figure.subplots()
        axes.set(xlabel=self.x_label, ylabel=self.axis_label)
        axes.set_xticks(range(len(self.labels)), self.labels)
        axes.grid(True, axis="y")
        lines = [
            axes.plot(np.array(values, float), linewidth=1.1, **style)[0]
            for values, style in _assign_styles(self.series.values())
        ]
        _add_legend(figure, lines, list(self.series))


class RegressionPanel(NamedTuple):
    title: str
    points: dict[str, tuple[float, float]]  # by system: the mean rating, and the metric's score


@dataclass(frozen=True)
class RegressionChart:
    """A row of panels for each criterion and a column for each metric, with the least-squares line."""

    criteria: Sequence[str]
    metrics: Sequence[str]
    panels: Sequence[Sequence[RegressionPanel]]

    def draw(self, figure: Figure) -> None:
        systems = list(dict.fromkeys(system for row in self.panels for panel in row for system in panel.points))
        legend_systems = systems if len(systems) <= len(MARKERS) else []
        width = max(WIDTH, 2.9 * len(self.metrics))
        figure.set_size_inches(width, 2.3 * len(self.criteria) + _get_legend_height(legend_systems, width))
        grid, dots = figure.subplots(len(self.criteria), len(self.metrics), squeeze=False), {}
        for (row, column), axes in np.ndenumerate(grid):
            title, points = self.panels[row][column]
            axes.set(
                title=title, xlabel=_truncate_label(self.criteria[row]), ylabel=_truncate_label(self.metrics[column])
            )
            axes.locator_params(nbins=4)
            axes.margins(0.1)
            x, y = np.array(list(points.values())).reshape(-1, 2).T
            if len(x) > 2 and np.ptp(x) > 0:
                axes.axline((x.mean(), y.mean()), slope=np.cov(x, y)[0, 1] / x.var(ddof=1), color=EDGE, linewidth=0.9)
            if not legend_systems:
                axes.plot(x, y, "o", color=ACCENT, markersize=4)
            for system, style in _assign_styles(legend_systems):
                if system in points:
                    (dots[system],) = axes.plot(*points[system], linestyle="", **style)
        _add_legend(figure, list(dots.values()), list(dots))


@dataclass(frozen=True)
class HeatMap:
    rows: Sequence[str]
    columns: Sequence[str]
    weights: Sequence[Sequence[float]]

    def draw(self, figure: Figure) -> None:
        figure.set_size_inches(1.3 + 0.2 * len(self.columns), 1.1 + 0.2 * len(self.rows))
        axes = figure.subplots()
        weights = np.array(self.weights) / np.max(self.weights)
        rows, columns = np.nonzero(weights > 0.02)
        axes.scatter(columns, rows, s=150, marker="s", color=ACCENT, alpha=weights[rows, columns] ** 0.5, linewidths=0)
        column_labels = [label if label.isascii() else "\n".join(label[:6]) for label in self.columns]
        axes.xaxis.tick_top()  # a long output's map is taller than the screen
        axes.spines["top"].set_visible(True)
        axes.spines["bottom"].set_visible(False)
        axes.set_xticks(range(len(column_labels)), column_labels, linespacing=1)
        for label in axes.get_xticklabels():
            label.set_rotation(90 * label.get_text().isascii())
        axes.set_yticks(range(len(self.rows)), map(_truncate_label, self.rows))
        axes.set(xlim=(-0.6, len(self.columns) - 0.4), ylim=(len(self.rows) - 0.4, -0.6))


def _create_row_axes(figure: Figure, labels: Sequence[str], axis_label: str, legend: Sequence[str] = ()) -> Axes:
    figure.set_size_inches(WIDTH, 0.75 + ROW_HEIGHT * len(labels) + _get_legend_height(legend, WIDTH))
    axes = figure.subplots()
    axes.set(yticks=[], ylim=(len(labels) - 0.4, -0.6), xlabel=axis_label)
    for row, label in enumerate(labels):  # tick labels would dominate the drawing time
        text = "\n".join(map(_truncate_label, label.split("\n", 1)))
        axes.text(-0.015, row, text, ha="right", va="center", transform=axes.get_yaxis_transform())
    axes.locator_params("x", nbins=6)
    axes.spines["left"].set_visible(False)
    axes.grid(True, axis="x")
    return axes


def _assign_styles(series: Any) -> list[tuple[Any, dict[str, Any]]]:
    """Pair each item of `series` with a color and a marker. Markers help in print and with color blindness."""
    styles = zip(series, cycle(SERIES), cycle(MARKERS))
    return [(item, {"color": color, "marker": marker, "markersize": 5}) for item, color, marker in styles]


def _add_legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    if names:
        columns = _count_legend_columns(names, figure.get_figwidth())
        figure.legend(handles, map(_truncate_label, names), loc="outside lower center", ncols=columns)


def _count_legend_columns(names: Sequence[str], width: float) -> int:
    return max(1, int(width / (0.45 + 0.07 * max(len(_truncate_label(name).encode("gb18030")) for name in names))))


def _get_legend_height(names: Sequence[str], width: float) -> float:
    return 0.1 + 0.19 * math.ceil(len(names) / _count_legend_columns(names, width)) if names else 0


def _truncate_label(label: str) -> str:
    """Shorten `label` to `MAX_LABEL_WIDTH`, measured in GB 18030 bytes since Chinese characters are double-width."""
    label = "".join(filter(str.isprintable, label))
    if len(label.encode("gb18030")) <= MAX_LABEL_WIDTH:
        return label
    half = MAX_LABEL_WIDTH // 2 - 1 if max(label) < "\u2e80" else MAX_LABEL_WIDTH // 4 - 1
    return f"{label[:half]}…{label[-half:]}"  # run names often differ only at the end
