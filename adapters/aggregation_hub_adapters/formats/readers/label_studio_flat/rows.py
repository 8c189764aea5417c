"""The rows of a flat export, turned back into Label Studio's tasks."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from aggregation_hub import InputError, as_text, quoted
from aggregation_hub_adapters.formats.columns import find_all, listed, named
from aggregation_hub_adapters.formats.label_studio import (
    DATA_PREFIXES,
    Config,
    codec_for_type,
    codec_for_value,
)
from aggregation_hub_adapters.formats.layout import holds_answers
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import Warn
from aggregation_hub_adapters.formats.times import to_seconds, to_timestamps

_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_SAMPLE = 1_000
"""This many rows are searched for a cell in a control's shape."""
_PLACE_KEYS = ("start", "end", "startOffset", "endOffset", "x", "y", "width", "points", "rle")
"""The results of one region have lost their id, but still agree in these keys."""


def has_control_shapes(table: pd.DataFrame) -> bool:
    """Whether some cell looks like the value of one of Label Studio's controls."""
    return any(_shape(as_text(table[name].head(_SAMPLE))) for name in table.columns)


def as_tasks(
    file: Loaded, options: FileOptions, config: Config | None, warn: Warn
) -> Iterator[dict[str, Any]]:
    """A task for each row. The rows of one task have the same id, and so become one item."""
    table = file.table
    own = {column: name for name in _OWN if (column := named(table.columns, name))}
    table = pd.DataFrame({own.get(name, name): as_text(table[name]) for name in table.columns})
    if config and config.repeaters:
        config = config.for_tasks(
            dict(zip(table.columns, row, strict=True)) for row in table.to_numpy()
        )
    others = [name for name in table.columns if name not in _OWN]
    others = [name for name in others if not name.startswith(DATA_PREFIXES)]
    answers = [name for name in others if name in config] if config else _answers(table, others)
    answers = list(dict.fromkeys([*answers, *find_all(others, options.label, "--label")]))
    if not answers:
        raise InputError(
            f"the answers could be in {listed(others, 'or') or 'no column'}. Name their column "
            "with --label, or the project's labeling config with --config."
        )
    fields = [name for name in others if name not in answers]
    fields = [name for name in fields if not holds_answers(table[name], table["id"])]
    types = {name: _type_of(name, table[name], config, warn) for name in answers}
    annotated = table["annotator"] != ""
    if "annotation_id" in table:
        annotated |= table["annotation_id"] != ""
    for name in answers:
        if table[name][~annotated].ne("").any():
            warn(
                f"{quoted(name)} is both a control and a data field, and this export shows the "
                "data where there is no answer. Use the JSON export, or add --config."
            )
    data = table[fields].replace("", None).groupby(table["id"]).transform("first").fillna("")
    table = table.assign(**{name: data[name] for name in fields}, **_facts(table))
    return _tasks(table, annotated, fields, types)


def _facts(table: pd.DataFrame) -> dict[str, Any]:
    facts = {"lead_time": to_seconds(table["lead_time"])} if "lead_time" in table else {}
    if when := named(table.columns, "updated_at", "created_at"):
        facts["updated_at"] = to_timestamps(table[when])
    if "annotation_id" in table:
        # The export lists the newest first, so the order of the rows must not settle a repeat.
        facts["annotation_id"] = to_seconds(table["annotation_id"])
    return facts


def _tasks(
    table: pd.DataFrame,
    annotated: "pd.Series[bool]",
    fields: Sequence[str],
    types: Mapping[str, str | None],
) -> Iterator[dict[str, Any]]:
    rows = table.assign(_annotated=annotated)
    has_ids = "annotation_id" in rows
    rows = rows.sort_values("annotation_id", kind="stable") if has_ids else rows[::-1]
    for cells in rows.itertuples(index=False, name=None):
        row = dict(zip(rows.columns, cells, strict=True))
        annotation = {
            "completed_by": row["annotator"] or None,
            "lead_time": row.get("lead_time"),
            "updated_at": row.get("updated_at"),
            "result": [
                result
                for name, control_type in types.items()
                if control_type
                for result in _results(name, control_type, row[name])
            ],
        }
        yield {
            "id": row["id"],
            "data": {name.removeprefix("_data_"): row[name] for name in fields if row[name]},
            "annotations": [annotation] if row["_annotated"] else [],
        }


def _answers(table: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """The columns of answers: those that differ within a task, or have a control's shape."""
    found = [
        name
        for name in columns
        if f"_data_{name}" in table
        or holds_answers(table[name], table["id"])
        or _shape(table[name]) is not None
    ]
    # JSON_MIN has the data, then the id, then the answers, and then the annotator.
    names = list(table.columns)
    return found or [n for n in names[names.index("id") : names.index("annotator")] if n in columns]


def _values(cell: str) -> list[Any] | None:
    """The values in a cell, if it is JSON rather than a bare label."""
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(cell)
            return parsed if isinstance(parsed, list) else [parsed]
    return None


def _shape(cells: "pd.Series[str]") -> str | None:
    """The type of control that the first structured cell comes from."""
    for cell in cells[cells.str.match(r"\[?\s*\{")].unique():
        for value in _values(cell) or ():
            if not isinstance(value, dict):
                continue
            if codec := codec_for_value(value):
                return codec.type
            # Controls that draw labelled regions are named so, also those that have no codec.
            if drawn := next((key for key in value if key.endswith("labels")), None):
                return str(drawn)
    return None


def _type_of(name: str, cells: "pd.Series[str]", config: Config | None, warn: Warn) -> str | None:
    """The type of a column's control, or None if it is unsupported or about unknown regions."""
    if config and (control := config.controls.get(name)):
        if control.codec.draws_regions and "valuelist" in control.settings:
            raise InputError(
                f"a flat export does not say which page each region of {quoted(name)} is on. "
                "Use the JSON export."
            )
        return control.codec.type
    if config and name in config.attributes and not config.attributes[name].codec.is_bare_when_flat:
        return config.attributes[name].codec.type
    if config and name in config.skipped:
        return None
    shape = _shape(cells)
    lists = any(len(_values(cell) or ()) > 1 for cell in cells[cells.str.startswith("[")].unique())
    if config and name not in config:
        return "unknown"
    if config or (lists and shape in (None, "choices")):
        warn(
            f"Skipped {quoted(name)}: a flat export does not say which region each of its values "
            "belongs to. Use the JSON export or, if they are nested choices, add --config."
        )
        return None
    return shape or "choices"


def _results(name: str, control_type: str, cell: str) -> Iterator[dict[str, Any]]:
    """The results that one cell stands for."""
    codec = codec_for_type(control_type)
    key = codec.key if codec else control_type
    may_be_bare = codec is not None and codec.is_bare_when_flat
    values = _values(cell)
    # A bare answer that happens to be JSON lacks the control's key.
    if values is None or not all(
        isinstance(value, dict) and (key in value or not may_be_bare) for value in values
    ):
        values = [{key: [cell]}] if cell else []
    for value in values:
        size = {
            side: value[side] for side in ("original_width", "original_height") if side in value
        }
        place = [value[key] for key in _PLACE_KEYS if key in value]
        result = {"from_name": name, "type": control_type, "value": value}
        yield result | size | ({"id": json.dumps(place)} if place else {})
