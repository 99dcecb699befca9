"""The real server, through its API and in a headless browser."""

import io
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from conftest import program, write_mosaic
from fastapi.testclient import TestClient
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from skyprint import Embedder, Index, Recognizer
from skyprint.web.pictures import MOST_UPLOAD_BYTES
from skyprint.web.server import create_app

ODD_NAME = "<img src=x onerror=alert(1)>"
QUIET = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
GIVE_FILE = """([kind, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "a.jpg"));
    dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, {dataTransfer: data, clipboardData: data}));
}"""


@pytest.fixture(scope="module")
def archive(scenes, tmp_path_factory):
    folder = shutil.copytree(scenes / "train", tmp_path_factory.mktemp("web") / "archive")
    (folder / "forest").rename(folder / ODD_NAME)
    write_mosaic(folder / "coast" / "scene.tif", [["water", "forest"]])
    return folder


@pytest.fixture(scope="module")
def index(retrieval_model, archive):
    index = Index.create(archive.with_name("index"), Embedder.load(retrieval_model))
    index.add(archive, tile=64)
    return index


@pytest.fixture(scope="module")
def client(index, aircraft_model):
    command = [sys.executable, "-m", "skyprint", "serve", str(aircraft_model), str(index.store.location), "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.kill()


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser, client):
    """It must ask no other server for anything, and raise no error."""
    expect.set_options(timeout=60_000)
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda own: own.url.startswith((str(client.base_url), "data:")) or faults.append(own.url))
    page.goto(str(client.base_url))
    expect(page.get_by_text("search 107 indexed scenes")).to_be_visible()
    yield page
    page.close()
    assert not faults


def test_twenty_clients_at_once_get_what_python_gives(client, index, aircraft_model, archive, chips):
    queries, planes = sorted(archive.glob("*/*.jpg"))[::5][:20], sorted(chips.glob("test/*/*.jpg"))[::2][:20]

    def visit(query, plane):
        hits = client.post("/api/search?k=5", content=query.read_bytes()).json()["hits"]
        assert client.get(f"/api/images/{hits[0]['id']}/similar").json()["hits"][0]["file"] == str(query)
        assert Image.open(io.BytesIO(client.get(f"/api/images/{hits[0]['id']}/thumbnail").content)).size == (64, 64)
        answer = client.post("/api/recognize", content=plane.read_bytes()).json()
        return [hit["id"] for hit in hits], answer["types"][0]["type"], answer["points"]["nose"]

    with ThreadPoolExecutor(20) as pool:
        found = list(pool.map(visit, queries, planes))
    expected = zip(index.search(queries, 5), Recognizer.load(aircraft_model).predict(planes), strict=True)
    assert found == [([h.id for h in hits], own.type, pytest.approx(own.points["nose"])) for hits, own in expected]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.get("/api/index", headers=headers).status_code == 403
    assert client.get("/api/index", headers={"Origin": str(client.base_url).rstrip("/")}).json()["images"] == 107


def test_only_indexed_images_are_served(client, index, archive):
    file = max(archive.glob("water/*"))
    for name in (str(file).replace("/", "%2F"), "..%2F..%2Fmodel.json", "x' OR '1'='1", "0" * 16):
        assert client.get(f"/api/images/{name}/thumbnail").status_code == 404
    assert client.get("/%2E%2E/server.py").status_code == 404
    address, content = f"/api/images/{index.search(file)[0][0].id}/thumbnail", file.read_bytes()
    shutil.copy(min(archive.glob("water/*")), file)
    changed = client.get(address)
    file.write_bytes(content)
    assert changed.status_code == 404 and client.get(address).status_code == 200


