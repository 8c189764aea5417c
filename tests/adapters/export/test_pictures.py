import json
from pathlib import Path

import numpy as np
import pytest
import yaml

from aggregation_hub import InputError

EXPORT = Path("out/export")
BOX = {"x": 20, "y": 10, "width": 60, "height": 40, "label": "cat"}
SQUARE = {"points": [[20, 10], [80, 10], [80, 50], [20, 50]], "label": "cat"}
PICTURES = {
    "a": {"image": "https://example.com/photos/one.jpg?size=large", "width": 200, "height": 100},
    "b": {"image": "other/one.jpg", "width": 50, "height": 50},
}


def coco(name="label.coco.json"):
    from pycocotools.coco import COCO

    return COCO(EXPORT / name)


def yolo_rows(stem):
    lines = (EXPORT / f"label.yolo/labels/train/{stem}.txt").read_text("utf-8").splitlines()
    return [[float(number) for number in line.split()] for line in lines]


@pytest.mark.slow
def test_coco_has_boxes_in_pixels_and_keeps_the_picture_without_any(export):
    in_percent = {"x": 10, "y": 10, "width": 30, "height": 40, "image_size": [200, 100]}
    export("coco", {"a": [in_percent | {"label": "cat"}], "b": []}, "boxes", PICTURES)
    loaded = coco()
    [box] = loaded.anns.values()
    assert (box["bbox"], box["area"]) == ([20, 10, 60, 40], 2400)
    assert loaded.cats[box["category_id"]]["name"] == "cat"
    assert [(each["width"], each["height"]) for each in loaded.imgs.values()] == [
        (200, 100),
        (50, 50),
    ]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")
def test_pycocotools_paints_the_pixels_that_were_marked(export):
    expected = np.zeros((100, 200), dtype=bool)
    expected[10:50, 20:80] = True
    changes = np.flatnonzero(np.diff(expected.ravel("F"))) + 1
    counts = np.diff([0, *changes, expected.size]).tolist()
    brush = {"rle": {"size": [100, 200], "counts": counts}, "label": "cat"}
    for region in (SQUARE, brush):
        export("coco", {"a": [region]}, "masks", PICTURES)
        loaded = coco()
        [mask] = loaded.anns.values()
        assert (loaded.annToMask(mask) == expected).all()
        assert (mask["bbox"], mask["area"]) == ([20, 10, 60, 40], 2400)


@pytest.mark.slow
def test_named_landmarks_are_the_key_points_of_one_object(export):
    eye, nose = {"x": 5, "y": 6, "label": "eye"}, {"x": 30, "y": 40, "label": "nose"}
    export("coco", {"a": [eye, nose], "b": [nose]}, "points", PICTURES)
    loaded = coco()
    assert loaded.cats[1]["keypoints"] == ["eye", "nose"]
    assert [each["keypoints"] for each in loaded.anns.values()] == [
        [5, 6, 2, 30, 40, 2],
        [0, 0, 0, 30, 40, 2],
    ]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")
@pytest.mark.parametrize("project", ["rectangle", "polygon", "brush", "ellipse"])
def test_the_regions_of_real_exports_have_the_area_that_they_state(project, exports, hub):
    hub("aggregate", exports / f"{project}_labels/export.json", "--out", "out", "--export", "coco")
    [path] = EXPORT.glob("*.coco.json")
    loaded = coco(path.name)
    assert loaded.anns
    for region in loaded.anns.values():
        assert loaded.annToMask(region).sum() == pytest.approx(region["area"], rel=0.1)


def test_yolo_has_a_file_per_picture_with_centres_and_sizes_as_shares(export):
    export("yolo", {"a": [BOX], "b": []}, "boxes", PICTURES)
    assert yolo_rows("one") == [[0, 0.25, 0.3, 0.3, 0.4]]
    assert yolo_rows("one-2") == []
    settings = yaml.safe_load((EXPORT / "label.yolo/data.yaml").read_bytes())
    assert settings == {
        "train": "images/train",
        "val": "images/train",
        "nc": 1,
        "names": {0: "cat"},
    }
    places = (EXPORT / "label.yolo/images.ndjson").read_text("utf-8").splitlines()
    assert [json.loads(line)["path"] for line in places] == [
        "images/train/one.jpg",
        "images/train/one-2.jpg",
    ]


def test_yolo_has_an_outline_as_its_corners(export):
    export("yolo", {"a": [SQUARE]}, "masks", PICTURES)
    [[number, *corners]] = yolo_rows("one")
    assert number == 0
    assert set(zip(corners[::2], corners[1::2], strict=True)) == {
        (0.1, 0.1),
        (0.4, 0.1),
        (0.4, 0.5),
        (0.1, 0.5),
    }


@pytest.mark.parametrize("picture_format", ["coco", "yolo"])
def test_a_missing_size_is_refused_before_anything_is_written(picture_format, export):
    with pytest.raises(InputError, match="item,width,height with --items"):
        export(picture_format, {"a": [BOX]}, "boxes")
    assert not Path("out").exists()
