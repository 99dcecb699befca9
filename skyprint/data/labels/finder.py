"""The image that a label file means, though it was written on another machine."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

from skyprint.data.files import IMAGE_SUFFIXES, absolute
from skyprint.data.folders import part_named
from skyprint.errors import SkyprintError


def folded(name: str) -> str:
    """Windows ignores case, and macOS composes accents differently."""
    return unicodedata.normalize("NFKC", name).casefold()


class ImageFinder:
    def __init__(self, images: Iterable[Path]) -> None:
        self.images = list(images)
        self._by_name, self._by_stem = defaultdict(list), defaultdict(list)
        for image in self.images:
            self._by_name[folded(image.name)].append(image)
            self._by_stem[_unpadded(folded(image.stem))].append(image)

    def candidates(self, name: str) -> list[Path]:
        last = folded(PureWindowsPath(name).name)  # which takes either kind of slash
        stem = Path(last).stem if Path(last).suffix in IMAGE_SUFFIXES else last  # images get converted
        alike = self._by_name.get(last) or self._by_stem.get(_unpadded(stem), [])
        return [image for image in alike if folded(image.stem) == stem] or alike

    def find(self, name: str, file: Path) -> Path | None:
        """By `name` from the folder of `file`, or else among the known images by the end of its path."""
        candidates = self.candidates(name)
        if (direct := absolute(file.parent / name.replace("\\", "/"))) in candidates:
            return direct
        # A namesake in another part is another picture.
        part = _part(PureWindowsPath(name).parts[:-1]) or _part(file.parts[-3:-1])
        candidates = [image for image in candidates if not part or _part(image.parts[-3:-1]) in (None, part)]
        wanted = [folded(part) for part in PureWindowsPath(name).parts[-2::-1]]

        def likeness(image: Path) -> tuple[int, int, bool]:
            folders = [folded(part) for part in image.parts[-2::-1]]
            named_in_file = folded(image.parent.name) in folded(file.stem)
            return _shared_start(wanted, folders), _shared_start(file.parts, image.parts), named_in_file

        ranked = sorted(candidates, key=likeness, reverse=True)
        if len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1]):
            raise SkyprintError(f"{file} names {name}, which could be {ranked[0]} or {ranked[1]}. Give its whole path.")
        return ranked[0] if ranked else None


def _shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    same = [a == b for a, b in zip(first, second, strict=False)]
    return [*same, False].index(False)


def _part(folders: Sequence[str]) -> str | None:
    return next(filter(None, map(part_named, reversed(folders))), None)


def _unpadded(stem: str) -> str:
    """Spreadsheets and COCO ids drop the zeros before a number."""
    return stem.lstrip("0") if stem.isdecimal() else stem
