"""A CSV of files and their labels, as a spreadsheet saves it."""

import csv
import io
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from skyprint.data.files import IMAGE_SUFFIXES, absolute
from skyprint.data.labels.finder import ImageFinder, folded
from skyprint.data.labels.names import squeezed
from skyprint.data.problems import Problems
from skyprint.data.text import read_text
from skyprint.errors import SkyprintError

FILE_HEADINGS = ("file", "filename", "filepath", "path", "image", "imagepath", "imagename")
LABEL_HEADINGS = ("label", "class", "classname", "category", "type")
OWN_HEADINGS = {"headingdeg", "distance", "certainty"}  # of the results that skyprint writes
PART_HEADINGS = ("split", "part", "subset", "set")

Rows = list[tuple[int, list[str]]]  # with the line on which each ends


class Entry(NamedTuple):
    label: str
    part: str  # as the table spells it, or ""


def read_table(file: Path, finder: ImageFinder, problems: Problems, is_meant: bool) -> dict[Path, Entry]:
    """Empty for a table that names no images. Unless it `is_meant` to hold the labels, it must also look like it."""
    text = read_text(file)
    rows = max((_rows(text, delimiter, file) for delimiter in ",;\t|"), key=lambda rows: _fit(rows, finder))
    if (file_column := _file_column(rows, finder)) is None:
        return {}
    first = next(i for i, (_, row) in enumerate(rows) if _names_image(_cell(row, file_column), finder))
    titles = next((row for _, row in reversed(rows[:first]) if sum(map(bool, row)) > 1), [])
    headings, rows = [squeezed(title) for title in titles], rows[first:]
    part_column, label_column = _column(headings, PART_HEADINGS), _column(headings, LABEL_HEADINGS)
    others = sorted({i for _, row in rows for i, cell in enumerate(row) if cell} - {file_column, part_column})
    is_one_hot = len(titles) > 2 and all(sorted(_cell(r, i) for i in others)[-2:] == ["0", "1"] for _, r in rows)
    has_suffixes = "." in _cell(rows[0][1], file_column)
    looks_like_labels = (label_column is not None or is_one_hot or not headings) and not OWN_HEADINGS & {*headings}
    # A list of classes has ids, which may look like the stems of numbered images.
    if not (is_meant or looks_like_labels) or not (has_suffixes or 2 * len(rows) > len(finder.images) or is_meant):
        return {}
    if label_column is None and not is_one_hot:
        if len(others) > 1:
            raise SkyprintError(f"{file} does not show which column holds the labels. Head that column `label`.")
        label_column = others[0] if others else None

    def label_in(row: list[str]) -> str:
        return next(titles[i] for i in others if row[i] == "1") if is_one_hot else _cell(row, label_column)

    entries: dict[Path, Entry] = {}
    for line, row in rows:
        name = _cell(row, file_column)
        if not name or squeezed(name) == _cell(headings, file_column):  # a heading again, in joined tables
            continue
        with problems.collected():
            if headings and any(row[len(headings) :]):
                raise SkyprintError(f"{file}, line {line}, has more cells than headings. Put quotes around its label.")
            image, entry = _image(name, file, line, finder), Entry(label_in(row), _cell(row, part_column))
            if folded(entries.setdefault(image, entry).label) != folded(entry.label):
                raise SkyprintError(f"{file}, line {line}, gives {name} a second label. Keep one.")
    return entries


def _rows(text: str, delimiter: str, file: Path) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    try:
        rows = [
            (reader.line_num, [" ".join(cell.split()) if "\n" in cell else cell.strip() for cell in row])
            for row in reader
        ]
    except csv.Error as error:
        raise SkyprintError(f"{file}, line {reader.line_num}, is no CSV ({error}). Save it as CSV UTF-8.") from error
    return [(line, row) for line, row in rows if any(row) and not (row[0].startswith("#") and "." not in row[0])]


def _fit(rows: Rows, finder: ImageFinder) -> tuple[int, int]:
    """How well a delimiter splits the table: rows that name a known image beside another cell, then any image."""
    split = [row for _, row in rows if len(row) > 1]
    named = sum(any(_names_image(cell, finder) for cell in row) for row in split)
    return named, sum(any(finder.candidates(cell) for cell in row) for row in split)


def _file_column(rows: Rows, finder: ImageFinder) -> int | None:
    """The one with the most distinct images: numbered labels may look like the stems of numbered files."""
    named = {(i, cell) for _, row in rows for i, cell in enumerate(row) if _names_image(cell, finder)}
    counts = Counter(i for i, _ in named)
    headed = {i for _, row in rows[:10] for i, cell in enumerate(row) if squeezed(cell) in FILE_HEADINGS}
    with_suffix = {i for i, cell in named if "." in cell}
    return max(sorted(counts), key=lambda i: (i in headed, i in with_suffix, counts[i]), default=None)


def _names_image(cell: str, finder: ImageFinder) -> bool:
    return Path(cell).suffix.lower() in IMAGE_SUFFIXES or bool(finder.candidates(cell))


def _image(name: str, file: Path, line: int, finder: ImageFinder) -> Path:
    direct = absolute(file.parent / name.replace("\\", "/"))
    if image := direct if direct.is_file() else finder.find(name, file):
        return image
    raise SkyprintError(f"{file}, line {line}, names {name}, which is missing. Correct or remove the row.")


def _column(headings: list[str], wanted: tuple[str, ...]) -> int | None:
    return next((headings.index(heading) for heading in wanted if heading in headings), None)


def _cell(row: list[str], column: int | None) -> str:
    return row[column] if column is not None and column < len(row) else ""
