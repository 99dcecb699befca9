"""Random aircraft, written in each tool's format, read back the same."""

import base64
import json
import shutil

import numpy as np
import pytest
import yaml
from conftest import BRIEF, SHARED, read_csv, read_data, skyprint
from PIL import Image

from skyprint import Recognizer
from skyprint.data.labels.boxes import Boxes
from skyprint.data.labels.names import PointNames
from skyprint.data.listing import list_data
from skyprint.data.points import FUSELAGE, POINTS, body_frame
from skyprint.data.problems import Problems
from skyprint.data.survey import survey
from skyprint.data.synthetic import AIRFRAMES, draw_chip
from skyprint.errors import SkyprintError

WIDTH, HEIGHT = 400, 300
TYPES = list(AIRFRAMES)[:3]
SPELLINGS = ["Nose", "FUSELAGE", "empennage", "Left Wing", "rwing"]


def airfield(path, seed):
    """Write a scene of four aircraft, and return each one's type, points and box."""
    rng = np.random.default_rng(seed)
    scene, aircraft = np.full((HEIGHT, WIDTH, 3), 110, np.uint8), []
    for cell in rng.permutation(12)[:4]:
        kind, left, top = TYPES[len(aircraft) % 3], 100 * (cell % 4) + 18, 100 * (cell // 4) + 18
        scene[top : top + 64, left : left + 64], points = draw_chip(AIRFRAMES[kind], rng, 64)
        points = (points + np.array([left, top])).round(2)
        aircraft.append((kind, points, np.stack([points.min(axis=0) - 1, points.max(axis=0) + 1])))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(scene).save(path, "png")
    return aircraft


def write_json(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))


def labelme(aircraft, seed=0, grouped=True, old=False):
    shapes = []
    for group, (kind, points, box) in enumerate(aircraft):
        own = [("rectangle", kind, box), *(("point", n, p[None]) for n, p in zip(SPELLINGS, points, strict=True))]
        for shape, label, places in own:
            shapes.append({"label": label, "points": places.tolist()})
            shapes[-1] |= {} if old and shape == "point" else {"shape_type": shape}
            shapes[-1] |= {"group_id": group} if grouped else {}
    shapes = [shapes[i] for i in np.random.default_rng(seed).permutation(len(shapes))]
    return {"shapes": shapes} | ({} if old else {"imageWidth": WIDTH, "imageHeight": HEIGHT})


def coco(scenes, order, typed=True):
    kinds = TYPES if typed else ["airplane"]
    categories = [{"id": i + 1, "name": n, "keypoints": [SPELLINGS[p] for p in order]} for i, n in enumerate(kinds)]
    annotations = [
        {
            "image_id": image,
            "category_id": TYPES.index(kind) + 1 if typed else 1,
            "bbox": [*box[0].tolist(), *(box[1] - box[0]).tolist()],
            "keypoints": [value for p in order for value in (*points[p].tolist(), 2)],
        }
        for image, aircraft in enumerate(scenes.values())
        for kind, points, box in aircraft
    ]
    images = [{"id": i, "file_name": name, "width": WIDTH, "height": HEIGHT} for i, name in enumerate(scenes)]
    return {"images": images, "annotations": annotations, "categories": [{"id": 0, "name": "planes"}, *categories]}


