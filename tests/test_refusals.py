"""Bad input gets one message that names the culprit, and a non-zero exit."""

import json
import shutil

import pytest
from conftest import BRIEF


@pytest.fixture
def train(refusal, few_chips, tmp_path):
    def run(*options, data=few_chips, job="train-aircraft"):
        message = refusal(job, data, "--out", tmp_path / "model", *BRIEF, *options)
        assert "epoch" not in message.partition("skyprint")[0] and not (tmp_path / "model").exists()
        return message

    return run


def test_a_missing_or_misshapen_folder(train, few_chips, tmp_path):
    assert "nowhere does not exist" in train(data=tmp_path / "nowhere")
    (tmp_path / "empty").mkdir()
    assert "class folders" in train(data=tmp_path / "empty")


@pytest.mark.parametrize("job", ["train-aircraft", "train-retrieval"])
def test_a_truncated_training_image(train, few_chips, job):
    image = min(few_chips.glob("*/*.jpg"))
    image.write_bytes(image.read_bytes()[:-300])
    assert f"skyprint: {image} cannot be read" in train(job=job)


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda text: text[:50], "not valid JSON"),
        (lambda text: "[]", "not a valid Labelme file"),
        (lambda text: text.replace('"tail"', '"rudder"'), "rudder"),
        (lambda text: text.replace('"imageWidth": 64', '"imageWidth": 640'), "640 x 64"),
    ],
)
def test_a_bad_annotation(train, few_chips, spoil, named):
    annotation = min(few_chips.glob("*/*.json"))
    annotation.write_text(spoil(annotation.read_text()))
    message = train()
    assert str(annotation) in message and named in message


def test_no_points_at_all_in_a_recipe_that_does_not_adapt(train, few_chips):
    for annotation in few_chips.glob("*/*.json"):
        annotation.unlink()
    assert "Labelme" in train("--detector.data.adaptation.enough=0")


@pytest.mark.parametrize(
    ("option", "named"),
    [
        ("--recipe=fast", "default, full, paper, smoke"),
        ("--devices=0", "--devices"),
        ("--sede=1", "--sede"),
        ("--trainer.max_epoch=1", "max_epoch"),
        ("--classifier.model.loss=hinge", "hinge"),
        ("--classifier.model.network.non_local=stage9", "stage9"),
        ("--classifier.model.network.backbone=resnet19", "resnet19"),
        ("--classifier.model.weights=absent.pth", "absent.pth"),
        ("--classifier.model.network.posture=none", "parts=false"),
        ("--classifier.data.val_fraction=0.5", "val_fraction"),
        ("--data.val_fraction=2", "val_fraction"),
        ("--retrieval.trainer.max_epochs=1", "another job"),
        ("--trainer.accelerator=abacus", "abacus"),
    ],
)
def test_a_wrong_option_shows_before_any_training(train, option, named):
    assert named in train(option)


def test_a_wrong_reducer_option(train):
    assert "n_components" in train("--reducer.n_components=0", job="train-retrieval")


def test_fit_with_a_wrong_config(refusal, tmp_path):
    assert "absent.yaml" in refusal("fit", "--config", tmp_path / "absent.yaml")
    assert "model" in refusal("fit")


def test_the_wrong_kind_of_model(refusal, aircraft_model, retrieval_model, few_chips):
    assert "train-aircraft" in refusal("recognize", retrieval_model, few_chips)
    assert "train-retrieval" in refusal("embed", aircraft_model, few_chips)
    assert f"{few_chips} is not a model" in refusal("evaluate", few_chips, few_chips)
    assert f"{retrieval_model} is not an index" in refusal("search", retrieval_model, few_chips)
    assert "abacus" in refusal("recognize", aircraft_model, few_chips, "--device=abacus")


def test_a_damaged_or_newer_model(refusal, aircraft_model, few_chips, tmp_path):
    model = shutil.copytree(aircraft_model, tmp_path / "model")
    (weights,) = model.glob("*.safetensors")
    whole = weights.read_bytes()
    for damaged in (whole[:-100], whole[:-100] + b"\1" * 100):
        weights.write_bytes(damaged)
        assert f"{model} is damaged" in refusal("recognize", model, few_chips)
    (model / "model.json").write_text(json.dumps({"format": 2}))
    assert "newer skyprint" in refusal("recognize", model, few_chips)


def test_missing_images(refusal, aircraft_model, tmp_path):
    assert "absent.jpg does not exist" in refusal("recognize", aircraft_model, tmp_path / "absent.jpg")
    assert "holds no images" in refusal("recognize", aircraft_model, tmp_path)
