import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file
from torch.nn.attention import SDPBackend, sdpa_kernel

from skyprint.errors import SkyprintError
from skyprint.networks.nlffnet import NLFFNet, NLFFNetSpec
from skyprint.networks.non_local import NonLocalBlock
from skyprint.networks.pose import PoseNet, PoseSpec
from skyprint.networks.scene_net import SceneNet, SceneSpec
from skyprint.networks.trunk import Trunk
from skyprint.training.hardware import SharedBatchNorm

BOXES = torch.tensor([[8.0, 8, 40, 40]]).expand(2, 5, 4)


def images(size):
    return torch.randint(0, 256, (2, 3, size, size), generator=torch.Generator().manual_seed(0), dtype=torch.uint8)


def scrambled(module):
    """New blocks start as identities, which would hide mistakes."""
    torch.manual_seed(0)
    for parameter in module.parameters():
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=0.3)
    return module.eval()


def test_the_non_local_block_starts_as_the_identity():
    x = torch.randn(2, 8, 5, 5)
    assert torch.equal(NonLocalBlock(8)(x), x)


def test_the_non_local_block_is_the_papers_equation():
    block, x = scrambled(NonLocalBlock(8)), torch.randn(1, 8, 4, 4)
    tokens = x[0].flatten(1).T
    affinity = torch.exp(block.query(tokens) @ block.key(tokens).T)
    weights = affinity / affinity.sum(1, keepdim=True)
    torch.testing.assert_close(block(x)[0].flatten(1).T, tokens + block.output(weights @ block.value(tokens)))
    torch.testing.assert_close(block.attention(x, 1, 2).flatten(), weights[6])


def test_a_wide_map_attends_within_tiles_and_never_builds_the_matrix():
    block, x = scrambled(NonLocalBlock(8)), torch.randn(1, 8, 112, 112)
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        tiled = block(x)
        tiled.sum().backward()
    torch.testing.assert_close(tiled[..., :56, 56:], block(x[..., :56, 56:]))
    assert block.attention(x, 3, 100)[0, :56, 56:].sum().item() == pytest.approx(1)


def test_positions_in_vgg_and_resnet():
    vgg = Trunk("vgg19", 224, 16)
    assert [(b.name, 224 // b.stride) for b in vgg.positions().values()] == [
        ("features_4", 112), ("features_9", 56), ("features_18", 28), ("features_27", 14),
    ]  # fmt: skip
    assert len(list(vgg.net.children())) == 36 and (vgg.channels[-1], vgg.strides[-1]) == (512, 16)
    resnet = Trunk("resnet18", 64, 16)
    assert [block.name for block in resnet.positions().values()] == ["act1", "layer1.1", "layer2.1", "layer3.0"]


@pytest.mark.parametrize(("position", "side"), [(f"stage{n + 1}", s) for n, s in enumerate([32, 16, 8, 4, 4])])
def test_the_block_runs_once_at_its_position_and_learns(position, side):
    network = scrambled(NLFFNet(NLFFNetSpec("resnet18", 64, non_local=position), ["a", "b"]))
    seen = []
    network.non_local.register_forward_hook(lambda _, inputs, output: seen.append(output.shape[-1]))
    network(images(64), BOXES).sum().backward()
    assert seen == [side] and network.non_local.query.weight.grad.any()


def test_each_part_reads_its_own_box():
    network = NLFFNet(NLFFNetSpec("test_resnet", 64, whole=False), ["a", "b"]).eval()
    feature_map = torch.arange(4.0).expand(1, network.trunk.channels[-1], 4, 4)  # each cell holds its column
    boxes = torch.tensor([[[8.0 + 4 * part, 8, 32 + 4 * part, 40] for part in range(5)]])
    seen = []
    for pfc in network.pfc:
        pfc.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0, :6]))
    network.fuse(feature_map, boxes)
    expected = torch.stack([(torch.arange(6) + 0.5 + part) / 4 for part in range(5)])
    torch.testing.assert_close(torch.stack(seen), expected)


def test_gates_start_neutral_on_the_plain_resnets_weights(tmp_path):
    save_file(scrambled(timm.create_model("resnet50")).state_dict(), tmp_path / "resnet.safetensors")
    gated, plain = Trunk("se/resnet50", 64, 32).eval(), Trunk("resnet50", 64, 32).eval()
    for trunk in (gated, plain):
        trunk.load_weights(str(tmp_path / "resnet.safetensors"))
    torch.testing.assert_close(gated(images(64))[-1], plain(images(64))[-1])
    shapes = {
        name: tensor.shape for name, tensor in timm.create_model("seresnet50", num_classes=0).state_dict().items()
    }
    assert {name: tensor.shape for name, tensor in gated.net.state_dict().items()} == shapes


@pytest.mark.parametrize(
    ("backbone", "build", "theirs", "ours"),
    [
        ("vgg19.tv_in1k", torchvision.models.vgg19, "features.34.weight", "features_34.weight"),
        ("seresnet50.a1_in1k", lambda: timm.create_model("seresnet50"), *["layer3.5.se.fc2.weight"] * 2),
        ("torchvision/alexnet", torchvision.models.alexnet, "features.10.weight", "10.weight"),
    ],
)
def test_published_architectures_load_from_a_local_file(tmp_path, backbone, build, theirs, ours):
    weights = build().state_dict()
    torch.save(weights, tmp_path / "weights.pth")
    trunk = Trunk(backbone, 64, 16)
    trunk.load_weights(str(tmp_path / "weights.pth"))
    (tmp_path / "weights.pth").unlink()
    assert torch.equal(trunk.net.state_dict()[ours], weights[theirs])


def test_weights_that_cannot_be_had_are_an_error(tmp_path):
    trunk = Trunk("test_resnet", 64, 16)
    save_file({"other": torch.zeros(1)}, tmp_path / "other.safetensors")
    for weights in ("pretrained", str(tmp_path / "other.safetensors"), str(tmp_path / "absent.pth")):
        with pytest.raises(SkyprintError, match=r"model\.weights"):
            trunk.load_weights(weights)


@pytest.mark.parametrize(
    "backbone",
    ["convnext_atto", "test_efficientnet", "test_vit", "torchvision/googlenet", "torchvision/mobilenet_v3_small"],
)
def test_any_backbone_serves_all_three_networks(backbone):
    assert PoseNet(PoseSpec(backbone, 64))(images(64)).shape == (2, 5, 16, 16)
    assert NLFFNet(NLFFNetSpec(backbone, 64, non_local="stage5"), ["a", "b"])(images(64), BOXES).shape == (2, 2)
    network = SceneNet(SceneSpec(backbone, 64))
    network.trunk.freeze_unused()
    network(images(64)).square().sum().backward()
    assert all(p.grad is not None for p in network.parameters() if p.requires_grad)  # or DDP would fail


def test_sharing_batch_norm_between_gpus_keeps_what_the_network_computes():
    trunk = Trunk("test_efficientnet", 64, 16).eval()
    before = trunk(images(64))[-1]
    torch.testing.assert_close(SharedBatchNorm().apply(trunk).eval()(images(64))[-1], before)
