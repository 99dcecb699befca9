"""What users would write themselves: eager float32 PyTorch behind a Pillow loader.

The weights are random, which takes as long as any others.
"""

import csv
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import timm
import torch
from torch.nn import functional as F
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

from benchmarks.measure import Cost, timed

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BATCH_SIZE = 16


def loader(folder: Path, size: int, shuffle: bool = False) -> DataLoader[tuple[torch.Tensor, int]]:
    images = ImageFolder(folder, transforms.Compose([transforms.Resize((size, size)), transforms.ToTensor()]))
    return DataLoader(images, BATCH_SIZE, shuffle, num_workers=8 * (DEVICE == "cuda"))


def embedder() -> Callable[[Path], np.ndarray]:
    network = timm.create_model("seresnet50", num_classes=0).to(DEVICE).eval().requires_grad_(False)
    return lambda folder: np.concatenate([network(images.to(DEVICE)).cpu() for images, _ in loader(folder, 224)])


def embed(folder: Path, out: Path) -> None:
    np.savez(out, vectors=embedder()(folder))


@torch.inference_mode()
def recognize(folder: Path, out: Path) -> None:
    """The paper's two networks. It is spared the turning of each chip and the placing of the boxes."""
    from skyprint.networks.nlffnet import NLFFNet, NLFFNetSpec
    from skyprint.networks.pose import PoseNet, PoseSpec

    detector = PoseNet(PoseSpec("resnet50", 224, head="deconvolution", width=256)).to(DEVICE).eval()
    spec = NLFFNetSpec("vgg19", 224, whole=False, part_width=512, combined_width=1024)
    classifier = NLFFNet(spec, list("abcdefgh")).to(DEVICE).eval()
    with out.open("w") as file:
        for images, _ in loader(folder, 224):
            images = 255 * images.to(DEVICE)
            peaks = detector(images).flatten(2).argmax(2)
            types = classifier(images, classifier.as_tensor(classifier.example(len(images))[1])).argmax(1)
            csv.writer(file).writerows(zip(types.tolist(), peaks.tolist(), strict=True))


def train(folder: Path, backbone: str, size: int, timed_steps: int, steps: int | None) -> list[Cost]:
    """Some steps are timed, after one to warm up, and scaled to `steps` or to one epoch."""
    batches = loader(folder, size, shuffle=True)
    network = timm.create_model(backbone, num_classes=1000).to(DEVICE)
    optimizer = torch.optim.AdamW(network.parameters())
    endless = (batch for _ in range(timed_steps + 1) for batch in batches if len(batch[0]) == BATCH_SIZE)

    def step() -> float:
        images, labels = next(endless)
        optimizer.zero_grad()
        loss = F.cross_entropy(network(images.to(DEVICE)), labels.to(DEVICE))
        loss.backward()
        optimizer.step()
        return loss.item()

    step()
    steps = steps or len(batches)
    return [Cost(timed(step, timed_steps) * steps, note=f"{steps} steps, scaled from {timed_steps}")]


if __name__ == "__main__":
    {"embed": embed, "recognize": recognize}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
