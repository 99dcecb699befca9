"""The benchmark's folder: generated images, and the two models."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import skyprint

CLASSES = 8


@dataclass
class Workbench:
    folder: Path
    chips: Path | None  # to train on; generated if None
    scenes: Path | None
    seed: int

    def model(self, kind: str) -> Path:
        return self.folder / f"{kind}-model"

    def generated(self, kind: str, count: int) -> Path:
        """A folder of `count` images, which no setting was chosen on."""
        data = self.folder / f"{kind}-{count}"
        if not data.exists():
            skyprint("generate", kind, "--out", data, "--count", count // CLASSES, "--size", 256, "--seed", count)
        return data / "train"

    def index(self) -> Path:
        index = self.folder / "index-1040"
        skyprint("index", self.model("retrieval"), self.generated("scenes", 1040), "--out", index)
        return index

    def training_data(self, kind: str) -> Path:
        if kind == "aircraft":
            return self.chips or self.generated("aircraft", 280)
        return self.scenes or self.generated("scenes", 2240)
