"""review.html: the queue, item by item, for a reviewer to decide by keyboard."""

import base64
import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from aggregation_hub import RunResult
from aggregation_hub.provisional import AnyPath, decision_rows, review_policy
from aggregation_hub_adapters.formats.loading import read_table
from aggregation_hub_adapters.report.cases import MAX_ANSWERS, Answer, Case, Presenter
from aggregation_hub_adapters.report.excerpts import rows_of
from aggregation_hub_adapters.report.pictures import Gallery, Pictures
from aggregation_hub_adapters.report.templating import asset, template, within

_TEXT_LIMIT = 20_000
"""A reviewer has to read the whole item, so only a very long text is cut."""
_ROOM_FOR_ITEMS, _ROOM_FOR_PICTURES = 8_000_000, 12_000_000
"""In bytes. Together they still fit in a mail."""
_MAX_PICTURES = 250
"""Half of what a run embeds, which leaves the other half to the workers' pages."""


def render_review(
    result: RunResult, presenters: Mapping[str, Presenter], pictures: Pictures, limit: int
) -> str:
    """The page with the top `limit` items of the queue, or with fewer if they are heavy."""
    gallery = Gallery(pictures, _ROOM_FOR_PICTURES)
    items = list(within(_ROOM_FOR_ITEMS, _items(result, presenters, gallery, limit)))
    project = json.dumps([result.name, result.dataset.description, list(result.questions)])
    script = asset("review.js")
    return template("review.html").render(
        record=result.record,
        items=items,
        gallery=gallery,
        long_lists={
            _list_id(name): [(each.values.to_text(label), each.words(label, 0)) for label in labels]
            for name, each in presenters.items()
            if len(labels := _classes(each)) > MAX_ANSWERS
        },
        data={"project": _digest(project), "earlier": _earlier_decisions(result)},
        script=script,
        script_digest=_digest(script),
    )


def _items(
    result: RunResult, presenters: Mapping[str, Presenter], gallery: Gallery, limit: int
) -> Iterator[str]:
    queue = rows_of(result.review[["item", "question", "reason", "confidence"]].iloc[:limit])
    item_ids = [row["item"] for row in queue]
    codes = cache(lambda question: presenters[question].fetch(item_ids))
    classes = cache(lambda question: _classes(presenters[question]))
    page = template("review_item.html")
    for row in queue:
        if gallery.is_full or len(gallery.shown) >= _MAX_PICTURES:
            return
        question = row["question"]
        presenter, item = presenters[question], codes(question)[row["item"]]
        case = presenter.disputed(item, gallery, _TEXT_LIMIT)
        yield page.render(
            row=row,
            case=case,
            options=_options(presenter, item, case, classes(question)),
            presenter=presenter,
            text_limit=_TEXT_LIMIT,
            long_list=_list_id(question) if len(classes(question)) > MAX_ANSWERS else None,
            names_question=len(presenters) > 1,
        )


def _classes(presenter: Presenter) -> list[Any]:
    """Every label there is, for a kind that has a fixed set of them."""
    values = presenter.values
    if not values.one_class:
        return []
    labels = set(values.labels)
    for name in presenter.annotations.declared_labels:
        with suppress(ValueError):
            labels.add(values.parse(name))
    return sorted(labels)


def _options(presenter: Presenter, item: int, case: Case, classes: list[Any]) -> list[Answer]:
    """What there is to pick. A few classes keep their places, and so their keys, on every item."""
    if not 0 < len(classes) <= MAX_ANSWERS:
        return case.answers
    given = {answer.label: answer for answer in case.answers}
    return [
        given.get(label) or Answer(label, presenter.words(label, item), ())
        for label in dict.fromkeys([*classes, *given])
    ]


def _earlier_decisions(result: RunResult) -> list[list[str]]:
    """The rows of the run's own table of decisions. The download replaces it, so it keeps them."""
    table = review_policy(result).decisions
    if isinstance(table, AnyPath):
        table = read_table(table) if table.exists() else None
    if table is None:
        return []
    only_question = next(iter(result.questions))
    return [
        [row["item"], row["question"] or only_question, row["decision"]]
        for row in rows_of(decision_rows(table, "the decisions"))
    ]


def _list_id(question: str) -> str:
    return f"labels-{_digest(question)}"


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
