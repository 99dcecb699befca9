"""Rows of results, for a file or for the terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table

from skyprint.console import console
from skyprint.data.files import absolute
from skyprint.data.tables import Row, write_csv


def save_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    write_csv(path, columns, rows)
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
    here = absolute(".")
    return str(Path(file).relative_to(here)) if Path(file).is_relative_to(here) else file
