"""Finding images, and writing a file so that it is either whole or untouched."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skyprint.errors import SkyprintError

IMAGE_SUFFIXES = {".bmp", ".jp2", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
PARTIAL_SUFFIX = ".partial"


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def images_under(folder: Path) -> list[Path]:
    """The images at any depth, in order of path. Links to folders are followed, each folder once."""
    found = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [f for f in folders if not is_hidden(f) and Path(parent, f).resolve() not in visited]
        found += [Path(parent, n) for n in names if not is_hidden(n) and Path(n).suffix.lower() in IMAGE_SUFFIXES]
    return sorted(found)


def find_images(path: Path) -> list[Path]:
    """The absolute path of a file, or of each image under a folder."""
    if not path.exists():
        raise SkyprintError(f"{path} does not exist. Check the path.")
    found = images_under(absolute(path)) if path.is_dir() else [absolute(path)]
    if not found:
        raise SkyprintError(f"{path} holds no images. Give a folder of {', '.join(sorted(IMAGE_SUFFIXES))} files.")
    return found


def absolute(path: str | os.PathLike[str]) -> Path:
    """Unlike `resolve`, this keeps the name of a link: users sort images into classes with links."""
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
    finally:
        partial.unlink(missing_ok=True)
