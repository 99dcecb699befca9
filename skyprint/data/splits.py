"""Training, validation and test parts of a data set."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from skyprint.data.samples import Sample, has_classes
from skyprint.data.survey import Survey
from skyprint.errors import SkyprintError

Links = Iterable[tuple[Sample, Sample]]


@dataclass(frozen=True)
class Splits:
    train: list[Sample]
    val: list[Sample]
    test: list[Sample]

    @property
    def classes(self) -> list[str]:
        """Empty for data without labels."""
        return sorted({sample.label for sample in self.train} - {""})

    def to_json(self) -> str:
        return json.dumps({name: [sample.name for sample in part] for name, part in vars(self).items()}, indent=1)

    def fingerprint(self) -> str:
        """Changes when an image, a label or a point changes."""
        digest = hashlib.sha256(self.to_json().encode())
        for sample in self.train + self.val + self.test:
            stat = sample.path.stat()
            digest.update(repr((sample.label, stat.st_size, stat.st_mtime_ns)).encode() + sample.points.tobytes())
        return digest.hexdigest()


def split(found: Survey, val_fraction: float, test_fraction: float, seed: int) -> Splits:
    """Use the parts that the data has, and take the missing ones out of its training images."""
    if not (0 < val_fraction < 1 and 0 <= test_fraction < 1):
        raise SkyprintError("data.val_fraction must lie between 0 and 1; data.test_fraction too, or be 0.")
    parts = dict(found.parts)
    if "train" not in parts:
        raise SkyprintError("The data has no train/ folder. Add one, with a folder of images for each class.")
    same_scene = [(a, b) for a, b in pairwise(parts["train"]) if a.path == b.path]
    rng = np.random.default_rng(seed)
    for name, fraction in (("test", test_fraction), ("val", val_fraction)):
        if name not in parts:
            # The aircraft of a scene stay together too, unless there are too few scenes for that.
            train = parts["train"]
            held = _hold_out(train, found.duplicates + same_scene, fraction, rng)
            held = held or _hold_out(train, found.duplicates, fraction, rng)
            parts["train"], parts[name] = [s for s in train if s not in held], [s for s in train if s in held]
    if not parts["val"]:
        raise SkyprintError("The data has too few distinct images to validate on. Give each class at least three.")
    if not has_classes(sample.label for sample in parts["train"]) and any(sample.label for sample in parts["train"]):
        parts = {name: [replace(sample, label="") for sample in part] for name, part in parts.items()}
    return Splits(**parts)


def _hold_out(samples: list[Sample], links: Links, fraction: float, rng: np.random.Generator) -> set[Sample]:
    """About `fraction` of each class, at least one image but never its last, in whole groups of linked samples."""
    groups = DisjointSet(samples)
    for first, second in links:
        if first in groups and second in groups:
            groups.merge(first, second)
    members = defaultdict(list)
    for sample in samples:
        members[groups[sample]].append(sample)
    left = Counter(sample.label for sample in samples)
    wanted = {label: max(round(fraction * count), int(fraction > 0)) for label, count in left.items()}
    held, candidates = set(), list(members.values())
    for index in rng.permutation(len(candidates)):
        counts = Counter(sample.label for sample in candidates[index])
        brings_closer = sum(abs(wanted[label]) - abs(wanted[label] - n) for label, n in counts.items()) > 0
        if brings_closer and all(n < left[label] for label, n in counts.items()):
            held.update(candidates[index])
            left -= counts
            wanted |= {label: wanted[label] - n for label, n in counts.items()}
    return held
