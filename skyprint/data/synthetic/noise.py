"""Natural texture and a camera's flaws."""

import cv2
import numpy as np
from numpy.typing import ArrayLike


def clouds(rng: np.random.Generator, size: int, cells: int, octaves: int = 3) -> np.ndarray:
    """Smooth (size, size) noise, mostly within -1 to 1, with about `cells` blobs across."""
    total = np.zeros((size, size), np.float32)
    for octave in range(octaves):
        grid = rng.standard_normal((min(cells * 2**octave, size),) * 2, dtype=np.float32)
        total += 0.5 ** (octave + 1) * cv2.resize(grid, (size, size), interpolation=cv2.INTER_CUBIC)
    return total


def mottled(rng: np.random.Generator, size: int, first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """A (size, size, 3) surface that drifts between two colours."""
    share = np.clip(0.5 + 0.4 * clouds(rng, size, 4), 0, 1)[..., None]
    return np.asarray((1 - share) * np.asarray(first) + share * np.asarray(second), np.float32)


def photograph(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The uint8 picture that a camera takes of `image`: exposure, colour cast, blur and sensor noise."""
    size = len(image)
    gain = (rng.uniform(0.9, 1.1) * rng.normal(1, 0.008, 3)).astype(np.float32)
    # Grain hides the flat fills of drawn shapes.
    grain = 1 + 0.05 * clouds(rng, size, 24, octaves=2)[..., None]
    blurred = cv2.GaussianBlur(image * grain * gain, (0, 0), rng.uniform(0.3, 0.65))
    noise = rng.uniform(1, 3) * rng.standard_normal(image.shape, dtype=np.float32)
    return np.asarray(np.clip(blurred + noise, 0, 255).round(), np.uint8)
