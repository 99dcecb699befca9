"""Each measurement runs in a process of its own, so that its memory is its own."""

import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

BYTES_A_UNIT = 1 if sys.platform == "darwin" else 1024  # of ru_maxrss


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0
    note: str = ""

    def __str__(self) -> str:
        time_taken = f"{self.seconds:.3g} s" if self.seconds >= 1 else f"{1000 * self.seconds:.3g} ms"
        return ", ".join(filter(None, [time_taken, self.megabytes and f"{self.megabytes:,.0f} MB", self.note]))  # type: ignore[list-item]


class Row(NamedTuple):
    work: str
    ours: Cost
    peer_name: str = ""
    peer: Cost | None = None

    def __str__(self) -> str:
        beside = f"{self.peer_name}: {self.peer} | {self.peer.seconds / self.ours.seconds:.1f}x" if self.peer else "|"
        return f"| {self.work} | {self.ours} | {beside} |"


def python(*arguments: object, repeats: int = 1, status: int = 0) -> Cost:
    """A whole process; the median of `repeats`."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            messages = process.stderr.read() if process.stderr else ""
            _, ended, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(ended) != status:
            raise RuntimeError(f"{command} failed:\n{messages}")
        costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss * BYTES_A_UNIT / 1e6))
    return statistics.median_low(costs)


def skyprint(*arguments: object, repeats: int = 1, status: int = 0) -> Cost:
    return python("-m", "skyprint", *arguments, repeats=repeats, status=status)


def apart(function: Callable[..., list[Cost]], *arguments: Any) -> list[Cost]:
    """The costs that `function` measures in a new process. The first gains that process's peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        (first, *others), peak = pool.submit(_with_peak, function, *arguments).result()
    return [first._replace(megabytes=peak), *others]


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The median, in seconds."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def _with_peak(function: Callable[..., list[Cost]], *arguments: Any) -> tuple[list[Cost], float]:
    return function(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * BYTES_A_UNIT / 1e6
