"""The MODEL folder: model.json beside one safetensors file. Neither can hold code."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy

from skyprint import __version__
from skyprint.data.files import is_hidden, sole_writer, written_whole
from skyprint.errors import SkyprintError

FORMAT = 1
MANIFEST = "model.json"
WEIGHTS_PATTERN = "weights-*.safetensors"
MADE_BY = {"aircraft": "skyprint train-aircraft", "retrieval": "skyprint train-retrieval"}


@dataclass
class SavedModel:
    """Named components, such as "detector", each with its settings and its arrays."""

    kind: str
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    loaded_as: str | None = field(default=None, init=False)  # the fingerprint that `load` checked

    def add(self, name: str, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.settings[name], self.loaded_as = settings, None
        self.arrays |= {f"{name}.{key}": np.asarray(array, order="C") for key, array in arrays.items()}

    def arrays_of(self, name: str) -> dict[str, np.ndarray]:
        prefix = f"{name}."
        return {key.removeprefix(prefix): array for key, array in self.arrays.items() if key.startswith(prefix)}

    def fingerprint(self) -> str:
        """Equal for two models exactly when their settings and arrays are."""
        digest = hashlib.sha256(json.dumps(self.settings, sort_keys=True).encode())
        for key in sorted(self.arrays):
            digest.update(key.encode())
            digest.update(self.arrays[key].reshape(-1).view(np.uint8).data)
        return digest.hexdigest()

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        folder = Path(path)
        check_destination(folder, overwrite)
        fingerprint = self.fingerprint()
        manifest = {
            "format": FORMAT,
            "kind": self.kind,
            "fingerprint": fingerprint,
            "components": self.settings,
            "provenance": {"skyprint": __version__} | self.provenance,
        }
        # The weights are named after their content, so replacing the manifest swaps the whole model at once.
        weights = _weights_file(folder, fingerprint)
        with sole_writer(folder):
            check_destination(folder, overwrite)  # another writer may have come first
            with written_whole(weights) as partial:
                partial.write_bytes(safetensors.numpy.save(self.arrays))
            with written_whole(folder / MANIFEST) as partial:
                partial.write_text(json.dumps(manifest, indent=2) + "\n")
            for outdated in set(folder.glob(WEIGHTS_PATTERN)) - {weights}:
                outdated.unlink()

    @classmethod
    def load(cls, path: str | os.PathLike[str], *kinds: str) -> Self:
        """Open a model that must be of one of `kinds`."""
        folder = Path(path)
        remedy = " or ".join(f"`{MADE_BY.get(kind, 'skyprint fit')}`" for kind in kinds)
        if not is_model(folder):
            problem = f"is not a model: it has no {MANIFEST}" if folder.exists() else "does not exist"
            raise SkyprintError(f"{folder} {problem}. Give the folder that {remedy} wrote.")
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT:
                raise SkyprintError(f"{folder} was saved by a newer skyprint. Upgrade skyprint to open it.")
            if manifest["kind"] not in kinds:
                raise SkyprintError(
                    f"{folder} is the wrong kind of model ({manifest['kind']}). Give one that {remedy} wrote."
                )
            arrays = safetensors.numpy.load_file(_weights_file(folder, manifest["fingerprint"]))
            model = cls(manifest["kind"], manifest["components"], arrays, manifest["provenance"])
            if model.fingerprint() != manifest["fingerprint"]:
                raise ValueError("its contents do not match its fingerprint")
            model.loaded_as = manifest["fingerprint"]
        except (ValueError, KeyError, TypeError, FileNotFoundError, safetensors.SafetensorError) as error:
            raise SkyprintError(f"{folder} is damaged ({error}). Copy it again, or train it again.") from error
        return model


def is_model(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def check_destination(folder: Path, overwrite: bool) -> None:
    """Refuse a place where saving a model would replace something unasked."""
    if is_model(folder):
        if not overwrite:
            raise SkyprintError(f"{folder} already holds a model. Choose another --out, or pass --overwrite.")
    elif folder.is_file() or any(not (is_hidden(p.name) or p.match(WEIGHTS_PATTERN)) for p in folder.glob("*")):
        raise SkyprintError(f"{folder} exists and is not a model. Choose a new or empty folder for --out.")


def _weights_file(folder: Path, fingerprint: str) -> Path:
    return folder / WEIGHTS_PATTERN.replace("*", fingerprint[:12])
