"""Zooniverse's export of classifications."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from aggregation_hub import quoted
from aggregation_hub_adapters.formats.columns import words
from aggregation_hub_adapters.formats.layout import Layout, unpacking
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.loading.records import Record
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.readers.answer_rows import PICKS, Answer, layout_of
from aggregation_hub_adapters.formats.readers.images import box

_NAME = "Zooniverse classifications"
_COLUMNS = {"workflow_id", "annotations"}
_WORKERS = {"user_name", "user_id"}
_SUBJECTS = {"subject_data", "subject_ids"}
_PICTURE = re.compile(r"!\[[^\]]{0,300}\]\([^)]{0,500}\)")
"""Markdown for a picture, which projects put on their buttons."""
_MARKS = "marks"
"""In place of a kind: what was drawn, in shapes of any kind."""
_UNREAD = "drawn with a tool that is not read"


def _recognises(file: Loaded, options: FileOptions) -> bool:
    columns = set(map(_as_exported, next(iter(file.first_records), {})))
    return columns >= _COLUMNS and bool(columns & _SUBJECTS and columns & _WORKERS)


@lru_cache(maxsize=1_000)
def _as_exported(column: str) -> str:
    """A column's name as Zooniverse spells it, if someone has retyped the header."""
    return "_".join(words(column))


def _read(file: Loaded, options: FileOptions) -> Layout:
    wordings: defaultdict[str, set[str]] = defaultdict(set)
    with unpacking(_NAME):
        records = [{_as_exported(name): row[name] for name in row} for row in file.records()]
        has_several = len({record["workflow_id"] for record in records} - {""}) > 1
    answers = (
        answer
        for record in records
        for answer in _answers(record, f"{record['workflow_id']}/" if has_several else "", wordings)
    )
    layout = layout_of(_NAME, _by_shape(answers), options, item="subject_ids", worker="user_name")
    reworded = [
        f"The task {quoted(task)} was reworded from one version of its workflow to the next, as in "
        f"{quoted(min(texts))} and {quoted(max(texts))}. If it changed its meaning, keep the rows "
        "of one version."
        for task, texts in wordings.items()
        if len(texts) > 1
    ]
    return replace(layout, warnings=[*layout.warnings, *reworded])


def _answers(record: Record, prefix: str, wordings: dict[str, set[str]]) -> Iterator[Answer]:
    """A classification's answers. How each task was worded is added to `wordings`."""
    subjects = record.get("subject_data") or {}
    data = next(iter(subjects.values()), None) or {}
    fields = {name: value for name, value in data.items() if name != "retired"} | {
        "subject_ids": record.get("subject_ids") or ";".join(subjects),
        # Unlike the user's id, the name is there for volunteers who were not signed in.
        "user_name": record.get("user_name", record.get("user_id")),
    }

    for task in _tasks(record["annotations"]):
        question = prefix + task["task"]
        if wording := _plain(task.get("task_label") or ""):
            wordings[question].add(wording)
        yield Answer(
            fields,
            question,
            *_label(task.get("value")),
            is_gold=str(record.get("gold_standard")).lower() in ("true", "1"),
            seconds=_seconds(record.get("metadata")),
            timestamp=record.get("created_at"),
        )


def _tasks(annotations: list[Record]) -> Iterator[Record]:
    """The tasks, with those of a combination in its place, but without questions on one mark."""
    for task in annotations:
        value = task.get("value")
        if isinstance(value, list) and any(isinstance(v, dict) and "task" in v for v in value):
            yield from _tasks(value)
        elif "markIndex" not in task:
            yield task


def _label(value: Any) -> tuple[Any, str | None]:
    """A task's value in its JSON form, and its kind if the value shows it."""
    if isinstance(value, str):
        return _plain(value), None
    if isinstance(value, dict):
        return _option(value), None
    if not isinstance(value, list) or not value:
        return value, None
    if not isinstance(value[0], dict):
        return [_plain(str(each)) for each in value if each is not None], "multilabel"
    if "choice" in value[0]:  # A survey of species.
        return [each["choice"] for each in value], PICKS
    if "select_label" in value[0] or "option" in value[0]:  # Drop-down menus, one after the other.
        return " > ".join(filter(None, map(_option, value))), None
    return list(map(_mark, value)), _MARKS


def _by_shape(answers: Iterable[Answer]) -> Iterator[Answer]:
    """The answers, with a question for each kind of shape if one task's tools draw several."""
    answers = list(answers)
    shapes: dict[str, set[str | None]] = defaultdict(set)
    for answer in answers:
        if answer.kind == _MARKS:
            shapes[answer.question].update(map(_kind_of, answer.label))
    for answer in answers:
        if answer.question not in shapes:
            yield answer
            continue
        kinds = sorted(filter(None, shapes[answer.question]))
        marks = answer.label or []
        if not kinds or not all(map(_kind_of, marks)):
            yield answer._replace(kind=None, refused=_UNREAD)
        for kind in kinds:
            yield answer._replace(
                question=f"{answer.question} {kind}" if len(kinds) > 1 else answer.question,
                label=answer.label and [mark for mark in marks if _kind_of(mark) == kind],
                kind=kind,
            )


def _option(picked: Record) -> str:
    found = (picked.get(key) for key in ("label", "value", "selection"))
    return next((str(each) for each in found if each is not None), "")


def _mark(drawn: Record) -> Record:
    """A drawn mark as a region, which has only a label if its tool is none that the hub reads."""
    tool = drawn.get("tool_label") or f"tool {drawn.get('tool', drawn.get('toolIndex'))}"
    region = {"label": _plain(tool)}
    angle = drawn.get("angle") or 0
    if "x_center" in drawn:
        drawn = drawn | {"x": drawn["x_center"], "y": drawn["y_center"]}
    match drawn:
        case {"points": list(corners)}:
            return region | {"points": [[corner["x"], corner["y"]] for corner in corners]}
        case {"x": x, "y": y, "width": width, "height": height} if None not in (
            x,
            y,
            width,
            height,
        ):
            if "x_center" in drawn:
                x, y = x - width / 2, y - height / 2
            return region | box(x, y, width, height, angle)
        case {"x": x, "y": y, "r": radius}:
            return region | {"ellipse": {"x": x, "y": y, "radius_x": radius, "radius_y": radius}}
        case {"x": x, "y": y, "rx": across, "ry": down}:
            # The earlier of Zooniverse's two interfaces turns its ellipses anticlockwise.
            turn = -angle if "tool" in drawn else angle
            radii = {"radius_x": across, "radius_y": down, "rotation": turn}
            return region | {"ellipse": {"x": x, "y": y} | radii}
        case {"x": x, "y": y} if "width" not in drawn:
            return region | {"x": x, "y": y}
    return region


def _kind_of(mark: Record) -> str | None:
    kinds = {"points": "masks", "ellipse": "masks", "width": "boxes", "x": "points"}
    return next((kind for key, kind in kinds.items() if key in mark), None)


def _plain(text: str) -> str:
    return _PICTURE.sub("", text).strip() or text.strip()


def _seconds(metadata: Any) -> float | None:
    with suppress(KeyError, TypeError, ValueError):
        start, end = (
            datetime.fromisoformat(metadata[key]) for key in ("started_at", "finished_at")
        )
        return (end - start).total_seconds()
    return None


READER = TableReader(_recognises, _read)
