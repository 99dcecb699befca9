"""Training, validation and test parts of a data set."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skyprint.data.folders import Sample, read_parts
from skyprint.errors import SkyprintError


@dataclass(frozen=True)
class Splits:
    train: list[Sample]
    val: list[Sample]
    test: list[Sample]

    @property
    def classes(self) -> list[str]:
        return sorted({sample.label for sample in self.train})

    def to_json(self) -> str:
        files = {name: [str(sample.path) for sample in part] for name, part in vars(self).items()}
        return json.dumps(files, indent=1)

    def fingerprint(self) -> str:
        """Changes when an image, a label or a point changes."""
        digest = hashlib.sha256(self.to_json().encode())
        for sample in self.train + self.val + self.test:
            stat = sample.path.stat()
            digest.update(repr((sample.label, stat.st_size, stat.st_mtime_ns)).encode() + sample.points.tobytes())
        return digest.hexdigest()


def split_folder(root: Path, val_fraction: float, test_fraction: float, seed: int) -> Splits:
    """Use the parts that `root` has, and take the missing ones out of its training images."""
    if not (0 < val_fraction < 1 and 0 <= test_fraction < 1):
        raise SkyprintError("data.val_fraction must lie between 0 and 1; data.test_fraction too, or be 0.")
    parts = read_parts(root)
    if "train" not in parts:
        raise SkyprintError(f"{root} has no train/ folder. Add one, with a folder of images for each class.")
    rng = np.random.default_rng(seed)
    for name, fraction in (("test", test_fraction), ("val", val_fraction)):
        if name not in parts:
            parts["train"], parts[name] = _hold_out(parts["train"], fraction, rng)
    splits = Splits(**parts)
    _check(splits, root)
    return splits


def _hold_out(samples: list[Sample], fraction: float, rng: np.random.Generator) -> tuple[list[Sample], list[Sample]]:
    """Hold out `fraction` of each class: at least one image, but never its last."""
    by_class = defaultdict(list)
    for sample in samples:
        by_class[sample.label].append(sample)
    held = set()
    for members in by_class.values():
        count = min(max(round(fraction * len(members)), int(fraction > 0)), len(members) - 1)
        held |= {members[i] for i in rng.permutation(len(members))[:count]}
    return [s for s in samples if s not in held], [s for s in samples if s in held]


def _check(splits: Splits, root: Path) -> None:
    classes = splits.classes
    if len(classes) < 2:
        raise SkyprintError(f"{root} has one class, {classes[0]!r}. Give the folder above the class folders.")
    if not splits.val:
        raise SkyprintError(f"{root} has too few images to validate on. Give each class at least three.")
    for sample in splits.val + splits.test:
        if sample.label not in classes:
            raise SkyprintError(
                f"{sample.path} is of class {sample.label!r}, which has no training images. "
                "Add some under train/, or remove the class."
            )
