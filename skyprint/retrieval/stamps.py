"""What an indexed file was when it was read, and how it was read: enough to tell whether to embed it again."""

import json
from pathlib import Path
from typing import NamedTuple, Self

from skyprint.data.georeference import side_files
from skyprint.data.reading import Reading
from skyprint.retrieval.tiles import Tiling

BANDED_SUFFIXES = {".j2k", ".jp2", ".png", ".tif", ".tiff"}  # `bands` and `value_range` change no others


class Stamp(NamedTuple):
    state: list[int]  # the size and time of the file and of its side files
    tile: int
    overlap: int
    bands: list[int] | None  # None: the model's own rule
    value_range: list[float] | None

    @classmethod
    def of(cls, file: Path, tiling: Tiling, asked: Reading, earlier: Self | None) -> Self:
        """A reading option that is not `asked` for stays as it was."""
        bands, limits = (earlier.bands, earlier.value_range) if earlier else (None, None)
        if file.suffix.lower() in BANDED_SUFFIXES:
            bands, limits = list(asked.bands or ()) or bands, list(asked.value_range or ()) or limits
        return cls(state_of(file), tiling.tile, tiling.overlap, bands, limits)

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*json.loads(text))

    def __str__(self) -> str:
        return json.dumps(self)

    @property
    def tiling(self) -> Tiling:
        return Tiling(self.tile, self.overlap)


def state_of(file: Path) -> list[int]:
    """Empty for a file that is not there."""
    stats = [own.stat() for own in (file, *side_files(file))] if file.is_file() else []
    return [value for stat in stats for value in (stat.st_size, stat.st_mtime_ns)]
