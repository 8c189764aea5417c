"""The items that workers left comments on, for the report. Most of them are in no queue."""

from typing import NamedTuple

from aggregation_hub_adapters.formats.subjects import Field, Subjects

_MAX_ITEMS = 50


class Commented(NamedTuple):
    item: str
    link: str | None
    fields: list[Field]
    """What the item is, for a reader who does not know its id."""
    comments: list[tuple[str, str]]


def most_commented(subjects: Subjects, question: str) -> list[Commented]:
    """The items with the most comments, as workers saw them for `question`."""
    counts = subjects.dataset.comments["item"].value_counts().sort_index()
    items = counts.sort_values(ascending=False, kind="stable").index[:_MAX_ITEMS]
    return [
        Commented(
            item, subjects.link(item), subjects.fields(item, question)[:1], subjects.comments(item)
        )
        for item in items
    ]
