"""Variants compared over seeds, as a table and a plot."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image
from scipy import stats

from skyprint.data.tables import Row, write_csv
from skyprint.reports.drawing import render, style
from skyprint.reports.report import TITLES

CSV_COLUMNS = (
    *("row", "column", "figure", "mean", "interval_low", "interval_high"),
    *("difference", "difference_low", "difference_high", "seeds", "values"),
)


@dataclass
class Comparison:
    """Without `columns`, a table's columns are the figures. With them, each figure has a table of its own.

    The rows that differ from the row `against`, by more than the seeds explain, are marked.
    """

    title: str
    rows: list[str]
    figures: list[str]
    columns: list[str] = field(default_factory=lambda: [""])
    against: str | None = None
    values: dict[tuple[str, str, str], list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, row: str, column: str, figures: dict[str, float]) -> None:
        """The result of one seed."""
        for name in self.figures:
            if name in figures:
                self.values[row, column, name].append(figures[name])

    def summary(self, row: str, column: str, figure: str) -> tuple[float, float]:
        """The mean, and half the width of its 95% interval by Student's t; NaN for too few seeds."""
        return _mean_and_margin(self.values.get((row, column, figure), []))

    def difference(self, row: str, column: str, figure: str) -> tuple[float, float]:
        """The same for the lead over the row `against`. It is taken seed by seed, since a seed's trials share much."""
        if self.against is None or row == self.against:
            return np.nan, np.nan
        own, other = (self.values.get((name, column, figure), []) for name in (row, self.against))
        return _mean_and_margin([a - b for a, b in zip(own, other, strict=False)])

    def markdown(self) -> str:
        seeds = max(map(len, self.values.values()), default=0)
        blocks = [f"# {self.title}", f"Mean ± 95% interval over {seeds} seeds." if seeds > 1 else "One seed."]
        if self.against and seeds > 1:
            blocks[1] += f' ↑ and ↓: above or below "{self.against}" by more than the interval of the difference.'
        if self.columns == [""]:
            blocks.append(self._table("", {TITLES[name]: ("", name) for name in self.figures}))
        else:
            blocks += [self._table(TITLES[name], {c: (c, name) for c in self.columns}) for name in self.figures]
        return "\n\n".join(blocks) + "\n"

    @style()
    def plot(self) -> Image.Image:
        figure = Figure((10, max(4.0 if self.columns != [""] else 0, 1.4 + 0.4 * len(self.rows))), layout="constrained")
        figure.suptitle(self.title)
        panels = figure.subplots(1, len(self.figures), squeeze=False)[0]
        for axes, name in zip(panels, self.figures, strict=True):
            (self._plot_rows if self.columns == [""] else self._plot_lines)(axes, name)
            axes.grid(alpha=0.3)
        if self.columns != [""]:
            figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
        return render(figure)

    def write(self, stem: Path) -> None:
        write_csv(Path(f"{stem}.csv"), CSV_COLUMNS, self._csv_rows())
        Path(f"{stem}.md").write_text(self.markdown(), encoding="utf-8")
        self.plot().save(f"{stem}.png")

    def _table(self, corner: str, columns: dict[str, tuple[str, str]]) -> str:
        lines = [
            [corner, *columns],
            *([row, *(self._cell(row, *key) for key in columns.values())] for row in self.rows),
        ]
        lines = [[cell.replace("|", "\\|").replace("<", "\\<") for cell in line] for line in lines]
        widths = [max(3, *map(len, cells)) for cells in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join("| " + " | ".join(map(str.ljust, line, widths, strict=True)) + " |" for line in lines)

    def _cell(self, row: str, column: str, figure: str) -> str:
        digits = 3 if figure.endswith("loss") else 1
        text = " ± ".join(f"{x:.{digits}f}" for x in self.summary(row, column, figure) if np.isfinite(x)) or "not run"
        lead, margin = self.difference(row, column, figure)
        is_clear = abs(lead) > margin and round(lead, digits) != 0
        return f"{text} {'↑' if lead > 0 else '↓'}" if is_clear else text

    def _csv_rows(self) -> Iterator[Row]:
        for key, values in self.values.items():
            estimates = self.summary(*key), self.difference(*key)
            bounded = (x for mean, margin in estimates for x in (mean, mean - margin, mean + margin))
            numbers = (round(x, 4) if np.isfinite(x) else "" for x in bounded)
            yield [*key, *numbers, len(values), " ".join(f"{value:.4f}" for value in values)]

    def _plot_rows(self, axes: Axes, figure: str) -> None:
        means, halves = np.transpose([self.summary(row, "", figure) for row in self.rows])
        axes.errorbar(means, range(len(self.rows)), xerr=halves, fmt="o", capsize=3)
        axes.set_yticks(range(len(self.rows)), [self._label(row) for row in self.rows])
        axes.set(xlabel=TITLES[figure], ylim=(len(self.rows) - 0.5, -0.5))

    def _plot_lines(self, axes: Axes, figure: str) -> None:
        for row, nudge in zip(self.rows, np.linspace(-0.1, 0.1, len(self.rows)), strict=True):
            means, halves = np.transpose([self.summary(row, column, figure) for column in self.columns])
            places = np.arange(len(means)) + nudge
            axes.errorbar(places, means, halves, marker="o", ms=4, capsize=2, label=self._label(row))
        axes.set_xticks(range(len(self.columns)), self.columns)
        axes.set_ylabel(TITLES[figure])

    def _label(self, row: str) -> str:
        return row if any(key[0] == row for key in self.values) else f"{row} (not run)"


def _mean_and_margin(values: list[float]) -> tuple[float, float]:
    if len(values) < 2:
        return (values[0] if values else np.nan), np.nan
    error = np.std(values, ddof=1) / len(values) ** 0.5
    return float(np.mean(values)), float(error * stats.t.ppf(0.975, len(values) - 1))
