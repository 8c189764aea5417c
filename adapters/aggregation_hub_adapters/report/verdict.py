"""Puts the host's verdict, and the one figure that it rests on, into words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aggregation_hub import counted
from aggregation_hub.provisional import GOOD_ALPHA, WEAK_ALPHA
from aggregation_hub_adapters.report.section import Section
from aggregation_hub_adapters.report.templating import percent

_SLIGHT_ALPHA = 0.2
"""Below this, agreement is described as little better than chance."""
_HIGHEST_ESTIMATE = 0.99
"""Answers alone can never show that every label is right."""
_GRADES = {
    "poor": "need work",
    "unknown": "cannot be judged yet",
    "fair": "are usable, with some review",
    "good": "look good",
}


def headline(verdict: Mapping[str, Any]) -> str:
    """The run's grade as a sentence."""
    grades = [each["grade"] for each in verdict["questions"].values()]
    worst = verdict["grade"]
    if len(set(grades)) == 1:
        return f"The labels {_GRADES[worst]}."
    return f"The labels of {grades.count(worst)} of {len(grades)} questions {_GRADES[worst]}."


def figure(verdict: Mapping[str, Any]) -> tuple[str, str] | None:
    """The figure that a question's grade rests on, and its name."""
    match verdict["evidence"]:
        case "cross_validated_accuracy":
            return percent(verdict["value"]), "measured accuracy"
        case "estimated_accuracy":
            return f"≈{percent(min(verdict['value'], _HIGHEST_ESTIMATE))}", "estimated accuracy"
        case "alpha":
            return f"{verdict['value']:z.2f}", "agreement (alpha)"
    return None


def explain(section: Section) -> Iterator[str]:
    """Sentences on the evidence for one question's grade. They give no other figure."""
    evidence, value = section.verdict["evidence"], section.verdict["value"]
    gold = section.quality["cross_validated_accuracy"]
    noun = "gold or audited item" if section.quality["audit"]["decided"] else "gold item"
    if evidence == "cross_validated_accuracy":
        outcome = "right" if section.values.right_or_wrong else "similar to the truth"
        yield (
            f"That rests on {counted(gold['items'], noun)}. With their labels hidden, "
            f"the consensus was {value:.0%} {outcome} "
            f"(between {gold['low']:.0%} and {gold['high']:.0%})."
        )
        return
    if evidence == "estimated_accuracy":
        low, high = (section.quality[f"estimated_accuracy_{end}"] for end in ("low", "high"))
        also = "and the gold" if section.quality["calibrated"] else "alone"
        yield (
            f"That rests on an estimate from the answers {also}: "
            f"about {min(value, _HIGHEST_ESTIMATE):.0%} are right "
            f"(between {min(low, _HIGHEST_ESTIMATE):.0%} and {high:.0%}). "
            "The more mistakes the workers share, the nearer the truth is to the lower figure."
        )
    elif evidence == "alpha":
        yield f"That rests on the workers' agreement, an alpha of {value:z.2f}: {_agreeing(value)}."
    else:
        yield _why_unknown(section.quality["agreement"])
    if gold:
        yield f"With only {counted(gold['items'], noun)}, accuracy cannot be measured yet."


def _agreeing(alpha: float) -> str:
    if alpha >= GOOD_ALPHA:
        return "they agree well"
    if alpha >= WEAK_ALPHA:
        return "they mostly agree"
    if alpha >= _SLIGHT_ALPHA:
        return "they often disagree, so one answer alone is not to be trusted"
    return "they agree little more than they would by chance"


def _why_unknown(agreement: Mapping[str, Any]) -> str:
    if "alpha" not in agreement:
        return "No item has two answers, so the workers cannot be compared."
    if not agreement["alpha"]:
        return "Every item with two answers got one and the same label, which tells nothing."
    return "Too few items have two answers to tell how well the workers agree."


def what_settled_means(qualities: Sequence[Mapping[str, Any]]) -> str:
    """How often the settled labels are to be right, and whether anything has checked that."""
    settling = [quality for quality in qualities if quality["progress"]["settled"]]
    if not settling:
        return ""
    claim = f"Settled labels are to be {100 * settling[0]['target']:g}% right on average."
    if not (unchecked := sum(not quality["calibrated"] for quality in settling)):
        return f"{claim} That is checked against the items whose label is known."
    where = "That" if unchecked == len(settling) else f"For {counted(unchecked, 'question')}, that"
    return f"{claim} {where} is only the model's opinion: no audit or gold has checked it yet."
