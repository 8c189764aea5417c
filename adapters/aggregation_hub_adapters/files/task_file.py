"""Writes the consensus as Label Studio's JSON, ready to import or to train on."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from aggregation_hub import InputError, RunResult, quoted
from aggregation_hub_adapters.files.writing import to_json
from aggregation_hub_adapters.formats.label_studio import (
    MODEL_VERSION,
    Config,
    Control,
    codec_for_kind,
    to_predictions,
)

_TASK_ID = re.compile(r"0|[1-9][0-9]{0,14}")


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
    ids = _task_ids(list(predictions))
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("[")
        for position, (item, prediction) in enumerate(predictions.items()):
            own = {k: v for k, v in data.get(item, {}).items() if pd.isna(v) is not True}
            task = {
                "id": ids[position],
                "data": own if is_export else {"item": item} | own,
                "meta": {"item": item},
                # Without this key, an imported annotation becomes ground truth.
                "annotations": [{"result": prediction["result"], "ground_truth": False}],
                "predictions": [{"model_version": MODEL_VERSION, **prediction}],
            }
            file.write(f"{',' * bool(position)}\n{to_json(task)}")
        file.write("\n]\n")


def _task_ids(items: Sequence[str]) -> list[int]:
    """Label Studio's converters need a number for each task. It is the item's id if all are one."""
    if all(_TASK_ID.fullmatch(item) for item in items):
        return [int(item) for item in items]
    return list(range(1, len(items) + 1))


def _config(result: RunResult, fields: Sequence[str]) -> Config:
    """For answers from elsewhere: a control named after each question, on the first data field."""
    shown = fields[0] if fields else "item"
    controls = {}
    for name, question in result.questions.items():
        values = question.consensus.values
        if (codec := codec_for_kind(values)) is None:
            raise InputError(
                f"no Label Studio control can show {quoted(name)}, whose kind is {values.kind}. "
                "Choose another format."
            )
        controls[name] = Control(name, codec, shown, values.kind, (shown,))
        for label in values.labels:
            codec.check_writable(controls[name], values.to_json(label))
    return Config(controls)
