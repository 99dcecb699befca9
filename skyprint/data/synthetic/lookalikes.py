"""Invented aircraft in the colours and on the ground of real chips, for a detector that has no labels to learn from."""

from dataclasses import replace

import cv2
import numpy as np

from .airframes import AIRFRAMES, Airframe, Surface
from .canvas import Canvas, rotation
from .chips import apron, park, placement
from .noise import clouds, photograph

FLYING_WING = Airframe(0.35, 0.3, Surface(0.12, 2.4, 34, 0.8, 0.15))
SWUNG_WING = Airframe(0.09, 0.25, Surface(0.42, 0.6, 60, 0.25, 0.04), Surface(0.88, 0.3, 40, 0.1, 0.04))
FAMILIES = [*AIRFRAMES.values(), FLYING_WING, SWUNG_WING]


def draw_lookalike(real: np.ndarray, rng: np.random.Generator, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A chip that borrows from the chip `real`, and its points."""
    ground = _ground(real, rng, size)
    airframe, paint = _varied(FAMILIES[rng.integers(len(FAMILIES))], rng), _paint(real, ground, rng)
    heading = rng.uniform(0, 2 * np.pi)
    scale, origin = placement(airframe, heading, rng, size, fill=(0.7, 0.98))
    drop, darkness = rotation(rng.uniform(0, 2 * np.pi))[0] * rng.uniform(0.005, 0.09), rng.uniform(0.25, 0.95)
    for side in (-1, 1):
        if rng.random() < 0.15:  # a neighbour in the row
            step = np.array([side * airframe.wing.span * rng.uniform(1, 1.2), rng.normal(0, 0.15)])
            neighbour = Canvas(ground, heading, scale, origin + scale * step @ rotation(heading), enlarge=2)
            park(neighbour, airframe, paint, drop, darkness, rng)
            ground = neighbour.image()
    canvas = Canvas(ground, heading, scale, origin, enlarge=2)
    fin = np.array([(0, 0.8), (0, 0.97), (0, 1.02), (0, 0.95)]) + np.outer([1, 1, 3.5, 3.5], drop)
    canvas.shade([fin], darkness)
    park(canvas, airframe, paint, drop, darkness, rng)
    weathered = canvas.image() * (1 + rng.uniform(0, 0.25) * clouds(rng, size, 10)[..., None])
    chip = photograph(weathered, rng)
    sharpening = rng.uniform(-0.7, 1.2)  # below zero it blurs
    chip = cv2.addWeighted(chip, 1 + sharpening, cv2.GaussianBlur(chip, (0, 0), size / 100), -sharpening, 0)
    return chip, canvas.to_pixels(airframe.points()).astype(np.float32)


def _ground(real: np.ndarray, rng: np.random.Generator, size: int) -> np.ndarray:
    """A corner of the chip, where its own aircraft seldom reaches, repeated in mirrors; or a drawn apron."""
    if rng.random() < 0.25:
        return apron(rng, size, rng.uniform(60, 200))
    square = np.rot90(cv2.resize(real, (size, size), interpolation=cv2.INTER_AREA), int(rng.integers(4)))
    corner = np.ascontiguousarray(square[: round(size * rng.uniform(0.15, 0.3)), : round(size * rng.uniform(0.2, 0.4))])
    matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(1, 2.5))
    return cv2.warpAffine(corner, matrix, (size, size), borderMode=cv2.BORDER_REFLECT)


def _paint(real: np.ndarray, ground: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A colour from the middle of the chip, moved just far enough from the ground's to be seen."""
    row, column = (rng.uniform(0.42, 0.58, 2) * real.shape[:2]).astype(int)
    paint = real[row, column].astype(float)
    contrast = paint.mean() - ground.mean()
    return np.clip(paint + np.copysign(max(rng.uniform(12, 45) - abs(contrast), 0), contrast), 20, 250)


def _varied(airframe: Airframe, rng: np.random.Generator) -> Airframe:
    def about(value: float, spread: float = 0.15) -> float:
        return float(value * np.exp(spread * rng.normal()))

    def varied(surface: Surface) -> Surface:
        sweep = float(np.clip(surface.sweep + rng.normal(0, 5), 0, 65))
        root = surface.root + rng.normal(0, 0.025)
        root_chord = min(about(surface.root_chord), 0.98 - root)
        return Surface(root, about(surface.span, 0.1), sweep, root_chord, about(surface.tip_chord, 0.3))

    tailplane = airframe.tailplane and varied(airframe.tailplane)
    shape = {"width": about(airframe.width), "nose": about(airframe.nose)}
    return replace(airframe, wing=varied(airframe.wing), tailplane=tailplane, **shape)  # type: ignore[arg-type]
