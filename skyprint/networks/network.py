"""What the three networks share: a trunk, a spec to rebuild them from, and a way to be saved and run."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from skyprint.data.batches import Pace
from skyprint.data.saved_model import SavedModel
from skyprint.engines import GPU_PACE
from skyprint.errors import SkyprintError
from skyprint.networks.trunk import Trunk


@dataclass
class Spec:
    """
    Args:
        backbone: A timm name, torchvision/NAME, or se/NAME for a timm ResNet with gates added.
        size: The side of the square input, in pixels.
        max_stride: Where the backbone is cut. For a ResNet, 16 is after its third stage and 32 keeps all four.
    """

    backbone: str = "resnet18.a1_in1k"
    size: int = 128
    max_stride: int = 32


class Network[SpecT: Spec](nn.Module):
    component: ClassVar[str]  # its name in a saved model
    spec_class: ClassVar[type[Spec]]
    inputs: ClassVar[list[str]] = ["images"]  # of `infer`
    outputs: ClassVar[list[str]]

    def __init__(self, spec: SpecT) -> None:
        super().__init__()
        self.spec = spec
        self.trunk = Trunk(spec.backbone, spec.size, spec.max_stride)

    def arguments(self) -> dict[str, Any]:
        """What the constructor takes besides the spec."""
        return {}

    @property
    def settings(self) -> dict[str, Any]:
        return {"spec": asdict(self.spec), **self.arguments()}

    def add_to(self, saved: SavedModel) -> SavedModel:
        arrays = {key: tensor.detach().cpu().numpy() for key, tensor in self.state_dict().items()}
        saved.add(self.component, self.settings, arrays)
        return saved

    @classmethod
    def from_saved(cls, saved: SavedModel, device: str = "cpu") -> Self:
        """The network ready for use."""
        settings = saved.settings[cls.component]
        arguments: dict[str, Any] = settings | {"spec": cls.spec_class(**settings["spec"])}
        network = cls(**arguments)
        network.load_state_dict({key: torch.tensor(a) for key, a in saved.arrays_of(cls.component).items()})
        return network.ready_on(device)

    def ready_on(self, device: str) -> Self:
        try:
            return self.channels_last().to(device).eval()
        except (RuntimeError, AssertionError) as error:
            reason = str(error).partition("\n")[0]
            raise SkyprintError(f"The device {device!r} cannot be used ({reason}). Try --device cpu.") from error

    def channels_last(self) -> Self:
        return self.to(memory_format=torch.channels_last)

    def infer(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """What a saved model computes, compiled or not. Its images are uint8, of shape (N, size, size, 3)."""
        raise NotImplementedError

    def example(self, count: int) -> list[np.ndarray]:
        """Inputs for `infer`."""
        return [np.random.default_rng(0).integers(0, 256, (count, self.spec.size, self.spec.size, 3), np.uint8)]

    @property
    def pace(self) -> Pace:
        return Pace(batch_size=8, workers=1) if self.trunk.mean.is_cpu else GPU_PACE  # PyTorch takes all cores

    def as_tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.trunk.mean.device)

    @torch.inference_mode()
    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return [output.cpu().numpy() for output in self.infer(*map(self.as_tensor, inputs))]


def channels_first(images: Tensor) -> Tensor:
    return images.float().permute(0, 3, 1, 2)
