"""Rows of results, as a CSV file or as a table in the terminal."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table

from skyprint.console import console
from skyprint.data.files import written_whole

Row = Sequence[str | int | float]

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with written_whole(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_as_text(cell) for cell in row] for row in rows)
    console.print(f"Wrote {path}")


def print_table(columns: Sequence[str], rows: Iterable[Row]) -> None:
    table = Table(*(Column(name, overflow="fold") for name in columns), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    output = Console(markup=False, highlight=False, emoji=False)
    if not output.is_terminal:
        output.width = 10_000  # in a pipe, a row stays one line
    output.print(table)


def short_path(file: str) -> str:
    return str(Path(file).relative_to(Path.cwd())) if Path(file).is_relative_to(Path.cwd()) else file


def _as_text(cell: str | int | float) -> str | int | float:
    """A spreadsheet would run a name such as "=1+1" as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
