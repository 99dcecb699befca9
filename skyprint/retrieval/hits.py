"""What a search finds, and what it may be limited to."""

import hashlib
import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product

from skyprint.data.files import PathName, absolute
from skyprint.data.windows import Window
from skyprint.errors import SkyprintError

HIT_COLUMNS = ("id", "file", "label", "x", "y", "width", "height", "lon", "lat", "corners")
SAME_PLACE = 0.2  # tiles of a scene that overlap by more than this share


@dataclass(frozen=True)
class Hit:
    """An indexed image, or a tile of one. The last three are None where it has no georeference."""

    distance: float
    id: str
    file: str
    label: str  # the name of the folder that holds the file
    x: int
    y: int
    width: int
    height: int
    lon: float | None  # of the centre, in WGS 84
    lat: float | None
    corners: list[float] | None  # longitude and latitude of each of the four in turn

    @property
    def window(self) -> Window:
        return Window(self.x, self.y, self.width, self.height)


def tile_id(file: str, window: Window) -> str:
    return hashlib.blake2b(repr((file, *window)).encode(), digest_size=8).hexdigest()


def places_first(hits: Iterable[Hit], k: int) -> tuple[list[Hit], bool]:
    """The best `k`, with a tile that overlaps a better one behind all that do not; and whether all `k` do not."""
    taken: dict[tuple[str, int, int], list[Window]] = {}  # by cell; the tiles of a file have one size
    repeats = []

    def is_new(hit: Hit) -> bool:
        column, row = hit.x // hit.width, hit.y // hit.height
        cells = product([hit.file], range(column - 1, column + 2), range(row - 1, row + 2))
        if any(hit.window.overlap(better) > SAME_PLACE for cell in cells for better in taken.get(cell, ())):
            repeats.append(hit)
            return False
        taken.setdefault((hit.file, column, row), []).append(hit.window)
        return True

    distinct = list(islice(filter(is_new, hits), k))
    return list(islice(chain(distinct, repeats), k)), len(distinct) == k


def condition(
    folder: PathName | None = None, label: str | None = None, bbox: Sequence[float] | None = None
) -> str | None:
    """The filters in SQL. `bbox` is west, south, east and north, in degrees, around a tile's centre."""
    terms = [] if folder is None else [under(folder)]
    if label is not None:
        spellings = (f"lower({quoted(unicodedata.normalize(form, label))})" for form in ("NFC", "NFD"))  # as on macOS
        terms.append(f"lower(label) IN ({', '.join(spellings)})")
    if bbox is not None:
        west, south, east, north = map(float, bbox) if len(bbox) == 4 else [float("nan")] * 4
        if not (-90 <= south <= north <= 90 and abs(west) <= 180 and abs(east) <= 180):
            raise SkyprintError(
                "Give the box as west, south, east and north in degrees, as in --bbox=-4.2,50,1.8,53.5."
            )
        joint = "AND" if west <= east else "OR"  # the box may cross the antimeridian
        terms.append(f"(lon >= {west:.9f} {joint} lon <= {east:.9f}) AND lat >= {south:.9f} AND lat <= {north:.9f}")
    return " AND ".join(terms) or None


def under(path: PathName) -> str:
    """The file `path`, or any in that folder. A range, since a name may hold the wildcards of LIKE."""
    name = str(absolute(path)).rstrip(os.sep)
    first, past = quoted(name + os.sep), quoted(name + chr(ord(os.sep) + 1))
    return f"(file = {quoted(name)} OR (file >= {first} AND file < {past}))"


def one_of(column: str, values: Iterable[str]) -> str:
    return f"{column} IN ({', '.join(map(quoted, values))})"


def quoted(text: str) -> str:
    return "'" + text.encode(errors="replace").decode().replace("'", "''") + "'"
