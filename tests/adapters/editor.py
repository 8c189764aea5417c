"""Results in the shapes that Label Studio's editor writes. It shares no code with the hub."""

from xml.etree.ElementTree import fromstring

import numpy as np
from label_studio_sdk.converter.brush import decode_rle, mask2rle

TEXT = "The hose leaks at the tap."
IMAGE_SIZE = {"original_width": 600, "original_height": 403, "image_rotation": 0}
_BOX = {"x": 10.0, "y": 20.0, "width": 30.0, "height": 40.0}
_SHAPES = {
    "rectangle": _BOX | {"rotation": 0},
    "polygon": {"points": [[50.0, 50.0], [90.0, 50.0], [90.0, 90.0]], "closed": True},
    "ellipse": {"x": 70.0, "y": 25.0, "radiusX": 15.0, "radiusY": 10.0, "rotation": 0},
    "keypoint": {"x": 25.0, "y": 75.0, "width": 0.5},
    "timeline": {"ranges": [{"start": 3, "end": 20}]},
    "videorectangle": {
        "framesCount": 100,
        "duration": 4.0,
        "sequence": [
            {"frame": frame, "enabled": frame == 1, "rotation": 0, "time": frame / 25} | _BOX
            for frame in (1, 50)
        ],
    },
    "Text": {"start": 4, "end": 8, "text": "hose"},
    "HyperText": {
        "start": "/p[1]/text()[1]",
        "end": "/p[1]/text()[1]",
        "startOffset": 4,
        "endOffset": 8,
        "globalOffsets": {"start": 4, "end": 8},
        "text": "hose",
    },
    "Paragraphs": {"start": "1", "end": "1", "startOffset": 4, "endOffset": 8, "text": "hose"},
    "Audio": {"start": 0.5, "end": 2.25, "channel": 0},
}
_DERIVED_IN_HYPERTEXT = ("start", "end", "startOffset", "endOffset", "text")
_NOT_CONTROLS = ("Filter", "Bucket", "Header", "View")
_OBJECTS = [
    "Text",
    "HyperText",
    "Paragraphs",
    "Image",
    "Audio",
    "Video",
    "TimeSeries",
    "List",
    "Table",
    "Pdf",
]


def filled_in(xml):
    """A task's data for a config, and the results of an annotation that uses every control."""
    named = [tag for tag in fromstring(xml).iter() if tag.get("name")]
    for tag in named:
        tag.attrib = {name.lower(): value for name, value in tag.items()}
    objects = {tag.get("name"): tag for tag in named if tag.tag in _OBJECTS}
    controls = [tag for tag in named if tag.tag not in (*_OBJECTS, *_NOT_CONTROLS)]
    for tag in controls:
        tag.set("toname", tag.get("toname", next(iter(objects))).split(",")[0])
    data = {}
    for tag in objects.values():
        if (field := tag.get("value") or tag.get("valuelist")).startswith("$"):
            data[field[1:]] = _content(tag)
    results = []
    for name, shown in objects.items():
        own = [tag for tag in controls if tag.get("toname") == name]
        results += _results_on(shown, own)
    if any(fromstring(xml).iter("Relation")):
        first = results[0]
        second = first | {
            "id": "second",
            "value": first["value"] | {"start": 22, "end": 25, "text": "tap"},
        }
        label = next(fromstring(xml).iter("Relation")).get("value")
        arrow = {"from_id": first["id"], "to_id": "second", "direction": "right", "labels": [label]}
        results += [second, {"type": "relation"} | arrow]
    return data, results


def _content(shown):
    if shown.tag == "Paragraphs":
        return [{"author": "A", shown.get("textkey", "text"): text} for text in ("Hi 👋", TEXT)]
    if shown.tag == "List":
        return [{"id": name, "title": name} for name in "abc"]
    if shown.tag == "HyperText":
        return f"<p>{TEXT}</p>"
    if "valuelist" in shown.attrib:
        return ["/static/samples/sample.jpg"] * 2
    return "/static/samples/sample.jpg" if shown.tag == "Image" else f"{TEXT} {shown.get('name')}"


