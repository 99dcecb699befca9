"""Bringing an index up to date. The leader plans and writes; every member of the team reads and embeds.

All rows of a file have one stamp. The one that is written last `completes` the file, so a run that is killed leaves
tiles that the next run knows to keep, and to add to.
"""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skyprint.console import track
from skyprint.data.batches import Cut, OnError, chunked, map_sources
from skyprint.data.georeference import places
from skyprint.data.images import open_image
from skyprint.data.picture import Banded
from skyprint.data.reading import Reading
from skyprint.errors import SkyprintError
from skyprint.retrieval.embedder import Embedder
from skyprint.retrieval.hits import one_of, tile_id
from skyprint.retrieval.stamps import Stamp, entries_of, state_of, usual_options
from skyprint.retrieval.store import Store
from skyprint.retrieval.team import Team
from skyprint.retrieval.tiles import Tiling, is_worth_indexing

COMMIT_EVERY = 512  # tiles from each member
SHARED_BYTES = 2**23  # the tiles of a larger scene are shared between the members
MANY_TILES = 200  # get a progress bar of their own
TILE_COLUMNS = ("id", "x", "y", "width", "height", "lon", "lat", "corners")

Row = dict[str, Any]
Retiled = Callable[[Tiling], Tiling]  # how to cut a file, given how it was or usually is


class Task(NamedTuple):
    file: str
    stamp: Stamp
    share: int  # which of the
    shares: int  # equal runs of the file's tiles
    done: frozenset[str]  # the ids of those that are in the index


class Finished(NamedTuple):
    task: Task


def update(
    store: Store, embedder: Embedder, files: Sequence[Path], retiled: Retiled, team: Team, on_error: OnError
) -> int:
    """As the leader. Returns how many tiles were embedded."""
    tasks, outdated = _plan(store, files, retiled, embedder.asked, team.size)
    team.broadcast((embedder.saved if tasks else None, tasks))
    writer = _Writer(store, outdated)
    for results in team.pooled(_work(embedder, tasks[:: team.size])):
        for error in writer.take(results):
            on_error(error)
    writer.close()
    return writer.written


def assist(team: Team, device: str | None = None) -> None:
    """What the other members do meanwhile."""
    plan: Any = None
    saved, tasks = team.broadcast(plan)
    own = tasks[team.rank :: team.size]
    for _ in team.pooled(_work(Embedder(saved, device or team.device), own) if own else ()):
        pass


def _plan(
    store: Store, files: Sequence[Path], retiled: Retiled, asked: Reading, members: int
) -> tuple[list[Task], set[str]]:
    """The work, and the files whose rows it outdates. What is not asked for stays as it was, or is the usual."""
    entries = entries_of(store)
    tilings = Counter(entry.stamp.tiling for entry in entries.values() if entry.stamp.tiling.tile)
    usual = Stamp((), max(tilings, key=tilings.__getitem__, default=Tiling()), usual_options(store))
    tasks, outdated = [], set()
    for path in _as_indexed(files, entries):
        file, entry, done = str(path), entries.get(str(path)), frozenset[str]()
        earlier = entry.stamp if entry else usual
        stamp = Stamp(state_of(path), retiled(earlier.tiling), earlier.options.overruled(asked))
        if entry and entry.would_stay(stamp):
            if entry.is_complete:
                continue
            stamp, done = earlier, frozenset(store.rows(["id"], one_of("file", [file]))["id"].to_pylist())
        elif entry:
            outdated.add(file)
        shares = members if stamp.tiling.tile and sum(stamp.state[:1]) > SHARED_BYTES else 1
        tasks += [Task(file, stamp, share, shares, done) for share in range(shares)]
    return tasks, outdated


def _as_indexed(files: Sequence[Path], indexed: Collection[str]) -> Iterator[Path]:
    """Each once. A folder that links give several paths keeps the one that it came by first."""
    real = cache(os.path.realpath)
    if any(str(file) not in indexed for file in files):
        folders = dict.fromkeys(map(os.path.dirname, [*indexed, *map(str, files)]))
        first = {real(folder): folder for folder in reversed(folders)}
        files = [file if str(file) in indexed else Path(first[real(str(file.parent))], file.name) for file in files]
    return iter(dict.fromkeys(files))


