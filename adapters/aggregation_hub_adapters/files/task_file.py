"""Writes the consensus as Label Studio's JSON, ready to import or to train on."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from aggregation_hub import InputError, RunResult, quoted
from aggregation_hub_adapters.files.writing import to_json
from aggregation_hub_adapters.formats.label_studio import (
    KIND_OF_TYPE,
    MODEL_VERSION,
    Config,
    Control,
    to_predictions,
)

_TYPE_OF_KIND = {kind: control_type for control_type, kind in KIND_OF_TYPE.items()}


def write_tasks(result: RunResult, path: Path) -> None:
    """A task per item. Its annotation is the consensus, and its prediction adds the confidence."""
    config = result.dataset.details
    items = result.dataset.items
    if not (is_export := isinstance(config, Config)):
        sides = result.consensus.drop_duplicates("item").set_index("item").filter(["left", "right"])
        items = sides.join(items.drop(columns=sides.columns, errors="ignore"))
    data = items.to_dict("index")
    predictions = to_predictions(
        result, config if isinstance(config, Config) else _config(result, list(items.columns))
    )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("[")
        for position, (item, prediction) in enumerate(predictions.items()):
            own = {k: v for k, v in data.get(item, {}).items() if pd.isna(v) is not True}
            task = {
                "data": own if is_export else {"item": item} | own,
                "meta": {"item": item},
                # Without this key, an imported annotation becomes ground truth.
                "annotations": [{"result": prediction["result"], "ground_truth": False}],
                "predictions": [{"model_version": MODEL_VERSION, **prediction}],
            }
            file.write(f"{',' * bool(position)}\n{to_json(task)}")
        file.write("\n]\n")


def _config(result: RunResult, fields: Sequence[str]) -> Config:
    """For answers from elsewhere: a control named after each question, on the first data field."""
    shown = fields[0] if fields else "item"
    controls = {}
    for name, question in result.questions.items():
        kind, labels = question.annotations.kind, question.consensus.values.labels
        if kind == "boxes" and not all(box.image_size for boxes in labels for box in boxes):
            raise InputError(
                f"Label Studio needs boxes in percent of the image, and those of {quoted(name)} "
                "have no image_size. Choose another format."
            )
        controls[name] = Control(name, _TYPE_OF_KIND.get(kind, "choices"), shown, kind, (shown,))
    return Config(controls)