def _results_on(shown, controls):
    is_drawn_on = shown.tag in ("Image", "Video")
    labellers = [tag for tag in controls if tag.tag == "Labels" and is_drawn_on]
    per_region = [tag for tag in controls if tag.get("perregion") == "true"]
    results = []
    for tag in (tag for tag in controls if tag not in (*labellers, *per_region)):
        if (shape := _shape(tag, shown)) is None:
            results.append(_result(tag, tag, _answer(tag)))
            continue
        medium = IMAGE_SIZE if shown.tag == "Image" else {}
        medium = medium | ({"item_index": 1} if "valuelist" in shown.attrib else {})
        if tag.tag == "VideoRectangle":
            results.append(_result(tag, tag, shape | _answer(labellers[0])))
            continue
        for each in (tag, *labellers, *per_region):
            results.append(_result(each, tag, shape | _answer(each)) | medium)
    return results


def _result(tag, region, value):
    names = {"from_name": tag.get("name"), "to_name": tag.get("toname")}
    return {"id": f"id-{region.get('name')}", **names, "type": tag.tag.lower(), "value": value}


def _shape(tag, shown):
    """Where a control's region is, or None if it is about the whole task."""
    name = tag.tag.lower().removesuffix("labels")
    if name == "brush":
        mask = np.zeros((403, 600), np.uint8)
        mask[40:120, 300:500] = 255
        return {"format": "rle", "rle": mask2rle(mask)}
    if name in _SHAPES:
        return _SHAPES[name]
    if not (tag.tag.endswith("Labels") or tag.get("labeling")):
        return None
    if shown.tag == "TimeSeries":
        has_format = "timeformat" in shown.attrib
        ends = [f"2026-01-0{day} 10:00:00.250000" if has_format else day for day in (1, 5)]
        return {"start": ends[0], "end": ends[1], "instant": False}
    return _SHAPES[shown.tag]


def _answer(tag):
    """What a result's value holds besides a shape: for a control with options, the first."""
    key = tag.tag.lower()
    option = next((each for each in tag.iter() if each.tag in ("Choice", "Label")), None)
    first = "From the data" if option is None else option.get("alias", option.get("value"))
    buckets = [bucket.get("name") for bucket in tag.iter("Bucket")]
    if key.endswith("labels"):
        return {key: [first]}
    return {
        "choices": {"choices": [[first] if tag.get("allownested") else first]},
        "taxonomy": {"taxonomy": [[first]]},
        "rating": {"rating": 3},
        "number": {"number": 2.5},
        "datetime": {"datetime": "2026-03-03T09:30"},
        "textarea": {"text": ["North Market"]},
        "pairwise": {"selected": "left"},
        "ranker": {
            "ranker": {"_": ["b"], buckets[0]: ["c", "a"]}
            if buckets
            else {tag.get("name"): [*"cab"]}
        },
    }.get(key, {})


def essence(results):
    """What results say, for comparing them: without ids, and what the editor works out itself."""
    values = {each["id"]: each["value"] for each in results if "id" in each}
    found = []
    for each in results:
        if each["type"] == "relation":
            ends = [values[each[side]].get("start") for side in ("from_id", "to_id")]
            found.append(("relation", ends, each["direction"], each.get("labels")))
            continue
        value = dict(each["value"])
        if "globalOffsets" in value:
            value = {key: value[key] for key in value if key not in _DERIVED_IN_HYPERTEXT}
        if "rle" in value:
            value["rle"] = (decode_rle(value["rle"])[3::4] > 127).tobytes()
        if "points" in value:
            value["points"] = sorted(value["points"])
        if "ranker" in value:
            value["ranker"] = {name: ids for name, ids in value["ranker"].items() if ids}
        found.append(
            (each["from_name"], each["to_name"], each["type"], each.get("item_index"), value)
        )
    return sorted(
        found,
        key=lambda entry: (
            entry[0],
            str(entry[-1].get("start") if isinstance(entry[-1], dict) else ""),
        ),
    )
