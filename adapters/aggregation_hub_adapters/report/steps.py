"""What to do next, in words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aggregation_hub import counted, quoted
from aggregation_hub.provisional import GOOD_ALPHA, suggested_audit
from aggregation_hub_adapters.report.section import Section

_FEWEST_CONFUSED, _LEAST_CONFUSED_SHARE = 5, 0.05
"""A confusion with fewer answers, or a smaller share, is not worth changing guidelines for."""
_MAX_NAMED = 3


class Step(NamedTuple):
    """One thing to do, and the page to do it on, if there is one."""

    action: str
    detail: str
    link: str | None = None


def next_steps(sections: Sequence[Section]) -> Iterator[Step]:
    """What to do about all the questions, most pressing first."""
    qualities = [section.quality for section in sections]
    review = {
        reason: count
        for reason in qualities[0]["review"]
        if (count := sum(quality["review"][reason] for quality in qualities))
    }
    if review:
        reasons = ", ".join(f"{reason} ({count:,})" for reason, count in review.items())
        yield Step(
            f"Review {counted(sum(review.values()), 'label')}, from the top of the queue.",
            f"{'The reasons' if len(review) > 1 else 'The reason'}: {reasons}.",
            link="review.html",
        )
    if waiting := sum(quality["progress"]["needs_answer"] for quality in qualities):
        yield Step(
            f"Get one more answer on {counted(waiting, 'item')}.",
            "label_next.csv lists first those that gain most from it.",
        )
    yield from _about_workers(sections)
    yield from _about_guidelines(sections)
    if not any(quality["calibrated"] or quality["audit"]["open"] for quality in qualities):
        share = suggested_audit(sum(qualities[0]["progress"].values()))
        yield Step(
            f"Check a random sample, with an audit (--audit {share}) or with gold items.",
            "It turns estimates into a measured accuracy.",
        )


def _about_workers(sections: Sequence[Section]) -> Iterator[Step]:
    flags: dict[str, dict[str, None]] = {}
    for section in sections:
        for worker, found in section.flags.items():
            flags.setdefault(worker, {}).update(dict.fromkeys(found.split(", ")))
    if flags:
        named = [
            f"{quoted(worker)} ({', '.join(flags[worker])})" for worker in list(flags)[:_MAX_NAMED]
        ]
        more = f" and {len(flags) - _MAX_NAMED:,} more" if len(flags) > _MAX_NAMED else ""
        yield Step(
            f"Look into {counted(len(flags), 'flagged worker')}.", f"{', '.join(named)}{more}."
        )


def _about_guidelines(sections: Sequence[Section]) -> Iterator[Step]:
    weak = [section for section in sections if section.confusions and section.alpha < GOOD_ALPHA]
    if not weak:
        return
    section = min(weak, key=lambda section: section.alpha)
    worst = max(section.confusions[:_MAX_NAMED], key=lambda confusion: confusion["share"])
    if worst["answers"] < _FEWEST_CONFUSED or worst["share"] < _LEAST_CONFUSED_SHARE:
        return
    wanted, given = quoted(worst["consensus"]), quoted(worst["label"])
    topic = " and ".join(quoted(name) for name in (worst["consensus"], worst["label"]) if name)
    where = f" in {quoted(section.name)}" if len(sections) > 1 else ""
    if not worst["consensus"]:
        detail = f"{worst['share']:.0%} of the answers add {given} where the consensus has none."
    else:
        fault = f"say {given}" if worst["label"] else "miss it"
        detail = f"Where the consensus has {wanted}, {worst['share']:.0%} of the answers {fault}."
    yield Step(f"Sharpen the guidelines on {topic}{where}.", detail)
