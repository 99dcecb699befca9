"""What an image's place in DATA says: its part (train, val or test) and its class."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

PARTS = ("train", "val", "test")
PART_NAME = re.compile(r"(?:(train)(?:ing)?|(val)(?:id|idation)?|(test)(?:ing)?)(?:\d{4})?", re.IGNORECASE)
WRAPPERS = {"images", "imgs", "img", "jpegimages", "data", "default"}

Folders = tuple[str, ...]


class Place(NamedTuple):
    part: str | None  # None where the folders do not say
    label: str


def part_named(name: str) -> str | None:
    match = PART_NAME.fullmatch(name.strip())
    return match[match.lastindex or 0].lower() if match else None


def part_in_name(file: Path) -> str | None:
    """Such as "val" for person_keypoints_val2017.json."""
    return next(filter(None, map(part_named, re.split(r"[\W_]", file.stem))), None)


def places(images: Sequence[Path], root: Path) -> dict[Path, Place]:
    folders = _unwrapped({image: image.parent.relative_to(root).parts for image in images})
    tops = {names[0] for names in folders.values() if names}
    parts = {top for top in tops if part_named(top)}
    if parts != tops:  # a class may be called "train" too, but it holds its images directly
        parts &= {names[0] for names in folders.values() if len(names) > 1}
    found = {image: Place(None, _first(names)) for image, names in folders.items()}
    for part in parts:
        inside = {image: names[1:] for image, names in folders.items() if names[:1] == (part,)}
        found |= {image: Place(part_named(part), _first(names)) for image, names in _unwrapped(inside).items()}
    return found


def _unwrapped(folders: dict[Path, Folders]) -> dict[Path, Folders]:
    """Without the outer folders that hold everything, such as images/ or the name of an unpacked archive."""
    while len({names[:1] for names in folders.values()}) == 1 and (top := _first(next(iter(folders.values())))):
        holds_only_folders = all(len(names) > 1 for names in folders.values())
        if part_named(top) or not (top.lower() in WRAPPERS or holds_only_folders):
            break
        folders = {image: names[1:] for image, names in folders.items()}
    return folders


def _first(names: Folders) -> str:
    return names[0] if names else ""
