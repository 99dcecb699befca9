"""Streaming many images through a function, on all cores and in bounded memory."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, chain
from typing import NamedTuple

import numpy as np

from skyprint.console import track
from skyprint.data.images import ImageSource, open_image, source_file
from skyprint.data.picture import Picture
from skyprint.data.reading import Reading
from skyprint.data.windows import Window
from skyprint.errors import SkyprintError

OnError = Callable[[SkyprintError], object]


class Pace(NamedTuple):
    """How a network is best fed."""

    batch_size: int
    workers: int


class Cut(NamedTuple):
    file: str | None  # None for an image given in memory
    window: Window
    pixels: np.ndarray
    tag: object = None  # whatever the caller attached to the window


def cores() -> int:
    """Those that this process may use, which under SLURM are fewer than the machine's."""
    return os.process_cpu_count() or 1


def chunked[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    return map(list, batched(items, size, strict=False))


def in_threads[T, R](function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """Like `map`, in threads that work only a little ahead of its reader. With no workers, it is `map`."""
    if workers == 0:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(workers) as pool:
        yield from pool.map(function, items, buffersize=2 * workers)


def map_batches[T, R](
    function: Callable[[list[T]], Iterable[R]], items: Sequence[T], pace: Pace, task: str
) -> Iterator[R]:
    """The results for all batches of `items`, in order, with progress shown."""
    batches = in_threads(lambda batch: list(function(batch)), chunked(items, pace.batch_size), pace.workers)
    return chain.from_iterable(track(batches, len(items), task, pace.batch_size))


def map_images[R](
    function: Callable[[list[Cut]], Iterable[R]],
    sources: Sequence[ImageSource],
    reading: Reading,
    pace: Pace,
    task: str,
    on_error: OnError | None = None,
    windows: Callable[[Picture], Iterable[tuple[Window, object]]] | None = None,
) -> Iterator[R]:
    """A result for each image, or for each of its `windows`. A bad image raises, or goes to `on_error`."""

    def cuts(source: ImageSource) -> Iterator[Cut | SkyprintError]:
        try:
            with open_image(source, reading) as picture:
                for window, tag in windows(picture) if windows else [(picture.whole, None)]:
                    yield Cut(source_file(source), window, picture.read(window), tag)
        except SkyprintError as error:
            yield error

    for result in map_sources(function, cuts, sources, pace, task, many_cuts=windows is not None):
        if not isinstance(result, SkyprintError):
            yield result
        elif on_error is None:
            raise result
        else:
            on_error(result)


def map_sources[R, S, T](
    function: Callable[[list[Cut]], Iterable[R]],
    cuts: Callable[[S], Iterable[Cut | T]],
    sources: Sequence[S],
    pace: Pace,
    task: str,
    many_cuts: bool,
) -> Iterator[R | T]:
    """A result for each cut of each source. Whatever else `cuts` yields comes out after the cuts before it.

    Workers read whole images themselves. One with `many_cuts` is read here, so that all workers share its windows.
    """

    def apply(items: Iterable[Cut | T]) -> list[R | T]:
        items = list(items)
        own = [item for item in items if isinstance(item, Cut)]
        return [*(function(own) if own else ()), *(item for item in items if not isinstance(item, Cut))]

    if not many_cuts:
        return map_batches(lambda batch: apply(chain.from_iterable(map(cuts, batch))), sources, pace, task)
    items = chain.from_iterable(map(cuts, track(sources, len(sources), task)))
    return chain.from_iterable(in_threads(apply, chunked(items, pace.batch_size), pace.workers))
