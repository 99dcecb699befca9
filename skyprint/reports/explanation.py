"""An explanation as one sheet."""

import cv2
import numpy as np
from matplotlib import colormaps
from matplotlib.patches import Rectangle
from PIL import Image

from skyprint.aircraft.explanation import Explanation
from skyprint.data.picture import FILL
from skyprint.data.points import POINTS
from skyprint.reports.drawing import render, show, style, tile_grid
from skyprint.reports.pictures import POINT_COLOURS, draw_points

HEAT_SHARE = 0.6  # the paper's blend


@style()
def explanation_sheet(explanation: Explanation) -> Image.Image:
    """The chip, the view, Grad-CAM whole and stitched, and attention; below them, each part."""
    answer, view = explanation.answer, explanation.view.image
    figure, grid = tile_grid(1 if explanation.parts is None else 2, len(POINTS), header_inches=0.35)
    other = f"; the answer is {answer.type}" if answer.type != explanation.type else ""
    figure.suptitle(f"Evidence for {explanation.type} ({answer.probabilities[explanation.type]:.0%}){other}")
    chip, upright, whole, stitched, attention = grid[0]
    show(chip, explanation.image, f"Heading {round(answer.heading_deg) % 360}°")
    draw_points(chip, answer.point_array())
    show(upright, view, "As the classifier sees it")
    show(whole, _overlay(view, explanation.whole), f"Grad-CAM at {explanation.layer}")
    if explanation.attention is not None:
        show(attention, _overlay(view, explanation.attention), "Attention from the cross")
        attention.scatter(*explanation.point, marker="+", s=120, c="white")
    if explanation.parts is not None and explanation.stitched is not None:
        show(stitched, _overlay(view, explanation.stitched), "Parts, stitched")
        parts = zip(grid[1], POINTS, POINT_COLOURS, explanation.boxes, explanation.parts, strict=True)
        for axes, name, colour, box, heat in parts:
            left, top, width, height = np.r_[box[:2], box[2:] - box[:2]].tolist()
            upright.add_patch(Rectangle((left, top), width, height, fill=False, color=colour, linewidth=1))
            shift = np.array([[1, 0, -left], [0, 1, -top]], np.float64)
            crop = cv2.warpAffine(view, shift, (round(width), round(height)), borderValue=FILL)
            show(axes, _overlay(crop, cv2.resize(heat, (round(width), round(height)))), name)
    return render(figure)


def _overlay(image: np.ndarray, heat: np.ndarray) -> np.ndarray:
    return (1 - HEAT_SHARE) * image / 255 + HEAT_SHARE * colormaps["turbo"](heat)[..., :3]
