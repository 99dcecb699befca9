"""Matplotlib without pyplot's global state or a screen."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

RIGHT, WRONG, INK = "#1a7f37", "#cf222e", "#1f2328"
TILE_INCHES = 1.7


@contextmanager
def style() -> Iterator[None]:
    """Also a decorator. Class names stay text, even with a dollar sign in them."""
    settings = {"text.parse_math": False, "font.size": 9, "axes.titlesize": 9}
    with matplotlib.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def tile_grid(rows: int, columns: int, title_inches: float = 0.25) -> tuple[Figure, np.ndarray]:
    """A sheet of blank axes for images."""
    figure = Figure((columns * TILE_INCHES, rows * (TILE_INCHES + title_inches)), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    return figure, grid


def show(axes: Axes, image: np.ndarray, title: str, colour: str = INK) -> None:
    """Draw `image` in its own pixel coordinates, counted from its top left corner."""
    height, width = image.shape[:2]
    axes.imshow(image, extent=(0, width, height, 0))
    axes.set_autoscale_on(False)
    axes.set_title(title, color=colour)


def render(figure: Figure) -> Image.Image:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return Image.open(buffer).convert("RGB")
