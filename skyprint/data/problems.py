"""What is wrong with a data set, gathered so that one pass shows it all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from skyprint.console import console
from skyprint.errors import SkyprintError

MOST_SHOWN = 8

_say_once = cache(console.print)  # the stages of a job read the same data


@dataclass
class Problems:
    errors: list[str] = field(default_factory=list)  # these stop a training
    warnings: list[str] = field(default_factory=list)  # it goes on, as each says
    notes: list[str] = field(default_factory=list)  # no fault, but worth knowing

    @contextmanager
    def collected(self) -> Iterator[None]:
        try:
            yield
        except (SkyprintError, OSError) as error:
            self.errors.append(str(error))

    def announce(self) -> None:
        for message in filter(None, [*self.notes, shortened(self.warnings)]):
            _say_once(message)

    def raise_errors(self) -> None:
        if self.errors:
            raise SkyprintError(shortened(self.errors))


def shortened(messages: list[str]) -> str:
    messages = list(dict.fromkeys(messages))
    more = len(messages) - MOST_SHOWN
    return "\n".join(messages[:MOST_SHOWN] + [f"And {more} more, which `skyprint check` lists."] * (more > 0))
