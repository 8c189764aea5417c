"""report.html: how far the job is, how good the labels are, and what to do."""

from collections.abc import Mapping, Sequence
from operator import attrgetter

from aggregation_hub import RunResult
from aggregation_hub.provisional import Trend, describe_requirement
from aggregation_hub_adapters.report import verdict
from aggregation_hub_adapters.report.cases import Presenter
from aggregation_hub_adapters.report.comments import most_commented
from aggregation_hub_adapters.report.excerpts import Excerpts
from aggregation_hub_adapters.report.pictures import Gallery, Pictures
from aggregation_hub_adapters.report.section import Room, Section
from aggregation_hub_adapters.report.steps import next_steps
from aggregation_hub_adapters.report.templating import template
from aggregation_hub_adapters.report.trend import lines_of
from aggregation_hub_adapters.report.workers import FOLDER, page_name

_FEW_SECTIONS = 5
"""With more questions, each is shorter and folded, and the weakest come first."""
_MAX_SECTIONS = 50
_ROOM_FOR_ITEMS, _ROOM_FOR_PICTURES = 1_000_000, 2_000_000
"""In bytes, for all the queues together and for the pictures. They keep the page under 5 MB."""


def render_report(
    result: RunResult,
    presenters: Mapping[str, Presenter],
    pictures: Pictures,
    workers: Sequence[str],
    trend: Trend | None,
) -> str:
    """The whole page, with links to the pages of `workers`."""
    excerpts, many = Excerpts(result), len(presenters) > _FEW_SECTIONS
    share = _ROOM_FOR_ITEMS // min(len(presenters), _MAX_SECTIONS)
    room = Room(workers=15, items=10, mistakes=2, text=600, length=share)
    if many:
        room = room._replace(workers=6, items=3, mistakes=0)
    gallery = Gallery(pictures, _ROOM_FOR_PICTURES)
    sections = [Section(excerpts, each, gallery, room) for each in presenters.values()]
    shown = sorted(sections, key=attrgetter("alpha"))[:_MAX_SECTIONS] if many else sections
    first = next(iter(presenters.values()))
    return template("report.html").render(
        record=result.record,
        verdict=verdict,
        steps=list(next_steps(sections)),
        sections=shown,
        describe_requirement=describe_requirement,
        trend=trend,
        trend_lines=lines_of(trend, [section.name for section in shown]) if trend else [],
        many=many,
        gallery=gallery,
        commented=most_commented(first.subjects, first.question.name),
        comment_count=len(result.dataset.comments),
        worker_pages={worker: f"{FOLDER}/{page_name(worker)}" for worker in workers},
    )