def test_uploads_are_limited_and_explained(client):
    assert (
        client.post("/api/search", content=iter([bytes(2**20)] * (MOST_UPLOAD_BYTES // 2**20 + 1))).status_code == 413
    )
    Image.new("1", (8000, 8000)).save(huge := io.BytesIO(), "png")
    for route in ("/api/search", "/api/recognize"):
        for body, cause in [(huge.getvalue(), "past the limit"), (b"words", "no JPEG"), (b"", "empty")]:
            answer = client.post(route, content=body)
            assert answer.status_code == 400 and cause in answer.json()["detail"]


def test_bands_are_chosen_once(retrieval_model, aircraft_model, archive, chips, tmp_path):
    index = Index.create(tmp_path / "index", Embedder.load(retrieval_model, bands=[3, 2, 1]))
    recognizer, scene, chip = (
        Recognizer.load(aircraft_model, bands=[3, 2, 1]),
        archive / "coast" / "scene.tif",
        tmp_path / "a.tif",
    )
    index.add([scene, archive / "water"])
    Image.open(min(chips.glob("test/*/*.jpg"))).save(chip)
    client = TestClient(create_app(index, recognizer), base_url="http://localhost")
    hits = client.post("/api/search", content=scene.read_bytes()).json()["hits"]
    assert [hit["distance"] for hit in hits] == [hit.distance for hit in index.search(scene)[0]]
    nose = client.post("/api/recognize", content=chip.read_bytes()).json()["points"]["nose"]
    assert nose == pytest.approx(recognizer.predict(chip)[0].points["nose"])


def test_the_manual_lists_every_route(client, request):
    manual = (request.config.rootpath / "docs" / "web.md").read_text()
    routes = client.get("/api/openapi.json").json()["paths"]
    assert len(routes) == 8 and all(f" {route}`" in manual for route in routes)


def test_serve_refuses_what_it_cannot_serve(client, retrieval_model, index, refusal):
    assert "wrong kind of model" in refusal("serve", retrieval_model)
    assert "another --port" in refusal("serve", index.store.location, "--port", client.base_url.port)


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_an_image_shows_its_matches_and_a_match_its_own(page, archive, kind):
    query = min(archive.glob(f"{ODD_NAME}/*"))
    page.evaluate(GIVE_FILE, [kind, list(query.read_bytes())])
    cards = page.locator("#hits button")
    expect(cards).to_have_count(24)
    expect(cards.first).to_contain_text(f"1. {query.name}{ODD_NAME}")
    expect(cards.first.locator("img")).to_have_js_property("naturalWidth", 64)
    second = cards.nth(1).locator("b").inner_text().removeprefix("2. ")
    if kind == "drop":
        cards.nth(1).click()
    else:
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
    expect(cards.first).to_contain_text(f"1. {second}")
    expect(cards.first).to_be_focused()


def test_the_busy_error_and_empty_states(page, archive):
    held = []
    page.route("**/api/search*", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/search*"):
        page.evaluate(GIVE_FILE, ["drop", [1, 2, 3]])
    expect(page.get_by_role("status")).to_have_text("Searching…")
    held[0].continue_()
    expect(page.get_by_role("alert")).to_contain_text("cannot be read")
    page.get_by_label("Choose an image to search for").set_input_files(min(archive.glob("water/*")))
    expect(page.get_by_role("status")).to_have_text("24 matches")
    expect(page.get_by_role("alert")).to_be_hidden()
    for box, status in [("14, -1, 16, 1", "2 matches"), ("0, 0, 1, 1", "0 matches")]:
        page.get_by_label("Area").fill(box)
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text(status)
    expect(page.get_by_text("No indexed scene passes the filters")).to_be_visible()


def test_the_map_is_browsed_by_keyboard(page):
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_have_text("107 scenes")
    before = page.locator("#pins").inner_html()
    for key in ("Tab", "Tab", "+", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("#pins")).not_to_have_js_property("innerHTML", before)
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#hits button")).to_have_count(24)


def test_an_aircraft_shows_its_type_points_parts_and_heatmap(page, aircraft_model, chips):
    chip = min(chips.glob("test/*/*.jpg"))
    (answer,) = Recognizer.load(aircraft_model).predict(chip)
    page.get_by_role("link", name="Aircraft").click()
    page.get_by_label("Choose a chip").set_input_files(chip)
    expect(page.locator("#types li").first).to_contain_text(answer.type)
    expect(page.locator("#heading")).to_contain_text(f"{round(answer.heading_deg) % 360}°")
    assert float(page.locator("#chip circle").first.get_attribute("cx")) == pytest.approx(answer.points["nose"][0])
    expect(page.locator("#chip polygon")).to_have_count(5)
    expect(page.locator(".heatmap image")).to_be_visible()
    page.get_by_label("Heatmap", exact=True).uncheck()
    expect(page.locator(".heatmap image")).to_be_hidden()
