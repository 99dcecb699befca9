"""The networks by their names in a saved model."""

from typing import Any

from skyprint.networks.network import Network
from skyprint.networks.nlffnet import NLFFNet
from skyprint.networks.pose import PoseNet
from skyprint.networks.scene_net import SceneNet

NETWORKS: dict[str, type[Network[Any]]] = {kind.component: kind for kind in (PoseNet, NLFFNet, SceneNet)}
