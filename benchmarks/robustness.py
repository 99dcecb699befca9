"""A model's answers when its input is changed: `python -m benchmarks.robustness MODEL IMAGES`.

For an aircraft model, IMAGES are type folders. For an index, they are some of the indexed images.
"""

import argparse
import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from skyprint import Index, Recognizer
from skyprint.data.files import images_under
from skyprint.data.saved_model import is_model

Change = Callable[[Image.Image], Image.Image]


def recompressed(image: Image.Image) -> Image.Image:
    file = io.BytesIO()
    image.save(file, "jpeg", quality=60)
    return Image.open(file)


def cropped(image: Image.Image) -> Image.Image:
    """To nine tenths of each side, off centre."""
    return image.crop((0.08 * image.width, 0.03 * image.height, 0.98 * image.width, 0.93 * image.height))


def loosened(image: Image.Image) -> Image.Image:
    """One and a half times as wide. The ground beyond the chip is not known, so its edge is continued."""
    return Image.fromarray(
        np.pad(np.asarray(image), [(image.height // 4,) * 2, (image.width // 4,) * 2, (0, 0)], "edge")
    )


TURNS: dict[str, Change] = {
    "turned by 90 degrees": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "mirrored": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
}
CHIP_CHANGES: dict[str, Change] = {
    "as it is": lambda image: image,
    **TURNS,
    "turned by 37 degrees": lambda image: image.rotate(37, Image.Resampling.BILINEAR, expand=True),
    "at half the resolution": lambda image: image.reduce(2),
    "1.5 times as loose": loosened,
}
SCENE_CHANGES: dict[str, Change] = {
    **TURNS,
    "recompressed": recompressed,
    "cropped": cropped,
    "turned by 37 degrees": lambda image: image.rotate(37, Image.Resampling.BILINEAR),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="an aircraft model, or an index")
    parser.add_argument("images", type=Path)
    parser.add_argument("--most", type=int, default=400, help="evenly spaced images to try")
    args = parser.parse_args()
    files = images_under(args.images.absolute())
    files = [files[i] for i in np.unique(np.linspace(0, len(files) - 1, args.most).astype(int))]
    images = [Image.open(file).convert("RGB") for file in files]
    if is_model(args.model):
        recognizer, labels = Recognizer.load(args.model), np.array([file.parent.name for file in files])
        answers = {name: recognizer.predict(list(map(change, images))) for name, change in CHIP_CHANGES.items()}
        types = {name: np.array([answer.type for answer in own]) for name, own in answers.items()}
        for name, own in types.items():
            print(f"{name}: top-1 {np.mean(own == labels):.1%}, the same type {np.mean(own == types['as it is']):.1%}")
    else:
        index = Index.open(args.model)
        for name, change in SCENE_CHANGES.items():
            firsts = [Path(hits[0].file) for hits in index.search(list(map(change, images)), k=1)]
            found = np.mean([first.samefile(file) for first, file in zip(firsts, files, strict=True)])
            print(f"{name}: {found:.1%} of {len(files)} find their original first")


if __name__ == "__main__":
    main()
