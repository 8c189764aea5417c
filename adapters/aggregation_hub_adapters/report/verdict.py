"""The first screen: how good the labels are, and what to do, in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from aggregation_hub import counted, quoted
from aggregation_hub_adapters.report.section import Section

WEAK_ALPHA = 0.667
"""Below this, by the usual convention, agreement is too weak to draw conclusions from."""

GOOD_ALPHA = 0.8
"""From this on, by the same convention of Krippendorff's, the answers can be relied on."""

# The thresholds below are the report's own rules of thumb.
_FAIR_ALPHA = 0.5
"""Where alpha alone decides the grade, less than this is poor."""
_SLIGHT_ALPHA = 0.2
"""Below this, agreement is described as little better than chance."""
_CHANCE_ALPHA = 0.1
"""Below this, a method has too little agreement to go on, and its own estimate is ignored."""
_VAGUE_INTERVAL = 0.45
"""An interval for alpha that is wider than this spans several grades."""
_ENOUGH_GOLD = 30
"""With fewer gold items, a measured accuracy is too uncertain to grade by."""
_GOOD_ON_GOLD, _FAIR_ON_GOLD = 0.92, 0.8
_GOOD_ESTIMATE, _FAIR_ESTIMATE = 0.95, 0.85
"""Stricter than on gold, because an estimate misses the mistakes that workers share."""
_FEWEST_CONFUSED, _LEAST_CONFUSED_SHARE = 5, 0.05
"""A confusion with fewer answers, or a smaller share, is not worth changing guidelines for."""
_MAX_NAMED = 3
_GRADES = {
    "poor": "need work",
    "unknown": "cannot be judged yet",
    "fair": "are usable, with some review",
    "good": "look good",
}


class Step(NamedTuple):
    """One thing to do."""

    action: str
    detail: str


def grade(quality: Mapping[str, Any]) -> str:
    """One of good, fair, poor and unknown, from the best evidence that there is."""
    gold, alpha = quality["cross_validated_accuracy"], quality["agreement"].get("alpha")
    if gold and gold["items"] >= _ENOUGH_GOLD:
        return _by_thresholds(gold["value"], good=_GOOD_ON_GOLD, fair=_FAIR_ON_GOLD)
    if not alpha or _is_vague(alpha):
        return "unknown"
    if quality["estimated_accuracy"] is None or alpha["value"] < _CHANCE_ALPHA:
        return _by_thresholds(alpha["value"], good=GOOD_ALPHA, fair=_FAIR_ALPHA)
    # A method cannot see the errors that its workers share, so it does not vouch for itself alone.
    estimated = _by_thresholds(
        quality["estimated_accuracy"], good=_GOOD_ESTIMATE, fair=_FAIR_ESTIMATE
    )
    return "fair" if estimated == "good" and alpha["value"] < WEAK_ALPHA else estimated


def _is_vague(alpha: Mapping[str, Any]) -> bool:
    return bool(alpha["low"] is None or alpha["high"] - alpha["low"] > _VAGUE_INTERVAL)


def _by_thresholds(value: float, *, good: float, fair: float) -> str:
    return "good" if value >= good else "fair" if value >= fair else "poor"


def headline(grades: Sequence[str]) -> tuple[str, str]:
    """The worst of the questions' grades, and a sentence that says so."""
    worst = min(grades, key=list(_GRADES).index)
    if len(set(grades)) == 1:
        return worst, f"The labels {_GRADES[worst]}."
    return (
        worst,
        f"The labels of {grades.count(worst)} of {len(grades)} questions {_GRADES[worst]}.",
    )


def explain(quality: Mapping[str, Any]) -> Iterator[str]:
    """Sentences on the evidence for one question's grade."""
    if gold := quality["cross_validated_accuracy"]:
        yield (
            f"Cross-validated on {counted(gold['items'], 'gold item')}, they are "
            f"{gold['value']:.0%} right (between {gold['low']:.0%} and {gold['high']:.0%})."
        )
    elif (estimate := quality["estimated_accuracy"]) is not None:
        yield (
            f"Going by the answers alone, about {min(estimate, 0.99):.0%} are right. "
            "Mistakes that most workers share would not show in that figure."
        )
    if "alpha" not in quality["agreement"]:
        yield "No item has two answers, so the workers cannot be compared."
    elif not (alpha := quality["agreement"]["alpha"]):
        yield "Every item with two answers got one and the same label, which tells nothing."
    elif _is_vague(alpha):
        yield "Too few items have two answers to tell how well the workers agree."
    elif alpha["value"] >= GOOD_ALPHA:
        yield "The workers agree well."
    elif alpha["value"] >= WEAK_ALPHA:
        yield "The workers mostly agree."
    elif alpha["value"] >= _SLIGHT_ALPHA:
        yield "The workers often disagree, so one answer alone is not to be trusted."
    else:
        yield "The workers agree little more than they would by chance."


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
        )
    yield from _about_workers(sections)
    yield from _about_guidelines(sections)
    if unsettled := sum(section.unsettled for section in sections):
        settled = sum(quality["settled"] for quality in qualities)
        yield Step(
            f"Spend further answers on the {counted(unsettled, 'label')} not yet settled.",
            f"The other {settled:,} need no more." if settled else "None is settled so far.",
        )
    if not any(quality["cross_validated_accuracy"] for quality in qualities):
        yield Step(
            "Add gold: 50 or more items, picked at random, whose label you know.",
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