def write_yolo(path, aircraft, order=(), flags=True):
    lines = []
    for kind, points, box in aircraft:
        shares = np.vstack([box.mean(axis=0), box[1] - box[0], points[list(order)]]) / (WIDTH, HEIGHT)
        words = [f"{x:.6f} {y:.6f}" + " 2" * (flags and i > 1) for i, (x, y) in enumerate(shares)]
        lines.append(f"{TYPES.index(kind)} {' '.join(words)}\r\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines))


def assert_same(samples, aircraft):
    found = sorted((s.label, s.window.to_image(s.points).round(1).tolist(), s.read().shape) for s in samples)
    expected = sorted((kind, points.tolist()) for kind, points, _ in aircraft)
    assert [own[0] for own in found] == [kind for kind, _ in expected]
    np.testing.assert_allclose([own[1] for own in found], [points for _, points in expected], atol=0.06)
    assert all(20 < height == width < 110 for _, _, (height, width, _) in found)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("image", ["beside", "elsewhere", "embedded"])
def test_labelme(tmp_path, seed, image):
    path = tmp_path / {"beside": "labels/a.png"}.get(image, "pictures/Ä 1.PNG")
    aircraft = airfield(path, seed)
    document = labelme(aircraft, seed, grouped=seed % 2, old=seed < 3) | {"imagePath": "..\\pictures\\ä 1.png"}
    if image == "embedded":
        document["imageData"] = base64.b64encode(path.read_bytes()).decode()
        path.unlink()
    write_json(tmp_path / "labels" / "a.json", document)
    assert_same(read_data(tmp_path)["train"], aircraft)


def test_labelme_points_that_cannot_be_told_apart_are_refused(tmp_path):
    document = labelme(airfield(tmp_path / "a.png", 0), grouped=False)
    document["shapes"] = [shape for shape in document["shapes"] if shape["shape_type"] == "point"]
    write_json(tmp_path / "a.json", document)
    with pytest.raises(SkyprintError, match=r"a\.json does not say.*group id"):
        read_data(tmp_path)


def test_a_class_folder_beats_a_box_that_is_only_called_aircraft(few_chips):
    for path in few_chips.glob("*/*.json"):
        document = json.loads(path.read_text())
        document["shapes"].append({"label": "bbox", "points": [[5, 5], [60, 60]], "shape_type": "rectangle"})
        write_json(path, document)
    samples = read_data(few_chips)["train"]
    assert len(samples) == 21 and all(s.label == s.path.parent.name and s.window is None for s in samples)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("tool", ["cvat", "roboflow"])
def test_coco(tmp_path, seed, tool):
    expected = {}
    for offset, part in enumerate(("train", "valid")):
        folder = tmp_path / ("images" if tool == "cvat" else "") / part
        expected[part] = airfield(folder / "1.png", 2 * seed + offset)
        file = tmp_path / f"annotations/person_keypoints_{part}.json" if tool == "cvat" else folder / "_a.coco.json"
        write_json(file, coco({"1.png": expected[part]}, np.random.default_rng(seed).permutation(5)))
    parts = read_data(tmp_path)
    assert_same(parts["train"], expected["train"])
    assert_same(parts["val"], expected["valid"])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("names", ["in yaml", "in option", "usual"])
def test_yolo(tmp_path, seed, names):
    aircraft = airfield(tmp_path / "images/train/a.png", seed)
    order = range(5) if names == "usual" else np.random.default_rng(seed).permutation(5)
    write_yolo(tmp_path / "labels/train/a.txt", aircraft, order, flags=seed % 2)
    spelt = [SPELLINGS[point] for point in order]
    settings = {"names": TYPES if seed % 2 else dict(enumerate(TYPES))}
    (tmp_path / "data.yaml").write_text(
        yaml.safe_dump(settings | ({"kpt_names": {0: spelt}} if "yaml" in names else {}))
    )
    assert_same(read_data(tmp_path / "data.yaml", ",".join(spelt) if "option" in names else None)["train"], aircraft)


@pytest.mark.parametrize("order", [(0, 2, 1, 3, 4), (0, 1, 2, 4, 3), (2, 1, 0, 4, 3), (0, 2, 3, 4)])
def test_unnamed_yolo_points_in_another_order_are_not_guessed(tmp_path, order):
    write_yolo(tmp_path / "labels/a.txt", airfield(tmp_path / "images/a.png", 0), order)
    with pytest.raises(SkyprintError, match="--points"):
        read_data(tmp_path)


def test_unknown_point_names_need_the_option(tmp_path):
    aircraft = airfield(tmp_path / "a.png", 0)
    (tmp_path / "a.json").write_text(json.dumps(labelme(aircraft)).replace("Nose", "Bug"))
    with pytest.raises(SkyprintError, match="--points 'Bug=NAME'"):
        read_data(tmp_path)
    assert_same(read_data(tmp_path, "bug=nose")["train"], aircraft)


def test_four_points_without_types_train_a_detector_alone(tmp_path, capsys):
    scenes = {f"{seed}.png": airfield(tmp_path / f"data/{seed}.png", seed) for seed in range(30)}
    write_json(tmp_path / "data/annotations.json", coco(scenes, (0, 3, 2, 4), typed=False))
    skyprint("train-aircraft", tmp_path / "data", "--out", tmp_path / "model", "--recipe=smoke")
    assert "PCK" in capsys.readouterr().out
    parts = json.loads(next(tmp_path.glob("model.run/*/split.json")).read_text())
    train, val = ({name.partition(" at ")[0] for name in parts[part]} for part in ("train", "val"))
    assert val and not train & val  # the aircraft of one scene stay together

    aircraft = airfield(tmp_path / "new.png", 99)
    write_yolo(tmp_path / "boxes.txt", aircraft)
    answers = Recognizer.load(tmp_path / "model").predict(tmp_path / "new.png", boxes=tmp_path / "boxes.txt")
    found = np.stack([answer.point_array() for answer in answers])
    assert {answer.type for answer in answers} == {None}
    assert np.median(np.linalg.norm(found - [points for _, points, _ in aircraft], axis=2)) < 3
    assert np.median(body_frame(found)[0][:, FUSELAGE]) == pytest.approx(0.35, abs=0.08)


def test_diamonds_drawn_as_polygons_are_points_when_their_order_is_given(tmp_path):
    aircraft = airfield(tmp_path / "a.png", 0)
    document = coco({"a.png": aircraft}, ())
    for entry, (_, points, _) in zip(document["annotations"], aircraft, strict=True):
        entry["segmentation"] = [points[[0, 3, 2, 4, 0]].ravel().tolist()]
        points[FUSELAGE] = np.nan
    write_json(tmp_path / "a.coco.json", document)
    samples = read_data(tmp_path, "nose,left_wing,tail,right_wing")["train"]
    np.testing.assert_allclose([s.window.to_image(s.points) for s in samples], [a[1] for a in aircraft], atol=0.01)


def test_boxes_of_every_format_give_the_same_answers_in_the_scenes_pixels(aircraft_model, tmp_path):
    aircraft = airfield(tmp_path / "scenes/7.png", 3)
    airfield(tmp_path / "scenes/without boxes.png", 4)
    document = coco({"7.png": aircraft}, ())
    write_json(tmp_path / "set.json", document)
    write_json(tmp_path / "results.json", [e | {"image_id": 7, "score": 0.9} for e in document["annotations"]])
    write_yolo(tmp_path / "yolo/7.txt", aircraft)
    write_yolo(tmp_path / "pose/7.txt", aircraft, range(5))
    corners = [box[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]] for _, _, box in aircraft]
    lines = [" ".join(map(str, own.ravel())) for own in corners]
    texts = {
        "dota/7.txt": ["gsd:0.1", *(f"{line} plane 0" for line in lines), "1 1 9 1 9 9 1 9 ship 0"],
        "Task1_plane.txt": [f"7 0.9 {line}" for line in lines],
        "oriented/7.txt": ["0 " + " ".join(map(str, (own / (WIDTH, HEIGHT)).ravel())) for own in corners],
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(text))
    for boxes in ("set.json", "results.json", "yolo", "pose", "dota", "Task1_plane.txt", "oriented"):
        skyprint("recognize", aircraft_model, tmp_path / "scenes", "--boxes", tmp_path / boxes, "--out", tmp_path / "r")
        rows = read_csv(tmp_path / "r")
        found = [[[float(row[f"{name}_{axis}"]) for axis in "xy"] for name in POINTS] for row in rows]
        assert np.median(np.linalg.norm(np.subtract(found, [a[1] for a in aircraft]), axis=2)) < 3, boxes
        np.testing.assert_allclose([float(row["box_x"]) for row in rows], [a[2][0, 0] for a in aircraft], atol=0.02)


