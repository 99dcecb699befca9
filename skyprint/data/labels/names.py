"""The many names of the five points, and of aircraft in general."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skyprint.data.labels.finder import folded
from skyprint.data.points import POINTS, no_points
from skyprint.errors import SkyprintError

IGNORE = "ignore"
GENERIC = {"", "aircraft", "airplane", "aeroplane", "plane", "avion", "flugzeug", "飞机"}


def squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", folded(name))


def _wing_names(*sides: str) -> list[str]:
    wings = ("wing", "wingtip", "tip", "w", "wt")
    return [*sides, *(name for side in sides for wing in wings for name in (side + wing, wing + side))]


SPELLINGS = {
    "nose": ["nose", "nosetip", "head", "front"],
    "fuselage": ["fuselage", "body", "centre", "center", "middle"],
    "tail": ["tail", "tailtip", "empennage", "rear"],
    "left_wing": _wing_names("left", "l", "port"),
    "right_wing": _wing_names("right", "r", "starboard"),
    IGNORE: [IGNORE],
}


def is_generic(label: str) -> bool:
    """Whether it says no more than that the object is an aircraft."""
    return squeezed(label).removesuffix("s") in GENERIC


class PointNames:
    """The `--points` option: renamings, as in "bow=nose,stern=tail", or the order of points that have no names."""

    def __init__(self, option: str | None = None) -> None:
        self.meanings = {spelling: name for name, spellings in SPELLINGS.items() for spelling in spellings}
        self.order: list[str] = []
        for entry in option.split(",") if option else ():
            theirs, _, ours = entry.rpartition("=")
            if squeezed(ours) not in self.meanings:
                raise SkyprintError(f"--points names {ours!r}. Use {', '.join(POINTS)} or {IGNORE}.")
            if not theirs:
                self.order.append(self.meanings[squeezed(ours)])
            self.meanings[squeezed(theirs) or str(len(self.order))] = self.meanings[squeezed(ours)]  # CVAT counts

    def meaning(self, name: str, file: Path) -> str:
        if squeezed(name) not in self.meanings:
            raise SkyprintError(
                f"{file} has a point named {name!r}. Say which it is with --points '{name}=NAME', "
                f"where NAME is {', '.join(POINTS)} or {IGNORE}."
            )
        return self.meanings[squeezed(name)]

    def arrange(self, names: Sequence[str], places: Sequence[np.ndarray] | np.ndarray, file: Path) -> np.ndarray:
        """One aircraft's `places`, which go by `names`, in our order."""
        meanings = [self.meaning(name, file) for name in names]
        points = no_points()
        for meaning, place in zip(meanings, places, strict=True):
            if meaning != IGNORE:
                if meanings.count(meaning) > 1:
                    raise SkyprintError(f"{file} has two points that mean {meaning} on one aircraft. Remove one.")
                points[POINTS.index(meaning)] = place
        return points
