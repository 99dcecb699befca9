"""Finding images that are copies of each other, also when turned, mirrored, resized or recompressed.

An image's signature is its detail on rings around its centre. A turn shifts all rings alike, so the sizes of
their Fourier coefficients find candidates, and a correlation over all turns decides.
"""

import cv2
import numpy as np

from skyprint.reduction.distances import row_chunks, unit_rows

SIDE = 48
RINGS, ANGLES, HARMONICS = 20, 128, 24
CANDIDATES = 3
# Two aircraft of one type look alike at the right turn, so a free turn must fit better than a quarter turn.
LEAST_AT_QUARTERS, LEAST_AT_ANY_TURN = 0.88, 0.95


def signature(image: np.ndarray) -> np.ndarray:
    """(rings, harmonics), complex and of unit length; zero for a blank image."""
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    grey = grey.astype(np.float32)
    detail = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 2.5)
    detail = np.tanh(detail / (np.abs(detail).mean() + 0.05))  # or one bright object would outweigh its ground
    centre = (SIDE - 1) / 2
    polar = cv2.warpPolar(detail, (RINGS, ANGLES), (centre, centre), centre, cv2.INTER_LINEAR)
    spectrum = np.fft.rfft(polar.T * np.sqrt(np.arange(RINGS))[:, None])[:, 1 : HARMONICS + 1]
    size = np.linalg.norm(spectrum)
    return (spectrum / size if size > 1 else 0 * spectrum).astype(np.complex64)


def duplicate_pairs(signatures: np.ndarray) -> list[tuple[int, int]]:
    """The pairs of indices, the lower first. Copies of one image are all linked, if not each to each."""
    if len(signatures) < 2:
        return []
    sizes = np.abs(signatures).reshape(len(signatures), -1)
    sizes = unit_rows(sizes - sizes.mean(axis=0))
    pairs = set()
    for rows in row_chunks(len(sizes), max(len(sizes), RINGS * HARMONICS)):
        likeness = sizes[rows] @ sizes[: rows.stop].T  # each image looks among those before it
        likeness[:, rows][np.triu_indices(len(likeness))] = -np.inf
        indices = np.arange(rows.start, rows.start + len(likeness))
        for _ in range(CANDIDATES):
            nearest = likeness.argmax(axis=1)
            likeness[indices - rows.start, nearest] = -np.inf
            same = _match(signatures[rows], signatures[nearest]) & (nearest < indices)
            pairs |= set(zip(nearest[same].tolist(), indices[same].tolist(), strict=True))
    return sorted(pairs)


def _match(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    products = np.pad([(a * b.conj()).sum(axis=1), (a * b).sum(axis=1)], [(0, 0), (0, 0), (1, 0)])
    correlations = (np.fft.irfft(products, 4 * ANGLES) * 2 * ANGLES).max(axis=0)  # by turn, mirrored or not
    return (correlations[:, ::ANGLES].max(axis=1) > LEAST_AT_QUARTERS) | (correlations.max(axis=1) > LEAST_AT_ANY_TURN)
