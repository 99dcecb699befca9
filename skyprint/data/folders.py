"""What an image's place in DATA says: its part (train, val or test) and its class."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

PARTS = ("train", "val", "test")
PART_NAME = re.compile(
    r"(?:(train)(?:ing)?|(val)(?:id|idation)?|(test)(?:ing)?)[ _-]?(?:set|data|images|\d{4})?", re.IGNORECASE
)
WRAPPERS = {"images", "imgs", "img", "jpegimages", "data", "default"}

Folders = dict[Path, tuple[str, ...]]  # of each image, from the outside in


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
    """Stray images, which lie outside the folder that holds the data, are left out."""
    folders = _unwrapped({image: image.parent.relative_to(root).parts for image in images})
    tops = {names[0] for names in folders.values() if names}
    parts = {top for top in tops if part_named(top)}
    if len(parts) == 1 and parts != tops:  # a class may be called "train" too, but it holds its images directly
        parts &= {names[0] for names in folders.values() if len(names) > 1}
    found = {image: Place(None if parts else part_named(_first(n[1:])), _first(n)) for image, n in folders.items()}
    for part in parts:
        inside = {image: names[1:] for image, names in folders.items() if names[:1] == (part,)}
        found = {image: place for image, place in found.items() if image not in inside}
        found |= {image: Place(part_named(part), _first(names)) for image, names in _unwrapped(inside).items()}
    return dict(sorted(found.items()))


def _unwrapped(folders: Folders) -> Folders:
    """Without the outer folders that hold the data, such as images/ or the name of an unpacked archive."""
    while top := _wrapper(folders):
        folders = {image: names[1:] for image, names in folders.items() if names[:1] == (top,)}
    return folders


def _wrapper(folders: Folders) -> str | None:
    counts = Counter(map(_first, folders.values()))
    top = max(counts, key=counts.__getitem__, default="")
    if not top or any(map(part_named, counts)):
        return None
    with_parts = {names[0] for names in folders.values() if part_named(_first(names[1:]))}
    holds_only_folders = all(len(names) > 1 for names in folders.values() if names[:1] == (top,))
    is_wrapper = top.lower() in WRAPPERS or with_parts == {top} or (holds_only_folders and counts.keys() <= {top, ""})
    return top if is_wrapper else None


def _first(names: tuple[str, ...]) -> str:
    return names[0] if names else ""
