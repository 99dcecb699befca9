"""Going on past a bad file: it is named at once, and the exit status tells of it at the end."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from skyprint.console import console
from skyprint.errors import SkyprintError


class Skipped:
    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: SkyprintError) -> None:
        console.print(f"skyprint: {error}")
        self.count += 1

    def unless_all[T](self, results: Iterable[T]) -> Iterator[T]:
        """`results`, but an error in place of none: an empty file must not replace an earlier one."""
        is_empty = True
        for result in results:
            is_empty = False
            yield result
        if is_empty and self.count:
            raise SkyprintError("No image could be used, so nothing was written.")


@contextmanager
def skipping_bad_files() -> Iterator[Skipped]:
    skipped = Skipped()
    yield skipped
    if skipped.count:
        raise SkyprintError(f"Skipped {skipped.count} file{'s' * (skipped.count > 1)}, named above. The rest are done.")
