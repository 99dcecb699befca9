"""What an indexed file was when it was read, and how it was read: enough to tell whether to embed it again."""

import json
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from skyprint.data.georeference import described_file, side_files
from skyprint.data.reading import Reading
from skyprint.data.saved_model import SavedModel
from skyprint.retrieval.store import Store
from skyprint.retrieval.tiles import Tiling

SAMPLED_FILES = 1000


class Options(NamedTuple):
    """As `Reading` has them. None leaves the model's own rule."""

    bands: tuple[int, ...] | None = None
    value_range: tuple[float, ...] | None = None
    band_count: int | None = None

    def overruled(self, asked: Reading) -> Self:
        own = self._replace(bands=tuple(asked.bands), band_count=None) if asked.bands else self
        return own._replace(value_range=tuple(asked.value_range)) if asked.value_range else own

    def for_bands(self, count: int) -> Self:
        """With the number of bands that `bands` is for spelt out, as a raster of `count` was read by it."""
        return self._replace(band_count=(self.band_count or count) if self.bands else None)

    def reading(self, saved: SavedModel) -> Reading:
        reading = Reading.of(saved, self.bands, self.value_range)
        return replace(reading, band_count=self.band_count) if self.bands else reading


class Stamp(NamedTuple):
    state: tuple[int, ...]  # the size and time of the file and of its side files
    tiling: Tiling
    options: Options

    @classmethod
    def parse(cls, text: str) -> Self:
        state, tiling, (bands, limits, count) = json.loads(text)
        return cls(tuple(state), Tiling(*tiling), Options(bands and tuple(bands), limits and tuple(limits), count))

    def __str__(self) -> str:
        return json.dumps(self)


class Entry(NamedTuple):
    """What an index holds of one file."""

    stamp: Stamp
    is_complete: bool
    band_count: int  # 0 for a photo, which no option changes
    side: int  # the longer one of a tile

    def would_stay(self, stamp: Stamp) -> bool:
        """Whether reading the file by `stamp` would give the same rows."""
        before, after = self.stamp.tiling.tile, stamp.tiling.tile
        stays_whole = (not before or self.side < before) and (not after or self.side <= after)
        is_cut_alike = stamp.tiling == self.stamp.tiling or stays_whole
        old, new = (own.options.for_bands(self.band_count) for own in (self.stamp, stamp))
        is_read_alike = old == new or not self.band_count
        return stamp.state == self.stamp.state and is_cut_alike and is_read_alike


def entries_of(store: Store) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    shared = ["file", "stamp", "band_count", "width", "height"]
    for batch in store.batches([*shared, "completes"]):
        for row in batch.group_by(shared).aggregate([("completes", "any")]).to_pylist():
            if row["completes_any"] or row["file"] not in entries:
                side = max(row["width"], row["height"])
                entries[row["file"]] = Entry(Stamp.parse(row["stamp"]), row["completes_any"], row["band_count"], side)
    return entries


def usual_options(store: Store) -> Options:
    """Those of most indexed rasters, for new files and for queries; the bands, for such as have as many."""
    rows = store.rows(["stamp", "band_count"], "completes AND band_count > 0", SAMPLED_FILES).to_pylist()
    counts = Counter(Stamp.parse(row["stamp"]).options.for_bands(row["band_count"]) for row in rows)
    return max(counts, key=counts.__getitem__, default=Options())


def state_of(file: Path) -> tuple[int, ...]:
    """Empty for a file that is not there, or out of reach. Reading it then says why."""
    try:
        stats = [file.stat(), *map(os.stat, side_files(described_file(file)))] if file.is_file() else []
    except OSError:
        return ()
    return tuple(value for stat in stats for value in (stat.st_size, stat.st_mtime_ns))
