"""The JSON Lines of Prodigy's `db-out`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from aggregation_hub import quoted
from aggregation_hub_adapters.formats.layout import Layout
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.loading.records import Record
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.readers.answer_rows import PICKS, Answer, layout_of

_ITEM, _WORKER = "hash", "_annotator_id"
_NO_DATA = ("answer", "accept", "options", "spans", "audio_spans", "tokens", "relations", "config")
_MARKING_VIEWS = ("ner_manual", "spans_manual", "pos_manual", "relations")
_ALL_ACCEPTED = (
    'Every answer is "accept". If workers marked or typed something too, name its field, as in '
    "--label spans."
)
_UNNAMED_SESSION = r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d"


def _recognises(file: Loaded, options: FileOptions) -> bool:
    return any("_input_hash" in record and "answer" in record for record in file.first_records)


def _read(file: Loaded, options: FileOptions) -> Layout:
    answers = (answer for task in file.records() for answer in _answers(task, file.owner, options))
    layout = layout_of("a Prodigy export", answers, options, item=_ITEM, worker=_WORKER)
    workers = layout.table[_WORKER].unique() if layout.labels else ()
    unnamed = [name for name in workers if re.fullmatch(_UNNAMED_SESSION, name)]
    if unnamed and not (options.worker_from_file or options.worker):
        warning = (
            f"Sessions without a name, such as {quoted(unnamed[0])}, each count as a worker. "
            "If each file is one person's, add --worker-from-file."
        )
        layout = replace(layout, warnings=[warning])
    if layout.labels and not options.label and _all_say_accept(layout):
        layout = replace(layout, warnings=[*layout.warnings, _ALL_ACCEPTED])
    return replace(layout, roles={"item": '"_input_hash", or "_task_hash" for a yes or no'})


def _all_say_accept(layout: Layout) -> bool:
    """Whether the yes or no was read where it only served to submit another answer."""
    labels = set(layout.table[layout.labels["label"]])
    return labels - {"ignore"} == {"accept"}


def _answers(task: Record, owner: str, options: FileOptions) -> Iterator[Answer]:
    """What a worker picked, marked or typed in a task, or else their yes or no to it."""
    given = _given(task)
    if options.label:
        given = {name: given.get(name, (task.get(name), None)) for name in options.label}
        given = {name: each for name, each in given.items() if each[0] is not None}
    is_verdict = list(given) == ["answer"]
    fields = {
        name: value
        for name, value in task.items()
        if name not in (*_NO_DATA, *given) and (not name.startswith("_") or name in options.worker)
    }
    # The task's hash covers what was suggested, which a yes or no is about and other answers edit.
    key = task.get("_task_hash") if is_verdict else None
    fields[_ITEM] = task["_input_hash"] if key is None else key
    fields[_WORKER] = task.get(_WORKER) or task.get("_session_id") or owner
    refusals = {"ignore": "skipped", "reject": "" if is_verdict else "rejected"}
    refused = refusals.get(task.get("answer", ""), "")
    for question, (label, kind) in given.items():
        yield Answer(fields, question, label, kind, refused, timestamp=task.get("_timestamp"))


def _given(task: Record) -> dict[str, tuple[Any, str | None]]:
    """Each question that a task's view asks, with the answer and its kind."""
    view = task.get("_view_id")
    view = task.get("view_id") if view == "review" else view
    answers: dict[str, tuple[Any, str | None]] = {}
    spans = task.get("spans") or []
    if task.get("options") or task.get("accept"):
        is_multiple = (task.get("config") or {}).get("choice_style") == "multiple"
        answers["accept"] = (task.get("accept") or [], "multilabel" if is_multiple else PICKS)
    is_marking = view == "blocks" and "spans" in task and not answers
    if view == "image_manual" or (is_marking and "image" in task):
        # A rectangle lists its corners too, so one polygon makes all the shapes masks.
        answers["spans"] = (spans, None if all("width" in each for each in spans) else "masks")
    elif view == "audio_manual":
        answers["audio_spans"] = (task.get("audio_spans") or [], "segments")
    elif view in _MARKING_VIEWS or (view in ("blocks", None) and task.get("tokens")):
        answers["spans"] = (spans, "spans")
    if "user_input" in task:
        answers["user_input"] = (task["user_input"], "text")
    return answers or {"answer": (task.get("answer"), None)}


READER = TableReader(_recognises, _read)
