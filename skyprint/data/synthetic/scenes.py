"""Land cover from above. Layouts are in ground units, of which a picture spans about one."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from .canvas import Canvas, grid, rotation
from .noise import clouds, mottled, photograph

Rng = np.random.Generator

ASPHALT = (88, 90, 94)
SHADOW = (34, 42, 42)
CROPS = [(104, 138, 66), (74, 112, 58), (140, 156, 82), (198, 178, 112), (146, 116, 84), (176, 164, 96)]
TILES = [(172, 96, 72), (150, 84, 68), (122, 120, 122), (196, 190, 180), (186, 128, 96)]
SHEETING = [(216, 218, 220), (176, 182, 188), (98, 134, 172), (196, 190, 176), (140, 146, 152)]
CARS = [(232, 232, 230), (232, 232, 230), (176, 180, 186), (36, 38, 44), (172, 48, 44), (52, 84, 148)]


def _view(rng: Rng, ground: np.ndarray) -> Canvas:
    size = len(ground)
    scale, origin = size * rng.uniform(1, 1.55), size * rng.uniform(0.44, 0.56, 2)
    return Canvas(ground, rng.uniform(0, 2 * np.pi), scale, origin, enlarge=max(2, 384 // size))


def _pick(rng: Rng, palette: ArrayLike, count: int) -> np.ndarray:
    return np.asarray(rng.choice(np.asarray(palette), count) * rng.normal(1, 0.06, (count, 1)))


def _some(rng: Rng, places: np.ndarray, share: float, jitter: float) -> np.ndarray:
    kept = places[rng.random(len(places)) < share]
    return np.asarray(kept + rng.normal(0, jitter, kept.shape))


def _trees(canvas: Canvas, rng: Rng, places: np.ndarray, radius: float) -> None:
    # A forest has a thousand trees, most of them out of view.
    places = places[(np.abs(canvas.to_pixels(places) / canvas.size - 0.5) < 0.56).all(axis=1)]
    radii = radius * rng.uniform(0.75, 1.25, len(places))
    leaves = np.array([rng.uniform(44, 70), rng.uniform(80, 96), 44])
    colours = leaves * rng.normal(1, 0.12, (len(places), 1)) * rng.normal(1, (0.1, 0.02, 0.04), (len(places), 3))
    canvas.discs(places + 0.4 * radius, radii, np.multiply(SHADOW, 0.85))
    for shrink, tone in ((1, 0.8), (0.7, 1.05), (0.35, 1.28)):
        canvas.discs(places - 0.5 * radius * (1 - shrink), radii * shrink, colours * tone)


def _buildings(canvas: Canvas, places: np.ndarray, sizes: np.ndarray, roofs: np.ndarray) -> None:
    canvas.boxes(places + 0.01, sizes, SHADOW)
    canvas.boxes(places, sizes, roofs)
    canvas.boxes(places + sizes * (0, 0.25), sizes * (1, 0.5), roofs * 0.8)  # the slope away from the sun


def _forest(rng: Rng, size: int) -> np.ndarray:
    canvas = _view(rng, mottled(rng, size, (22, 40, 28), (58, 82, 44)))
    _trees(canvas, rng, rng.permutation(_some(rng, grid(0.045, 0.045), rng.uniform(0.8, 1), 0.014)), 0.028)
    return np.asarray(canvas.image() * (1 + 0.2 * clouds(rng, size, 4) + 0.2 * clouds(rng, size, 40))[..., None])


def _water(rng: Rng, size: int) -> np.ndarray:
    green = rng.uniform(70, 110)
    sea = mottled(rng, size, (18, green - 12, 112), (36, green + 22, 142))
    swell = _waves(rng, size, rng.uniform(9, 16), bend=0.6) * (0.7 + 0.6 * clouds(rng, size, 8))
    chop = clouds(rng, size, 36, octaves=2)
    foam = np.clip(0.6 * swell + chop - rng.uniform(1.3, 1.9), 0, 1)
    return np.asarray(sea + (6 * swell + 6 * chop + 150 * foam)[..., None])


def _desert(rng: Rng, size: int) -> np.ndarray:
    sand = mottled(rng, size, (208, rng.uniform(150, 176), 112), (228, 196, 146))
    dunes = _waves(rng, size, rng.uniform(3, 6), bend=0.5, overtones=4)
    ripples = _waves(rng, size, 22, bend=1.4)
    return np.asarray(sand * (0.95 + dunes[..., None] * (0.1, 0.12, 0.13) + 0.015 * ripples[..., None]))


def _waves(rng: Rng, size: int, count: float, bend: float, overtones: int = 1) -> np.ndarray:
    """About `count` wandering crests; overtones steepen one face, as the wind does a dune's."""
    along, (x, y) = np.linspace(0, count, size, dtype=np.float32), rotation(rng.uniform(0, 2 * np.pi))[0]
    phase = 2 * np.pi * (float(x) * along + float(y) * along[:, None] + bend * clouds(rng, size, 4, octaves=2))
    return np.asarray(sum(np.sin(n * phase) / n**1.2 for n in range(1, overtones + 1)))


