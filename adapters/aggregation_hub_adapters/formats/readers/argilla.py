"""Argilla's records, nested or flat, and the data sets that it pushes to Hugging Face."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

from aggregation_hub_adapters.formats.cells import as_records
from aggregation_hub_adapters.formats.columns import plain
from aggregation_hub_adapters.formats.layout import Layout, unpacking
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.loading.records import Record
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.readers.answer_rows import Answer, layout_of

_NAME = "an Argilla export"
_USERS = ".responses.users"
_OWN = ("status", "_server_id", "responses", "suggestions", "vectors", "fields", "metadata")
_NO_STATUS = (
    "Argilla's nested records do not mark drafts and discarded responses, so any count as answers. "
    "To leave them out, export with flatten=True."
)


def _recognises(file: Loaded, options: FileOptions) -> bool:
    return any(map(_is_record, file.first_records))


def _is_record(record: Record) -> bool:
    is_nested = "responses" in record and isinstance(record.get("fields"), dict)
    is_flat = any(str(name).endswith(_USERS) for name in record)
    return (
        is_nested
        or is_flat
        or "_server_id" in record
        or any(map(_lists_responses, record.values()))
    )


def _lists_responses(value: Any) -> bool:
    first = next(iter(as_records(value) or ()), {})
    return first.keys() == {"user_id", "value", "status"}


def _read(file: Loaded, options: FileOptions) -> Layout:
    # Flags may name the columns of the flat form.
    worker = next((name for name in options.worker if name.endswith(_USERS)), "user_id")
    labels = tuple(name.removesuffix(".responses") for name in options.label)
    with unpacking(_NAME):
        answers = list(_answers(file, worker))
        rankings = _rankings(answers)
    options = options.model_copy(update={"label": labels})
    layout = layout_of(_NAME, answers, options, item="id", worker=worker)
    if any(isinstance(record.get("responses"), dict) for record in file.first_records):
        layout = replace(layout, warnings=[*layout.warnings, _NO_STATUS])
    return replace(layout, kinds={**layout.kinds, **dict.fromkeys(rankings, "ranking")})


def _answers(file: Loaded, worker: str) -> Iterator[Answer]:
    for number, record in enumerate(file.records(), 1):
        responses = list(_responses(record))
        fields = _fields(record, {question for question, _ in responses})
        ids = (record.get(name) for name in ("external_id", "id", "_server_id"))
        fields["id"] = next((each for each in ids if each not in (None, "")), number)
        for question, response in responses:
            label, kind = _label(response.get("value"))
            status = plain(str(response.get("status") or "submitted"))
            yield Answer(
                fields | {worker: response.get("user_id")},
                question,
                label,
                kind,
                refused="" if status == "submitted" else status,
                timestamp=response.get("updated_at"),
            )


def _fields(record: Record, questions: set[str]) -> Record:
    """A record's own data, without what it has about the questions."""
    fields = {
        name: value
        for name, value in record.items()
        if name not in (*_OWN, *questions, "external_id")
        and not any(mark in name for mark in (".responses", ".suggestion", "-suggestion"))
        and value != []
    }
    for group in (record.get("metadata"), record.get("fields")):
        fields |= group if isinstance(group, dict) else {}
    return fields


def _responses(record: Record) -> Iterator[tuple[str, Record]]:
    """Each question's name with a response to it, as `user_id`, `value` and perhaps `status`."""
    nested = record.get("responses") if isinstance(record.get("fields"), dict) else None
    if isinstance(nested, dict):
        yield from ((question, each) for question in nested for each in nested[question] or ())
    for response in nested if isinstance(nested, list) else ():
        # The API has a response for each user, with the values of all questions.
        values = response.get("values") or {}
        yield from ((question, response | values[question]) for question in values)
    for name, value in record.items():
        if name.endswith(_USERS) and value:
            question = name.removesuffix(_USERS)
            answers = record[f"{question}.responses"]
            statuses = record.get(f"{question}.responses.status") or repeat(None, len(value))
            for user, answer, status in zip(value, answers, statuses, strict=True):
                yield question, {"user_id": user, "value": answer, "status": status}
        elif _lists_responses(value):
            yield from ((name, response) for response in as_records(value) or ())


def _label(value: Any) -> tuple[Any, str | None]:
    """A response's value in its JSON form, and its kind if the value shows it."""
    if type(value) is int:
        return value, "rating"
    if not (members := as_records(value)):
        return value if members is None else [], None
    if "rank" not in members[0]:
        return members, "spans"
    ranked = [member for member in members if member["rank"] is not None]
    return [member["value"] for member in sorted(ranked, key=lambda each: each["rank"])], "ranking"


def _rankings(answers: Sequence[Answer]) -> list[str]:
    """The questions whose lists always have the same members, but not in the same order."""
    lists = defaultdict(set)
    for answer in answers:
        if answer.kind is None and isinstance(answer.label, list):
            lists[answer.question].add(tuple(answer.label))
    return [
        question
        for question, orders in lists.items()
        if len(orders) > 1 and len(set(map(frozenset, orders))) == 1
    ]


READER = TableReader(_recognises, _read)