def _work(embedder: Embedder, tasks: list[Task]) -> Iterator[list[Row | Finished | SkyprintError]]:
    def cuts(task: Task) -> Iterator[Cut | Finished | SkyprintError]:
        try:
            yield from _tiles(task, task.stamp.options.reading(embedder.saved))
            yield Finished(task)
        except SkyprintError as error:
            yield error

    def describe(batch: list[Cut]) -> Iterator[Row]:
        for cut, features in zip(batch, embedder.features([cut.pixels for cut in batch]), strict=True):
            yield cut.tag | {"features": features}  # type: ignore[operator]

    are_tiled = any(task.stamp.tiling.tile for task in tasks)
    results: Iterator[Any] = map_sources(describe, cuts, tasks, embedder.backbone.pace, "Indexing", are_tiled)
    for chunk in chunked(results, COMMIT_EVERY):
        if rows := [item for item in chunk if isinstance(item, dict)]:
            vectors, familiarity, appearances = embedder.described(np.stack([row.pop("features") for row in rows]))
            for row, *own in zip(rows, vectors, familiarity, appearances.astype(np.float16), strict=True):
                row.update(zip(("vector", "familiarity", "appearance"), own, strict=True))
        yield chunk


def _tiles(task: Task, reading: Reading) -> Iterator[Cut]:
    path = Path(task.file)
    with open_image(path, reading) as picture:
        windows = task.stamp.tiling.windows(picture.width, picture.height)
        own = windows[len(windows) * task.share // task.shares : len(windows) * (task.share + 1) // task.shares]
        own = [window for window in own if tile_id(task.file, window) not in task.done]
        placed = zip(own, places(picture, path, own), strict=True) if own else ()
        shared: Row = {"file": task.file, "label": path.parent.name, "stamp": str(task.stamp), "completes": False}
        shared["band_count"] = len(picture.tags) if isinstance(picture, Banded) else 0
        for window, place in track(placed, len(own), path.name) if len(own) > MANY_TILES else placed:
            pixels = picture.read(window)
            if is_worth_indexing(pixels, len(windows)):
                values = tile_id(task.file, window), *window, *(place or [None] * 3)
                yield Cut(task.file, window, pixels, shared | dict(zip(TILE_COLUMNS, values, strict=True)))


class _Writer:
    def __init__(self, store: Store, outdated: set[str]) -> None:
        self.store, self.outdated, self.written = store, outdated, 0
        self.held: dict[str, Row] = {}  # a row of each unfinished file, to complete it with
        self.finished_shares = Counter[str]()

    def take(self, results: list[Row | Finished | SkyprintError]) -> list[SkyprintError]:
        rows, emptied = list[Row](), list[str]()
        for result in results:
            if isinstance(result, dict):
                rows += filter(None, [self.held.get(result["file"])])
                self.held[result["file"]] = result
            elif isinstance(result, Finished):
                file = result.task.file
                self.finished_shares[file] += 1
                if self.finished_shares[file] == result.task.shares:
                    if file in self.held:
                        rows.append(self.held.pop(file) | {"completes": True})
                    elif file in self.outdated:
                        emptied.append(file)
        self._commit(rows)
        if emptied:
            self.store.delete(one_of("file", emptied))
        return [result for result in results if isinstance(result, SkyprintError)]

    def close(self) -> None:
        """What is still held belongs to files that failed part of the way."""
        self._commit(list(self.held.values()))
        self.store.drop_repeats()
        self.store.speed_up()

    def _commit(self, rows: list[Row]) -> None:
        if not rows:
            return
        columns: dict[str, Any] = {name: [row[name] for row in rows] for name in rows[0]}
        columns |= {name: np.stack(columns[name]) for name in ("vector", "familiarity", "appearance")}
        self.store.put(columns, replaced := self.outdated.intersection(columns["file"]))
        self.outdated -= replaced
        self.written += len(rows)
