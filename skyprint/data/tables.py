"""Writing CSV."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from skyprint.data.files import written_whole

Row = Sequence[str | int | float]

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with written_whole(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_as_text(cell) for cell in row] for row in rows)


def _as_text(cell: str | int | float) -> str | int | float:
    """A spreadsheet would run a name such as "=1+1" as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
