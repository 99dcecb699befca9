import math

import pytest
import torch

from skyprint.lightning_modules import NLFFNetClassifier
from skyprint.lightning_modules.losses import ghm_weights, heatmap_losses, heatmap_targets
from skyprint.lightning_modules.metrics import AccuracyMetric
from skyprint.networks.nlffnet import NLFFNetSpec

CHANCES = torch.tensor([0.99, 0.98, 0.97, 0.22])  # of the true class
LOGITS, LABELS = torch.stack([CHANCES, 1 - CHANCES], 1).log(), torch.zeros(4, dtype=torch.long)


@pytest.mark.parametrize(
    ("loss", "weights"),
    [
        ("cross_entropy", [1, 1, 1, 1]),
        ("focal", [0.01**2, 0.02**2, 0.03**2, 0.78**2]),
        ("ghm", [2 / 3, 2 / 3, 2 / 3, 2]),  # three share a bin, of two that are not empty
    ],
)
def test_losses_match_values_worked_by_hand(loss, weights):
    module = NLFFNetClassifier(["a", "b"], NLFFNetSpec("test_resnet", 64), loss=loss)
    module.forward = lambda images, boxes: LOGITS
    expected = sum(-weight * math.log(chance) for weight, chance in zip(weights, CHANCES, strict=True)) / 4
    assert module.training_loss({"image": None, "boxes": None, "label": LABELS}) == pytest.approx(expected, rel=1e-4)


def test_ghm_starts_as_cross_entropy_and_takes_a_certain_mistake():
    assert ghm_weights(torch.zeros(4, 10), LABELS, 20).tolist() == [1, 1, 1, 1]
    assert ghm_weights(torch.tensor([[-1e4, 1e4]]), LABELS[:1], 20).tolist() == [1]


@pytest.mark.parametrize("kind", ["softmax", "mse"])
def test_a_missing_point_teaches_nothing(kind):
    points = torch.full((1, 5, 2), 13.0)
    points[0, 2] = torch.nan
    heatmaps = torch.randn(1, 5, 8, 8, requires_grad=True)
    heatmap_losses(heatmaps, heatmap_targets(points, 8, 1), points.isfinite().all(2), kind).sum().backward()
    assert heatmaps.grad.isfinite().all()
    assert heatmaps.grad.flatten(2).any(2).tolist() == [[True, True, False, True, True]]


def test_accuracy_counts_images_once_each():
    metric = AccuracyMetric()
    index, labels = torch.tensor([0, 1, 2, 3, 3]), torch.tensor([0, 0, 0, 1, 1])
    metric.update(index, torch.tensor([0, 0, 0, 1.0, 1]), torch.tensor([[1.0, 0]] * 5), labels)
    assert metric.compute() == {"loss": 0.25, "accuracy": 75}
