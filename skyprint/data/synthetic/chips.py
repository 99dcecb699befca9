"""One aircraft parked on an apron."""

import numpy as np

from .airframes import MIRROR, Airframe
from .canvas import Canvas, grid, rotation
from .noise import clouds, mottled, photograph

MARKING = (214, 184, 70)
GLASS = (30, 40, 54)
WARMTH = np.array([1, 0.3, -1])  # tints from blue to sand, as real greys do
LIVERIES = np.array([(170, 44, 40), (36, 72, 140), (30, 112, 96), (210, 140, 40), (90, 94, 100)])


def draw_chip(airframe: Airframe, rng: np.random.Generator, size: int) -> tuple[np.ndarray, np.ndarray]:
    """A uint8 (size, size, 3) RGB chip, and its float32 (5, 2) points as x, y from the top left corner."""
    # Paint is chosen against the ground and never by type, so that only shape tells types apart.
    if rng.random() < 0.65:
        ground_level = rng.uniform(70, 150)
        paint_level = rng.uniform(ground_level + 70, 240)
    else:
        ground_level = rng.uniform(150, 200)
        paint_level = rng.uniform(65, ground_level - 65)
    paint = paint_level * (1 + rng.uniform(-0.08, 0.05) * WARMTH)

    heading = rng.uniform(0, 2 * np.pi)
    scale, origin = placement(airframe, heading, rng, size)
    shadow = rotation(rng.uniform(0, 2 * np.pi))[0]
    canvas = Canvas(apron(rng, size, ground_level), heading, scale, origin)
    park(canvas, airframe, paint, shadow * rng.uniform(0.02, 0.06), rng.uniform(0.3, 0.55), rng)
    return photograph(canvas.image(), rng), canvas.to_pixels(airframe.points()).astype(np.float32)


def park(
    canvas: Canvas, airframe: Airframe, paint: np.ndarray, drop: np.ndarray, darkness: float, rng: np.random.Generator
) -> None:
    """Draw the aircraft over its shadow, which is shifted by `drop`."""
    halves = airframe.surfaces() + airframe.engines()
    outlines = [airframe.fuselage(), *halves, *(half * MIRROR for half in halves)]
    canvas.shade([outline + drop for outline in outlines], darkness)
    _paint(canvas, airframe, paint, LIVERIES[rng.integers(len(LIVERIES))], sun=-drop[0] / np.linalg.norm(drop))


def placement(
    airframe: Airframe, heading: float, rng: np.random.Generator, size: int, fill: tuple[float, float] = (0.6, 0.85)
) -> tuple[float, np.ndarray]:
    """The scale and origin at which the turned aircraft's box fills a share of the chip within `fill`."""
    half = np.concatenate([airframe.fuselage(), *airframe.surfaces()])
    turned = np.concatenate([half, half * MIRROR]) @ rotation(heading)
    low, high = turned.min(axis=0), turned.max(axis=0)
    scale = float(rng.uniform(*fill) * size / (high - low).max())
    return scale, size * rng.uniform(0.45, 0.55, 2) - scale * (low + high) / 2


def apron(rng: np.random.Generator, size: int, level: float) -> np.ndarray:
    colour = level * (1 + rng.uniform(-0.03, 0.07) * WARMTH)
    # Its own rotation: markings that lined up with the aircraft would give the heading away.
    canvas = Canvas(np.full((size, size, 3), colour), rng.uniform(0, 7), size, size * rng.uniform(0.45, 0.55, 2))
    slab = rng.uniform(0.14, 0.3)
    slabs = grid(slab, slab, reach=0.95)
    canvas.boxes((0, 0), (2, 2), colour * rng.uniform(0.85, 1))
    canvas.boxes(slabs, (slab - 0.012,) * 2, colour * rng.normal(1, 0.025, (len(slabs), 1)))
    for extent in ((2, 0.005), (0.005, 2)):
        if rng.random() < 0.7:
            canvas.boxes(rng.uniform(-0.4, 0.4, 2), extent, (colour + MARKING) / 2)
    for _ in range(rng.integers(6)):
        place, cart = rng.uniform(-0.5, 0.5, 2), rng.permutation((0.02, rng.uniform(0.025, 0.06)))
        canvas.boxes(place + 0.007, cart, colour * 0.55)
        canvas.boxes(place, cart, rng.uniform(50, 230) * rng.normal(1, 0.08, 3))
    stains = 1 - 0.35 * np.clip(clouds(rng, size, 8) - 0.55, 0, 1)[..., None]
    return np.asarray(canvas.image() * stains * mottled(rng, size, (0.93,) * 3, (1.05,) * 3))


def _paint(canvas: Canvas, airframe: Airframe, paint: np.ndarray, livery: np.ndarray, sun: float) -> None:
    """`sun` runs from -1, light from the aircraft's left, to 1, from its right."""
    for side in (-1, 1):
        lit = paint * (0.95 + 0.04 * side * sun)
        for outline in airframe.engines():
            canvas.polygon(outline * (side, 1), lit * 0.94)
        for depth, tone in ((1, 0.88), (0.72, 0.98), (0.14, 1.06)):  # flaps, skin, leading edge
            for outline in airframe.surfaces(depth):
                canvas.polygon(outline * (side, 1), lit * tone)
    body, radius = airframe.fuselage(), airframe.width / 2
    for girth, tone in ((1, 0.82), (0.8, 0.95), (0.55, 1.04), (0.25, 1.1)):  # a cylinder's highlight
        toward_sun = np.abs(body[:, :1]) * (0.6 * sun * (1 - girth), 0)
        canvas.polygon(body * (girth, 1) + toward_sun, paint * tone)
    windscreen = np.array([(0, 0.4), (0.55, 0.52), (0.6, 0.7), (0, 0.6), (-0.6, 0.7), (-0.55, 0.52)])
    canvas.polygon(windscreen * (radius, airframe.nose), (paint * 0.4 + GLASS) * 0.8)
    canvas.polygon([(0, 0.78), (0.01, 0.9), (0, 0.98), (-0.01, 0.9)], (paint + 2 * livery) / 3)
