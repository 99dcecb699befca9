import hashlib
import io
import socket
import stat
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from skyprint.cli import main
from skyprint.cli.download import NAMES
from skyprint.data import download as downloading
from skyprint.data.download import SCENE_SETS, SceneSet, download
from skyprint.data.listing import list_data
from skyprint.data.problems import Problems
from skyprint.errors import SkyprintError

RSSCN7_CLASSES = ["aGrass", "bField", "cIndustry", "dRiverLake", "eForest", "fResident", "gParking"]
RSSCN7_IMAGES = [f"RSSCN7-6d77849/{c}/{c[0]}{n:03}.jpg" for c in RSSCN7_CLASSES for n in range(1, 401)]
GOOD = "set/beach/1.jpg"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.on_request()
        self.send_response(self.server.status)
        for header in self.server.headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def serve():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def answer_with(body, status=200, headers=None, on_request=lambda: None):
            server.body, server.status, server.on_request = body, status, on_request
            server.headers = {"Content-Length": len(body)} if headers is None else headers
            return f"http://127.0.0.1:{server.server_port}/set.zip"

        yield answer_with
        server.shutdown()


def zip_of(*members, content=b"pixels", compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for member in members:
            archive.writestr(member, content)
    return buffer.getvalue()


def written():
    return sorted(path.as_posix() for path in Path().rglob("*"))


def assert_refused(url, reason, scene_set=None):
    with pytest.raises(SkyprintError, match=reason) as caught:
        download(scene_set or SceneSet("credit", url), Path("data"), url)
    assert url in str(caught.value) and "--url" in str(caught.value)
    assert written() == []


def test_every_set_is_offered_and_checked():
    assert tuple(SCENE_SETS) == NAMES
    assert all(s.url.startswith("https://") and (s.checksum or s.counts) for s in SCENE_SETS.values())


@pytest.mark.parametrize(
    ("name", "root", "image"),
    [("ucm", "UCMerced_LandUse/Images", "0.tif"), ("aid", "AID", "0.jpg"), ("whu-rs19", "WHU-RS19", "0.JPG")],
)
def test_only_images_land_in_class_folders(serve, monkeypatch, capsys, name, root, image):
    clutter = [f"{root}/", f"{root}/readme.txt", f"{root}/port/Thumbs.db", f"__MACOSX/{root}/port/._0.jpg"]
    body = zip_of(f"{root}/beach/{image}", f"{root}/port/{image}", *clutter)
    algorithm, _ = SCENE_SETS[name].checksum
    checksum = algorithm, hashlib.new(algorithm, body).hexdigest()
    monkeypatch.setitem(SCENE_SETS, name, replace(SCENE_SETS[name], url=serve(body), checksum=checksum))

    assert main(["download", name]) == 0
    assert written() == [name + end for end in ("", "/beach", f"/beach/{image}", "/port", f"/port/{image}")]
    assert Path(name, "port", image).read_bytes() == b"pixels"
    assert [sample.label for sample in list_data(Path(name), None, Problems())] == ["beach", "port"]
    assert SCENE_SETS[name].credit in capsys.readouterr().out


def test_rsscn7_is_counted_and_said_to_have_no_checksum(serve, capsys):
    url = serve(zip_of("RSSCN7-6d77849/README.md", *RSSCN7_IMAGES), headers={})
    assert main(["download", "rsscn7", "--url", url, "--out", "my sets/scenes"]) == 0
    out, err = capsys.readouterr()
    assert "No checksum is published" in err
    assert out.splitlines() == [
        "Wrote 2,800 images in 7 classes to my sets/scenes",
        "Credit: RSSCN7, Zou et al. 2015",
        "Next: skyprint train-retrieval 'my sets/scenes' --out MODEL",
    ]


def test_rsscn7_with_an_image_missing(serve):
    assert_refused(serve(zip_of(*RSSCN7_IMAGES[1:])), "2799 images", SCENE_SETS["rsscn7"])


def test_a_mirror_must_match_the_checksum(serve):
    assert_refused(serve(zip_of(GOOD)), "md5 checksum", SCENE_SETS["ucm"])


def test_no_connection():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert_refused(f"http://127.0.0.1:{deaf.getsockname()[1]}/set.zip", "Cannot reach")


def test_not_an_address():
    assert_refused("set.zip", "not a web address")


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ({"body": b"", "status": 404}, "404"),
        ({"body": b"PK", "headers": {"Content-Length": 1000}}, "2 of 1,000 bytes"),
        ({"body": b"ff\r\nPK", "headers": {"Transfer-Encoding": "chunked"}}, "broke off"),
        ({"body": b"<html>Sign in</html>"}, "not a readable zip"),
        ({"body": zip_of(GOOD).replace(b"pixels", b"pixelz")}, "Bad CRC"),
        ({"body": zip_of("set/README.md", "cover.jpg")}, "no class folders"),
        ({"body": zip_of(GOOD, "other/beach/1.jpg")}, "twice"),
    ],
)
def test_a_bad_answer_leaves_nothing(serve, answer, reason):
    assert_refused(serve(**answer), reason)


@pytest.mark.parametrize("name", ["../1.jpg", "set/../../1.jpg", "..\\1.jpg", "{}/1.jpg", "set/C:/1.jpg"])
def test_no_member_escapes(serve, tmp_path, name):
    assert_refused(serve(zip_of(GOOD, name.format(tmp_path))), "leads out")


def test_no_member_is_a_link(serve):
    link = zipfile.ZipInfo("set/beach/2.jpg")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert_refused(serve(zip_of(GOOD, link)), "a link")


@pytest.mark.parametrize(
    ("compression", "reason"), [(zipfile.ZIP_STORED, "is larger"), (zipfile.ZIP_DEFLATED, "unpacks to more")]
)
def test_size_is_limited(serve, monkeypatch, compression, reason):
    monkeypatch.setattr(downloading, "MAX_BYTES", 1000)
    assert_refused(serve(zip_of(GOOD, content=bytes(2000), compression=compression)), reason)


def test_an_empty_folder_is_filled_and_a_log_shows_bytes(serve, monkeypatch, capsys):
    monkeypatch.setattr(downloading, "LOG_INTERVAL_SECONDS", -1)
    Path("data").mkdir()
    body = zip_of(GOOD)
    assert download(SceneSet("credit", serve(body)), Path("data")) == {"beach": 1}
    assert written() == ["data", "data/beach", "data/beach/1.jpg"]
    assert f"{len(body)} bytes/{len(body)} bytes" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("out", "reason"),
    [("data", "not an empty"), ("data/mine", "not an empty"), ("data/mine/set", "Cannot write")],
)
def test_what_exists_is_refused_before_downloading(serve, out, reason):
    Path("data").mkdir()
    Path("data/mine").touch()
    requests = []
    with pytest.raises(SkyprintError, match=reason):
        download(SceneSet("credit", serve(zip_of(GOOD), on_request=lambda: requests.append(1))), Path(out))
    assert written() == ["data", "data/mine"] and not requests


def test_a_folder_filled_during_the_download_is_kept(serve):
    url = serve(zip_of(GOOD), on_request=lambda: Path("data/mine").mkdir(parents=True))
    with pytest.raises(SkyprintError, match="not an empty"):
        download(SceneSet("credit", url), Path("data"))
    assert written() == ["data", "data/mine"]


def test_the_current_folder_is_not_replaced(serve):
    with pytest.raises(SkyprintError, match="current folder"):
        download(SceneSet("credit", serve(zip_of(GOOD))), Path())