def test_boxes_for_other_images_are_refused(aircraft_model, tmp_path, refusal):
    write_json(tmp_path / "boxes.json", coco({"other.png": airfield(tmp_path / "a.png", 0)}, ()))
    assert "other.png" in refusal("recognize", aircraft_model, tmp_path / "a.png", "--boxes", tmp_path / "boxes.json")


@pytest.mark.skipif(not SHARED.exists(), reason="needs the real annotations")
def test_real_files(tmp_path):
    boxes = Boxes(SHARED / "annotations/dota_P1088.txt", [tmp_path / "P1088.png"])
    assert boxes.classes == {"plane"}
    shutil.copy(SHARED / "annotations/labelme_5.1_several_objects.json", tmp_path / "a.json")
    Image.new("RGB", (5568, 3712)).save(tmp_path / "DSC_0281.jpg")
    samples = survey(tmp_path, PointNames("angle_30=nose,angle_60=tail,angle_90=lwing")).parts["train"]
    assert [np.isfinite(sample.points).sum() for sample in samples] == [6, 6]


@pytest.fixture
def flat(few_scenes, tmp_path):
    """Scenes in one folder, and the label of each."""
    (tmp_path / "data/all images").mkdir(parents=True)
    labels = {}
    for number, path in enumerate(sorted(few_scenes.glob("*/*"))):
        labels[f"場面 {number}.jpg"] = {"forest": "forêt, dense", "water": "007"}.get(path.parent.name, "NA")
        path.rename(tmp_path / f"data/all images/場面 {number}.jpg")
    return tmp_path / "data", labels


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("file,label\n", 'all images/{file},"{label}"\n'),
        ("\ufeffFile Name;Class\r\n", "all images\\{file};{label}\r\n;\r\n"),
        ("sep=;\nMy scenes;;\n;;\nid;Label;image\n", "1; {label} ;C:\\Users\\me\\all images\\{file}\n"),
        ("", "{stem}\t{label}\n"),
        ("scene,notes,category,\r", '{file},"a\nb","{label}",\r'),
    ],
)
def test_a_csv_as_spreadsheets_save_it(flat, head, row):
    data, labels = flat
    rows = (row.format(file=file, stem=file[:-4], label=label) for file, label in labels.items())
    (data / "sheet.csv").write_bytes((head + "".join(rows)).encode())
    for given in (data, data / "sheet.csv"):
        assert {sample.path.name: sample.label for sample in read_data(given)["train"]} == labels


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("file,label\n場面 1.jpg,a\nabsent.jpg,b\n".encode(), r"line 3, names absent\.jpg"),
        ("file,label\n場面 1.jpg,a\n場面 1.jpg,b\n".encode(), "line 3.*second label"),
        (b"", "gives no image a label"),
        ("file,label\n場面 1.jpg,\n".encode(), "gives no image a label"),
        ("file,x,y\n場面 1.jpg,a,b\n".encode(), "Head that column"),
        ("file,label\n場面 1.jpg,a, b\n".encode(), "line 2.*quotes"),
        ("file,label\n場面 1.jpg,a\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_an_ambiguous_csv_is_refused_with_its_cause(flat, text, named):
    (flat[0] / "labels.csv").write_bytes(text)
    with pytest.raises(SkyprintError, match=named):
        read_data(flat[0])


def test_folders_that_windows_and_macos_have_touched(few_scenes, tmp_path):
    image = min(few_scenes.glob("forest/*"))
    for stray in ("Thumbs.db", ".DS_Store", f"forest/._{image.name}", "__MACOSX/forest/a.jpg", "forest/desktop.ini"):
        (few_scenes / stray).parent.mkdir(parents=True, exist_ok=True)
        (few_scenes / stray).write_bytes(b"\0\5\26\7")
    for folder in ("empty", "одна картина"):
        (few_scenes / folder).mkdir()
    image.rename(few_scenes / "одна картина" / "Ein Bild.JPEG")
    skyprint("train-retrieval", few_scenes, "--out", tmp_path / "model", *BRIEF)
    samples = read_data(few_scenes)["train"]
    assert len(samples) == 21 and {s.label for s in samples} == {"forest", "water", "desert", "одна картина"}


def listing(root, *files, data=""):
    """Each image's part and label, for a tree of empty files and of (name, text) pairs."""
    for name, text in (file if isinstance(file, tuple) else (file, "") for file in files):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    problems = Problems()
    entries = list_data(root / data, PointNames(), problems)
    problems.raise_errors()
    return {entry.path.stem: f"{entry.part}/{entry.label}" for entry in entries}, " ".join(problems.warnings)


@pytest.mark.parametrize(
    "pattern", ["set/{0}/{1}/{2}", "{0}/{1}/{2}", "{0}_set/Images/{1}/{2}", "{1}/{0}/{2}", "images/{0}/{1}/{2}"]
)
@pytest.mark.parametrize("stray", ["preview.png", "runs/pose/results.png"])
def test_a_stray_picture_changes_neither_classes_nor_parts(tmp_path, pattern, stray):
    expected = {"1": "train/a", "2": "train/b", "3": "test/a", "4": "test/b"}
    files = [pattern.format(*place.split("/"), f"{name}.jpg") for name, place in expected.items()]
    found, warnings = listing(tmp_path, *files, stray)
    assert found == expected and stray in warnings


@pytest.mark.parametrize("parts", ["train: t.txt\ntest: [u.txt]", "path: C:\\x\ntrain: images/a\ntest: ../images/b"])
def test_a_yolo_file_decides_the_parts(tmp_path, parts):
    lists = ("t.txt", "./images/a/1.jpg\n"), ("u.txt", "/home/me/images/b/2.jpg")
    files = "images/a/1.jpg", "images/b/2.jpg", *lists, ("a.yaml", "names: [x]"), ("z.yaml", f"names: [y]\n{parts}")
    assert listing(tmp_path, *files, data="z.yaml")[0] == {"1": "train/", "2": "test/"}


@pytest.mark.parametrize(
    "other",
    [
        ("label_names.csv", "id,name\n1,x\n2,y"),
        ("metadata.csv", "file,date\n001.jpg,2020\n002.jpg,2021"),
        ("results.csv", "file,type,confidence,heading_deg\n001.jpg,x,1,0"),
        ("sample_submission.csv", "file,label\n001.jpg,x"),
        ("001.json", '{"cloud": 0.1}'),
    ],
)
@pytest.mark.parametrize(
    "table", ["id,class\n1,a\n2,b\n3,b", "filename, a, b\n001.tif, 1, 0\n002.tif, 0, 1\n003.tif,0,1"]
)
def test_only_the_table_of_labels_gives_labels(tmp_path, table, other):
    found, _ = listing(tmp_path, "001.jpg", "002.jpg", "003.jpg", ("sheet.csv", table), other)
    assert found == {"001": "train/a", "002": "train/b", "003": "train/b"}


def test_a_namesake_in_another_part_does_not_take_the_labels(tmp_path):
    write_json(
        tmp_path / "valid/_annotations.coco.json", coco({"1.png": airfield(tmp_path / "train/1.png", 0)}, range(5))
    )
    with pytest.raises(SkyprintError, match="missing"):
        read_data(tmp_path)


def test_a_box_elsewhere_is_not_the_aircrafts(few_chips):
    path = min(few_chips.glob("*/*.json"))
    document = json.loads(path.read_text())
    document["shapes"].append({"label": "car", "points": [[0, 0], [6, 6]], "shape_type": "rectangle"})
    write_json(path, document)
    assert [sample.window for sample in read_data(few_chips)["train"]] == [None] * 21


def test_the_ids_of_a_results_list_are_never_guessed(tmp_path):
    scenes = {f"00{n + 1}.png": airfield(tmp_path / f"scenes/00{n + 1}.png", n) for n in range(3)}
    document, images = coco(scenes, ()), sorted(tmp_path.glob("scenes/*.png"))
    write_json(tmp_path / "results.json", document["annotations"])  # with ids from 0
    with pytest.raises(SkyprintError, match="image_id 0"):
        Boxes(tmp_path / "results.json", images)
    write_json(tmp_path / "scenes/annotations.json", document)
    found = Boxes(tmp_path / "results.json", images).annotations
    for image in images:
        np.testing.assert_allclose(found[str(image)][0].marks[0].outline, scenes[image.name][0][2], atol=0.01)


@pytest.mark.parametrize("corners", [4, 5, 6, 8, 16])
def test_yolo_polygons_are_not_poses(tmp_path, corners):
    rng = np.random.default_rng(corners)
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False) + rng.uniform(0, 6, (200, 1))
    polygons = rng.uniform(0.1, 0.9, (200, 1, 2)) + 0.08 * np.stack([np.cos(angles), np.sin(angles)], axis=2)
    (tmp_path / "a.txt").write_text("\n".join("0 " + " ".join(map(str, own.ravel())) for own in polygons))
    ((annotation,),) = Boxes(tmp_path / "a.txt", [tmp_path / "a.png"]).annotations.values()
    np.testing.assert_allclose([mark.outline for mark in annotation.marks], polygons, atol=1e-6)
