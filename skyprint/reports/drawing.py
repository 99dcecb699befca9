"""Matplotlib without pyplot's global state or a screen."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

RIGHT, WRONG, INK = "#1a7f37", "#cf222e", "#1f2328"
TILE_INCHES, GAP_INCHES = 1.7, 0.08


@contextmanager
def style() -> Iterator[None]:
    """Also a decorator. Class names stay text, even with a dollar sign in them."""
    settings = {"text.parse_math": False, "font.size": 9, "axes.titlesize": 9, "figure.dpi": 100}
    with matplotlib.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def tile_grid(
    rows: int, columns: int, title_inches: float = 0.3, header_inches: float = 0, footer_inches: float = 0.05
) -> tuple[Figure, np.ndarray]:
    """A sheet of blank axes for images."""
    tile = TILE_INCHES - GAP_INCHES
    height = rows * (tile + title_inches) + header_inches + footer_inches
    figure = Figure((columns * TILE_INCHES, height))
    # Placed by hand, which is several times faster than a layout engine.
    margins = {"left": 0.005, "right": 0.995, "top": 1 - (title_inches + header_inches) / height}
    gaps = {"bottom": footer_inches / height, "wspace": GAP_INCHES / tile, "hspace": title_inches / tile}
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | gaps)
    for axes in grid.flat:
        axes.set_axis_off()
    return figure, grid


def show(axes: Axes, image: np.ndarray, title: str, colour: str = INK) -> None:
    """Draw `image` in its own pixel coordinates, counted from its top left corner."""
    height, width = image.shape[:2]
    axes.imshow(image, extent=(0, width, height, 0))
    axes.set_autoscale_on(False)
    axes.set_title(title, color=colour, y=1)


def render(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
