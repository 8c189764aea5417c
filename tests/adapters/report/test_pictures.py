import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from aggregation_hub import aggregate
from aggregation_hub_adapters.platforms.label_studio.media import OwnMedia
from aggregation_hub_adapters.report.pictures import Gallery, Pictures, thumbnail


def picture_file(size=(1440, 720), format="PNG", **options):
    file = io.BytesIO()
    Image.new("RGB", size, "teal").save(file, format, **options)
    return file.getvalue()


@pytest.fixture
def serve(monkeypatch):
    """Starts servers of one picture, which note each request's token."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(redirect_to=None):
        tokens = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                tokens.append(self.headers["Authorization"])
                self.send_response(302 if redirect_to else 200)
                self.send_header("Location", redirect_to)
                self.end_headers()
                self.wfile.write(picture_file((8, 4)))

        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        return f"http://127.0.0.1:{server.server_port}", tokens

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def of_project(url, **options):
    return Pictures(fetch_own=OwnMedia(url, lambda: {"Authorization": "Token s3cret"}), **options)


def test_boxes_are_drawn_to_scale_on_a_picture_that_is_embedded_once(tmp_path):
    (tmp_path / "street.png").write_bytes(picture_file())
    box = {"x": 720, "y": 0, "width": 720, "height": 360, "label": "car"}
    answers = pd.DataFrame({"item": "a", "worker": [1, 2], "label": [json.dumps([box]), "[]"]})
    answers.to_csv(tmp_path / "answers.csv", index=False)
    (tmp_path / "items.csv").write_text("item,image\na,street.png\n")
    aggregate(tmp_path / "answers.csv", items=tmp_path / "items.csv", out=tmp_path / "out")
    html = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert 'viewBox="0 0 360 180.0"' in html
    assert 'd="M180,0 360,0 360,90 180,90Z"' in html
    assert html.count("data:image/jpeg") == 1


def test_only_files_inside_the_folders_are_read(tmp_path):
    (inside := tmp_path / "project").mkdir()
    for folder in (tmp_path, inside):
        (folder / "a b.png").write_bytes(picture_file())
    pictures = Pictures([inside])
    assert pictures.get("a b.png").width == pictures.get(str(inside / "a b.png")).width == 1440
    for address in ("../a b.png", str(tmp_path / "a b.png"), "/data/upload/1/a%20b.png"):
        assert pictures.get(address) == "no file was found"
    for address in ("/data/upload/1/a%20b.png", "/data/local-files/?d=set/a%20b.png"):
        assert Pictures(by_name_in=inside).get(address).width == 1440


def test_a_photo_taken_sideways_has_the_size_that_workers_saw():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert thumbnail(picture_file(format="JPEG", exif=exif))[2:] == (720, 1440)


def test_a_picture_that_cannot_be_shown_gets_its_reason(tmp_path):
    (tmp_path / "cut.png").write_bytes(picture_file()[:200])
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    for side in (1, 2):
        (tmp_path / f"{side}.png").write_bytes(picture_file((side, side)))
    gallery = Gallery(Pictures([tmp_path]), max_bytes=1)
    assert "damaged" in gallery.get("cut.png")
    assert "64 million pixels" in gallery.get("huge.png")
    assert gallery.get("1.png").width == 1
    assert "no room" in gallery.get("2.png")


def test_the_token_goes_to_the_projects_own_files_only(serve):
    (own, sent_to_own), (other, sent_to_other) = serve(), serve()
    pictures = of_project(own)
    assert pictures.get("/data/upload/a.png").width == pictures.get(f"{own}/data/b.png").width == 8
    for address in (
        "/api/projects",
        "/data/%2e%2e/api",
        f"{other}/data/a.png",
        f"{own}@{other[7:]}/data/",
    ):
        assert isinstance(pictures.get(address), str)
    assert (sent_to_own, sent_to_other) == (["Token s3cret"] * 2, [])
    assert of_project(own, hosts={"127.0.0.1"}).get(f"{other}/data/a.png").width == 8
    assert sent_to_other == [None]


def test_no_redirect_is_followed_and_a_failing_server_is_given_up(serve):
    other, sent_to_other = serve()
    own, sent_to_own = serve(redirect_to=f"{other}/data/a.png")
    pictures = of_project(own)
    assert all("fetch" in pictures.get(f"/data/{number}.png") for number in range(9))
    assert (len(sent_to_own), sent_to_other) == (5, [])


def test_an_exports_pictures_come_from_the_folder_and_the_server_that_flags_name(hub, serve):
    url, tokens = serve()
    Path("photos").mkdir()
    Path("photos/street.png").write_bytes(picture_file())
    Path("answers.csv").write_text("item,worker,label\na,ann,car\nb,ann,bus\n")
    Path("items.csv").write_text(f"item,image\na,/data/upload/1/street.png\nb,{url}/b.png\n")
    command = ("aggregate", "answers.csv", "--items", "items.csv", "--method", "majority")

    def pages(*flags):
        hub(*command, "--out", "out", *flags)
        return [Path("out", name).read_text("utf-8") for name in ("report.html", "review.html")]

    assert all("--pictures" in page and "data:image" not in page for page in pages())
    assert tokens == []
    for page in pages("--pictures", "photos", "--picture-host", "127.0.0.1"):
        assert page.count("data:image/jpeg") == 2
        assert "--pictures" not in page
    assert tokens == [None]


def test_the_team_is_told_how_to_supply_a_missing_picture_and_a_worker_is_not(tmp_path):
    answers = pd.DataFrame({"item": "a", "worker": ["ann", "bob"], "label": ["car", "bus"]})
    items = pd.DataFrame({"item": ["a"], "image": "/data/upload/1/street.png"})
    aggregate(answers, items=items, method="majority", out=tmp_path)
    hint = "Some pictures are missing"
    told = {page.name for page in tmp_path.rglob("*.html") if hint in page.read_text("utf-8")}
    assert told == {"report.html", "review.html"}
