"""From a consensus to Label Studio's results, as bulk import accepts and the editor shows them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypedDict

from aggregation_hub import RunResult
from aggregation_hub_adapters.formats.label_studio.config import REGION_TYPES, Config, Control
from aggregation_hub_adapters.formats.label_studio.marks import RESULT_ID_PREFIX

_DECIMALS = 4


class Prediction(TypedDict):
    """The part of a prediction that depends on the consensus."""

    result: list[dict[str, Any]]
    score: float


def to_predictions(run: RunResult, config: Config) -> dict[str, Prediction]:
    """Each item's consensus on the config's controls, scored by its least confident question.

    The same consensus always gives the same results, ids included.
    """
    results: dict[str, list[dict[str, Any]]] = defaultdict(list)
    scores: dict[str, float] = {}
    for name, control in config.controls.items():
        if name not in run.questions:
            continue
        consensus, items = run.questions[name].consensus, run.questions[name].annotations.item_ids
        texts = _texts(run, control)
        for item, label, confidence in zip(
            items, consensus.values, consensus.confidence.tolist(), strict=True
        ):
            plain = consensus.values.to_json(label)
            if control.type in REGION_TYPES:
                results[item].extend(_regions(control, config, plain, texts.get(item)))
            elif plain not in ([], ""):
                results[item].append(_result(control, _value(control, plain), name))
            scores[item] = min(scores.get(item, 1.0), round(confidence, _DECIMALS))
    return {item: {"result": results[item], "score": score} for item, score in scores.items()}


def _texts(run: RunResult, control: Control) -> dict[Any, Any]:
    """What the spans of each item are cut from."""
    items = run.dataset.items
    known = control.type == "labels" and control.fields and control.fields[0] in items
    return items[control.fields[0]].to_dict() if known else {}


def _value(control: Control, plain: Any) -> dict[str, Any]:
    match control.type:
        case "choices":
            names = plain if isinstance(plain, list) else [plain]
            return {"choices": [_stored(control, name) for name in names]}
        case "taxonomy":
            return {"taxonomy": plain}
        case "textarea":
            return {"text": [str(plain)]}
        case "pairwise":
            return {"selected": "none" if plain == "tie" else plain}
        case "rating":
            return {"rating": int(float(plain) + 0.5)}
    return {"number": float(f"{float(plain):.12g}")}


def _stored(control: Control, name: str | float) -> str:
    """A class as the config spells it. A number, from choices read as a scale, is the nearest."""
    if isinstance(name, str):
        return next((label for label in control.labels if label.strip() == name), name)
    scale = [label for label in control.labels if label.strip(" +-").replace(".", "", 1).isdigit()]
    return min(scale, key=lambda label: abs(float(label) - name), default=str(name))


def _regions(
    control: Control, config: Config, regions: list[dict[str, Any]], text: object
) -> Iterator[dict[str, Any]]:
    for region in regions:
        image: dict[str, Any] = {}
        if control.type == "labels":
            place = {"start": region["start"], "end": region["end"]}
            if isinstance(text, str):
                place["text"] = text[region["start"] : region["end"]]
        else:
            # Bulk import silently drops a whole prediction for one measure above 100.
            place = {
                key: min(100.0, round(float(region[key]), _DECIMALS))
                for key in ("x", "y", "width", "height")
            }
            place["rotation"] = round(float(region.get("rotation", 0)), _DECIMALS) % 360
            if size := region.get("image_size"):
                width, height = map(round, size)
                image = {"original_width": width, "original_height": height, "image_rotation": 0}
        value = place | {control.type: [_stored(control, region["label"])]}
        # A region and the choices about it share one id.
        identity = json.dumps([control.name, value, region.get("choices")])
        yield _result(control, value, identity) | image
        for name, picked in region.get("choices", {}).items():
            if about := config.region_choices.get(name):
                yield _result(about, place | _value(about, picked), identity) | image


def _result(control: Control, value: dict[str, Any], identity: str) -> dict[str, Any]:
    return {
        "id": RESULT_ID_PREFIX + hashlib.sha256(identity.encode()).hexdigest()[:10],
        "from_name": control.name,
        "to_name": control.to_name,
        "type": control.type,
        "value": value,
    }
