"""The processes that share a job. This one works alone; `skyprint.training.ranks` has the team of many."""

from collections.abc import Iterable, Iterator


class Team:
    """All members call each method together."""

    rank, size = 0, 1
    device: str | None = None

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    def broadcast[T](self, value: T) -> T:
        """The leader's `value`."""
        return value

    def gather[T](self, value: T) -> list[T]:
        """Everyone's `value`, for the leader."""
        return [value]

    def pooled[T](self, chunks: Iterable[list[T]]) -> Iterator[list[T]]:
        """For the leader, round after round, one chunk from each member that still has any."""
        remaining = iter(chunks)
        while self.broadcast(bool(items := [item for own in self.gather(next(remaining, [])) for item in own])):
            yield items
