"""Finding files, and writing one so that it is either whole or untouched."""

import os
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from skyprint.console import console
from skyprint.errors import SkyprintError

IMAGE_SUFFIXES = {".bmp", ".gif", ".j2k", ".jfif", ".jp2", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
PathName = str | os.PathLike[str]

PARTIAL_SUFFIX = ".partial"
CLUTTER = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir"}


def is_hidden(name: str) -> bool:
    """What operating systems and file servers leave behind."""
    return name.startswith(".") or name in CLUTTER or name.lower() in ("thumbs.db", "desktop.ini")


def files_under(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """At any depth, in order of path. It follows links, but not in circles, and skips our own reports."""
    found = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True, onerror=_tell_of):
        if {"report.html", "figures.json"} <= set(names):
            continue
        visited.add(Path(parent).resolve())
        folders[:] = [
            name
            for name in folders
            if not (is_hidden(name) or name.endswith(".run") or Path(parent, name).resolve() in visited)
        ]
        folders.sort(key=lambda name: (Path(parent, name).is_symlink(), name))  # no link may hide a real folder
        found += [Path(parent, n) for n in names if not is_hidden(n) and Path(n).suffix.lower() in suffixes]
    return sorted(found)


def _tell_of(error: OSError) -> None:
    if isinstance(error, PermissionError):
        console.print(f"{error.filename} may not be read, and is left out. Check its permissions.")


def images_under(folder: Path) -> list[Path]:
    """Those of a folder that links give several paths come once, by its real path if that is one of them."""
    files = files_under(folder, IMAGE_SUFFIXES)
    real = {parent: parent.resolve() for parent in dict.fromkeys(file.parent for file in files)}
    top = folder.resolve()
    direct_first = sorted(real, key=lambda parent: real[parent] != top / parent.relative_to(folder))
    kept = {real[parent]: parent for parent in reversed(direct_first)}
    return [file for file in files if kept[real[file.parent]] == file.parent]


def absolute(path: str | os.PathLike[str]) -> Path:
    """Unlike `resolve`, this keeps the name of a link: users sort images into classes with links."""
    path = Path(path)
    if not (path.is_absolute() or ".." in path.parts):  # only the shell knows by which links it came here
        here = Path(os.environ.get("PWD", ""))
        path = here / path if here.resolve() == Path.cwd() else path
    return Path(os.path.abspath(path))  # noqa: PTH100


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` in one step if the block succeeds."""
    if path.is_dir():
        raise SkyprintError(f"{path} is a folder. Give the name of a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        partial.unlink(missing_ok=True)


def create_new(path: Path, text: str) -> bool:
    """Write a file, unless there is one, even one that appeared a moment ago. Returns whether it did."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    except OSError as error:
        raise _unwritable(path, error) from error
    try:
        with written_whole(path) as partial:
            partial.write_text(text, encoding="utf-8")
    except BaseException:
        path.unlink()
        raise
    return True


def _unwritable(path: Path, error: OSError) -> SkyprintError:
    return SkyprintError(
        f"{path} could not be written ({error.strerror or error}), and is as it was. "
        "Check the free space and the permissions."
    )


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Wait until no other process writes to `folder`. The system frees the lock of one that is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        console.print(f"Waiting for another process that is writing to {folder}")
        lock.acquire()
    try:
        for abandoned in folder.glob(f".*{PARTIAL_SUFFIX}"):
            shutil.rmtree(abandoned) if abandoned.is_dir() else abandoned.unlink()
        yield
    finally:
        lock.release()
