import json
import shutil

import numpy as np
import pytest
from conftest import read_data, skyprint
from PIL import Image

from skyprint.cli import main
from skyprint.data.labels.names import PointNames
from skyprint.data.splits import split
from skyprint.data.survey import survey
from skyprint.data.synthetic import write_scenes


def edit_points(path, change):
    document = json.loads(path.read_text())
    document["shapes"] = change(document["shapes"])
    path.write_text(json.dumps(document))


def test_clean_data_passes_with_its_class_counts(chips, capsys):
    skyprint("check", chips)
    lines = capsys.readouterr().out.splitlines()
    assert ["twin_airliner", "50", "15"] in [line.split() for line in lines] and lines[-1] == "No problems found."


def test_one_pass_lists_every_problem(chips, tmp_path, capsys):
    data = shutil.copytree(chips, tmp_path / "data")
    cut, broken, missing, outside, swapped, leaked = sorted(data.glob("train/twin_airliner/*.json"))[:6]
    true_points = {sample.path.stem: sample.points for sample in read_data(data)["train"]}
    cut.with_suffix(".jpg").write_bytes(b"")
    broken.write_text("{")
    edit_points(missing, lambda shapes: shapes[1:])
    edit_points(outside, lambda shapes: [shapes[0] | {"points": [[99, 5]]}, *shapes[1:]])
    edit_points(swapped, lambda s: [*s[:3], s[3] | {"label": "right_wing"}, s[4] | {"label": "left_wing"}])
    Image.open(leaked.with_suffix(".jpg")).transpose(5).resize((80, 80)).save(data / "test/twin_airliner/copy.jpg")

    assert main(["check", str(data)]) == 1
    lines = capsys.readouterr().out.splitlines()
    for file, words in [
        (cut, "cannot be read"),
        (broken, "not valid JSON"),
        (missing, "has no nose"),
        (outside, "nose at (99, 5) is out of frame"),
        (swapped, "swapped"),
        (leaked, "are duplicates across test and train"),
    ]:
        assert any(file.stem in line and words in line for line in lines), words
    mended = next(sample for sample in survey(data, PointNames()).parts["train"] if sample.path.stem == swapped.stem)
    np.testing.assert_allclose(mended.points, true_points[swapped.stem], atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_split_keeps_duplicates_together(tmp_path, seed):
    write_scenes(tmp_path, per_class=6, classes=4, size=96)
    for number, path in enumerate(sorted(tmp_path.glob("*/*"))):
        image = Image.open(path)
        copy = image.rotate(30, Image.Resampling.BICUBIC) if number == 7 else image.transpose(number % 7)
        copy.point(lambda value: 0.8 * value + 20).save(path.with_stem(f"{path.stem}-copy"), quality=85)
    found = survey(tmp_path, None)
    assert sorted(sorted([a.path.stem, b.path.stem]) for a, b in found.duplicates) == [
        [path.stem, f"{path.stem}-copy"] for path in sorted(tmp_path.glob("*/*[0-9].jpg"))
    ]
    parts = [{s.path.stem.removesuffix("-copy") for s in part} for part in vars(split(found, 0.3, 0.3, seed)).values()]
    assert all(parts) and sum(map(len, parts)) == 24
