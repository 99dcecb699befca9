"""Messages and progress. Both go to standard error, so that standard output holds only results."""

import time
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

LOG_INTERVAL_SECONDS = 15

# File and class names may hold brackets, which are not markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def progress_bar() -> Progress:
    """A bar that shows on a terminal only, and leaves nothing behind."""
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def track[T](items: Iterable[T], total: int, description: str, step: int = 1) -> Iterator[T]:
    """Yield `items`, each `step` of the `total`, under a bar on a terminal, or with an occasional line in a log."""
    logged = time.monotonic()
    with progress_bar() as bar:
        task = bar.add_task(description, total=total)
        for count, item in enumerate(items, 1):
            yield item
            done = min(count * step, total)
            bar.update(task, completed=done)
            if bar.disable and time.monotonic() - logged > LOG_INTERVAL_SECONDS:
                console.print(f"{description}: {done}/{total}")
                logged = time.monotonic()
