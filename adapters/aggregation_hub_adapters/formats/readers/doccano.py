"""doccano's exports: a file for each member or, before release 1.3, one that names its users."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from aggregation_hub_adapters.formats.cells import as_records
from aggregation_hub_adapters.formats.columns import with_role
from aggregation_hub_adapters.formats.layout import Layout
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.loading.records import Record
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.readers.answer_rows import PICKS, Answer, layout_of

_QUESTIONS = ("label", "labels", "cats", "entities", "bbox", "segmentation", "segments")
_CONTENT = ("text", "data", "filename")
_NO_DATA = ("Comments", "relations", "annotations", "annotation_approver", "meta")
_MEMBER = "member"


def _recognises(file: Loaded, options: FileOptions) -> bool:
    record = next(iter(file.first_records), {})
    if "annotation_approver" in record:
        return any(isinstance(record.get(name), list) for name in ("annotations", "labels"))
    is_document = "id" in record and any(name in record for name in _CONTENT)
    if not is_document or options.worker or with_role(record, "worker"):
        return False
    questions = [name for name in _QUESTIONS if name in record]
    if not questions or not set(options.label) <= set(questions):
        return False
    if "Comments" in record:
        # A sheet that someone typed may have such columns too, but not just so and last.
        return isinstance(record["Comments"], list) or list(record)[-2:] == ["label", "Comments"]
    # Earlier releases wrote no comments, which leaves little to tell their files by.
    is_bare = len(record.keys() - {*questions, *_NO_DATA}) == 2
    is_list = isinstance(record[questions[0]], list)
    return is_bare and is_list and (options.worker_from_file or "relations" in record)


def _read(file: Loaded, options: FileOptions) -> Layout:
    if "annotation_approver" in file.first_records[0] and "annotations" in file.first_records[0]:
        return layout_of("a doccano export", _by_user(file), options, item="id", worker="user")
    layout = layout_of("a doccano export", _answers(file), options, item="id", worker=_MEMBER)
    return replace(layout, lists_unseen=True, roles={"worker": "the file's name"})


def _answers(file: Loaded) -> Iterator[Answer]:
    for record in file.records():
        fields = {name: record[name] for name in record if name not in (*_QUESTIONS, *_NO_DATA)}
        for name in (name for name in _QUESTIONS if name in record):
            label, kind = _label(record[name], record.get("relations") or [])
            yield Answer(fields | {_MEMBER: file.owner}, name, label, kind)


def _label(value: Any, relations: list[Record]) -> tuple[Any, str | None]:
    """An answer in its JSON form, and its kind if it shows one."""
    if isinstance(value, str):
        # CSV joins classes with #, which is also the end of a name such as C#.
        return re.split(r"(?<=.)#(?=[^#])", value) if value else None, PICKS
    if not value or not isinstance(value, list):
        return value, None
    if not isinstance(value[0], dict | list):
        return value, PICKS
    if isinstance(value[0], list) or "start_offset" in value[0]:
        return _with_relations(value, relations), "spans"
    if "points" in value[0]:
        return [_polygon(region) for region in value], "masks"
    return value, "boxes"


def _with_relations(spans: list[Any], relations: list[Record]) -> list[Any]:
    positions = {span.get("id"): n for n, span in enumerate(as_records(spans) or ())}
    outgoing = defaultdict(list)
    for relation in relations:
        if relation["from_id"] in positions and relation["to_id"] in positions:
            link = {"to": positions[relation["to_id"]], "label": relation["type"]}
            outgoing[positions[relation["from_id"]]].append(link)
    return [
        span | {"relations": outgoing[n]} if n in outgoing else span for n, span in enumerate(spans)
    ]


def _polygon(region: Record) -> Record:
    points = region["points"]
    return {"label": region["label"], "points": list(zip(points[::2], points[1::2], strict=False))}


def _by_user(file: Loaded) -> Iterator[Answer]:
    """The early form, in which each of a document's classes or spans names its user."""
    for record in file.records():
        fields = {name: record[name] for name in record if name not in _NO_DATA}
        marks = defaultdict(list)
        for mark in record["annotations"]:
            is_span = "start_offset" in mark
            marks[mark["user"]].append(mark if is_span else mark.get("label", mark.get("text")))
        for user, own in marks.items():
            yield Answer(fields | {"user": user}, "label", *_label(own, []))


READER = TableReader(_recognises, _read)