def _suburb(rng: Rng, size: int) -> np.ndarray:
    canvas = _view(rng, mottled(rng, size, (82, 114, 62), (136, 142, 90)))
    streets, crossing = grid(2, 0.36) * (0, 1), rng.uniform(-0.4, 0.4)
    plots = np.concatenate([grid(0.125, 0.36) + np.array([0, side]) for side in (-0.1, 0.1)])
    plots = _some(rng, plots[np.abs(plots[:, 0] - crossing) > 0.085], 0.92, 0.005)
    for width, colour in ((0.066, (172, 168, 158)), (0.044, ASPHALT)):
        canvas.boxes(streets, (2, width), colour)
        canvas.boxes((crossing, 0), (width, 2), colour)
    _buildings(canvas, plots, rng.uniform((0.06, 0.05), (0.1, 0.08), plots.shape), _pick(rng, TILES, len(plots)))
    _trees(canvas, rng, _some(rng, grid(0.05, 0.36) + np.array([0, 0.18]), 0.6, 0.014), 0.022)
    return canvas.image()


def _fields(rng: Rng, size: int) -> np.ndarray:
    canvas = _view(rng, mottled(rng, size, (58, 80, 48), (110, 112, 72)))
    columns = np.cumsum(rng.uniform(0.2, 0.42, 10)) - 1.25
    for left, right in pairwise(columns):
        rows = np.cumsum(rng.uniform(0.2, 0.6, 10)) - 1.4
        for top, bottom, crop in zip(rows, rows[1:], _pick(rng, CROPS, 9), strict=False):
            if left < 0.8 and top < 0.8:
                middle, width = (left + right) / 2, right - left - 0.016
                canvas.boxes((middle, (top + bottom) / 2), (width, bottom - top - 0.016), crop)
                furrows = np.arange(top + 0.02, bottom - 0.015, rng.uniform(0.02, 0.035))
                canvas.boxes([(middle, y) for y in furrows], (width, 0.004), crop * rng.uniform(0.86, 1))
    hedge = grid(2, 0.025) * (0, 1) + np.array([columns[rng.integers(2, 5)], 0])
    _trees(canvas, rng, _some(rng, hedge, 0.7, 0.004), 0.014)
    return np.asarray(canvas.image() * (1 + 0.07 * clouds(rng, size, 6))[..., None])


def _car_park(rng: Rng, size: int) -> np.ndarray:
    canvas = _view(rng, mottled(rng, size, ASPHALT, (124, 122, 120)))
    bays = np.concatenate([grid(0.055, 0.33) + np.array([0, row]) for row in (0, 0.11)])
    canvas.boxes(bays + np.array([0.0275, 0]), (0.001, 0.105), (178, 178, 172))
    cars = _some(rng, bays, rng.uniform(0.45, 0.9), 0.002)
    paint = _pick(rng, CARS, len(cars))
    canvas.boxes(cars + 0.005, (0.033, 0.08), SHADOW)
    canvas.boxes(cars, (0.033, 0.08), paint)
    canvas.boxes(cars + np.array([0, 0.004]), (0.024, 0.048), (44, 52, 62))
    canvas.boxes(cars + np.array([0, 0.008]), (0.024, 0.022), paint)
    return canvas.image()


def _industry(rng: Rng, size: int) -> np.ndarray:
    canvas = _view(rng, mottled(rng, size, (112, 112, 110), (158, 152, 140)))
    lots = rng.permutation(grid(0.4, 0.3) + np.array([0.2, 0.15]))
    canvas.boxes(grid(0.8, 2) * (1, 0), (0.04, 2), ASPHALT)
    canvas.boxes(grid(2, 0.6) * (0, 1), (2, 0.04), ASPHALT)
    yards, sheds = lots[:5], lots[5:]
    sizes, roofs = rng.uniform((0.2, 0.14), (0.33, 0.23), sheds.shape), _pick(rng, SHEETING, len(sheds))
    _buildings(canvas, sheds, sizes, roofs)
    for share in np.linspace(-0.36, 0.36, 5):
        canvas.boxes(sheds + sizes * (share, 0), sizes * (0.02, 0.7), roofs * 0.7)  # skylights
    tanks = (yards[:, None] + [(x, y) for x in (-0.11, 0, 0.11) for y in (-0.055, 0.055)]).reshape(-1, 2)
    for offset, radius, colour in (
        (0.012, 0.044, SHADOW),
        (0, 0.044, (228, 226, 220)),
        (0, 0.03, (204, 202, 196)),
    ):
        canvas.discs(tanks + offset, radius, colour)
    return np.asarray(canvas.image() * (1 + 0.06 * clouds(rng, size, 8))[..., None])


def _orchard(rng: Rng, size: int) -> np.ndarray:
    canvas = _view(rng, mottled(rng, size, (146, 118, 84), (170, rng.uniform(140, 166), 106)))
    row, track = rng.uniform(0.09, 0.12), rng.uniform(-0.7, 0.7)
    canvas.boxes(grid(row, 2) * (1, 0), (0.04, 2), (124, 124, 78))
    canvas.boxes((0, track), (2, 0.04), (194, 174, 136))
    trees = grid(row, rng.uniform(0.06, 0.085))
    _trees(canvas, rng, _some(rng, trees[np.abs(trees[:, 1] - track) > 0.05], 0.96, 0.002), 0.025)
    return canvas.image()


# The first three can be told apart by colour alone, so that a tiny network learns them.
SCENES: dict[str, Callable[[Rng, int], np.ndarray]] = {
    "forest": _forest,
    "water": _water,
    "desert": _desert,
    "suburb": _suburb,
    "fields": _fields,
    "car_park": _car_park,
    "industry": _industry,
    "orchard": _orchard,
}


def draw_scene(name: str, rng: Rng, size: int) -> np.ndarray:
    """A uint8 (size, size, 3) RGB picture of one of `SCENES`."""
    if name not in SCENES:
        raise ValueError(f"Unknown scene {name!r}; choose from {', '.join(SCENES)}.")
    return photograph(SCENES[name](rng, size), rng)
