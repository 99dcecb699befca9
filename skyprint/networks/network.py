"""What the three networks share: a trunk, a spec to rebuild them from, and a way to be saved and run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from skyprint.data.saved_model import SavedModel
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


SpecT = TypeVar("SpecT", bound=Spec)


class Network(nn.Module, Generic[SpecT]):
    component: ClassVar[str]  # its name in a saved model
    spec_class: ClassVar[type[Spec]]

    def __init__(self, spec: SpecT) -> None:
        super().__init__()
        self.spec = spec
        self.trunk = Trunk(spec.backbone, spec.size, spec.max_stride)

    def arguments(self) -> dict[str, Any]:
        """What the constructor takes besides the spec."""
        return {}

    def add_to(self, saved: SavedModel) -> SavedModel:
        arrays = {key: tensor.detach().cpu().numpy() for key, tensor in self.state_dict().items()}
        saved.add(self.component, {"spec": asdict(self.spec), **self.arguments()}, arrays)
        return saved

    @classmethod
    def from_saved(cls, saved: SavedModel, device: str | torch.device | None = None) -> Self:
        """The network ready for use, on a GPU if there is one and `device` does not say otherwise."""
        settings = saved.settings[cls.component]
        arguments: dict[str, Any] = settings | {"spec": cls.spec_class(**settings["spec"])}
        network = cls(**arguments)
        network.load_state_dict({key: torch.tensor(a) for key, a in saved.arrays_of(cls.component).items()})
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        try:
            return network.channels_last().to(device).eval()
        except (RuntimeError, AssertionError) as error:
            reason = str(error).partition("\n")[0]
            raise SkyprintError(f"The device {device!r} cannot be used ({reason}). Try --device cpu.") from error

    def channels_last(self) -> Self:
        return self.to(memory_format=torch.channels_last)

    def as_batch(self, views: Sequence[np.ndarray]) -> Tensor:
        """Images of shape (size, size, 3) as a batch on this network's device."""
        return torch.from_numpy(np.stack(views)).to(self.trunk.mean.device).permute(0, 3, 1, 2)
