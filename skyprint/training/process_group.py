"""Ending PyTorch's process group before the interpreter ends."""

import atexit
import gc
from functools import cache

from torch import distributed


@cache
def leave_at_exit() -> None:
    """A gloo thread that frees its last tensors while Python shuts down aborts the process, and so the whole job."""
    atexit.register(_leave)


def _leave() -> None:
    if distributed.is_available() and distributed.is_initialized():
        distributed.destroy_process_group()
        gc.collect()  # the threads end with the last reference to the group, and DDP keeps one in a cycle
