"""Augmentation. This is the only module that imports albumentations."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from skyprint.data.picture import FILL
from skyprint.data.points import MIRRORED_ORDER, is_known, mask_outside

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or the import calls the network
import albumentations as A


@dataclass
class ChipAugmentation:
    """
    Args:
        mirror: The chance of a mirror image.
        rotate: The largest turn, in degrees.
        scale: The smallest and largest zoom.
        shift: The largest shift, as a share of the side.
        colour: The largest change of brightness, contrast and saturation.
        blur: The chance of a coarser resolution.
    """

    mirror: float = 0.5
    rotate: float = 0.0
    scale: tuple[float, float] = (1.0, 1.0)
    shift: float = 0.0
    colour: float = 0.0
    blur: float = 0.0

    def __call__(
        self, image: np.ndarray, points: np.ndarray, rng: np.random.Generator, mask: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Move the image and its points together. With `mask`, points that leave the frame become NaN."""
        is_mirrored = rng.random() < self.mirror
        pipeline = self._pipelines[is_mirrored]
        # albumentations counts from the centre of the first pixel, and takes no NaN.
        result = _seeded(pipeline, rng)(image=image, keypoints=np.nan_to_num(points) - 0.5)
        moved = np.where(is_known(points)[:, None], result["keypoints"] + 0.5, np.nan).astype(np.float32)
        if is_mirrored:
            moved = moved[MIRRORED_ORDER]
        return result["image"], mask_outside(moved, image.shape[1], image.shape[0]) if mask else moved

    @cached_property
    def _pipelines(self) -> list[Any]:
        """Without and with the mirror: we must know which ran, since no flip swaps the wings."""
        return [
            A.Compose(
                [
                    A.HorizontalFlip(p=chance),
                    *_appearance(self.colour, self.blur),
                    A.Affine(
                        scale=self.scale,
                        keep_ratio=True,
                        rotate=(-self.rotate, self.rotate),
                        translate_percent=(-self.shift, self.shift),
                        fill=FILL,
                        p=1,
                    ),
                ],
                keypoint_params=A.KeypointParams("xy", remove_invisible=False),
            )
            for chance in (0, 1)
        ]


@dataclass
class SceneAugmentation:
    """Always one of the four quarter turns, mirrored or not.

    Args:
        diagonals: Whether half of the images turn by a further 45 degrees, for 16 variants in all.
        crop: The side of a random crop, as a share of the image's. A crop trains faster at the same scale.
        colour: The largest change of brightness, contrast and saturation.
    """

    diagonals: bool = False
    crop: float = 1.0
    colour: float = 0.0

    def __call__(self, image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        side = round(self.crop * len(image))
        top, left = rng.integers(len(image) - side + 1, size=2)
        return _seeded(self._pipeline, rng)(image=image[top : top + side, left : left + side])["image"]

    @cached_property
    def _pipeline(self) -> Any:
        diagonal = A.Rotate((45, 45), border_mode=cv2.BORDER_REFLECT_101, p=0.5 * self.diagonals)
        return A.Compose([A.D4(p=1), diagonal, *_appearance(self.colour, blur=0)])


def _appearance(colour: float, blur: float) -> list[Any]:
    coarser = {"downscale": cv2.INTER_AREA, "upscale": cv2.INTER_LINEAR}
    return [
        A.ColorJitter(colour, colour, colour, hue=colour / 8, p=0.8 if colour else 0),
        A.Downscale((0.35, 0.8), coarser, p=blur),
    ]


def _seeded(pipeline: Any, rng: np.random.Generator) -> Any:
    """Left alone, a pipeline repeats the same augmentations in every worker and epoch."""
    pipeline.set_random_seed(int(rng.integers(2**32)))
    return pipeline
