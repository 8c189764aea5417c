"""A run in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from aggregation_hub.model.review import DONE, USED_AS_DECISION, suggested_audit
from aggregation_hub.quality import MIN_TO_CALIBRATE
from aggregation_hub.result.requirements import unmet_requirements
from aggregation_hub.wording import by_reason, counted, quoted


@dataclass(frozen=True)
class Delivery:
    """What one sink changed, and the error that stopped it, if any."""

    sink: str
    changes: tuple[str, ...]
    error: str | None = None


def summarize(record: Mapping[str, Any], deliveries: Sequence[Delivery], *, dry_run: bool) -> str:
    """How far the job is, what was read and dropped, what was found, and what was written."""
    counts = record["counts"]
    lines = [_progress(record["progress"])] if "progress" in record else []
    lines += [
        f"Read {record['source']}.",
        f"Used {counted(counts['answers'], 'answer')} by {counted(counts['workers'], 'worker')} "
        f"on {counted(counts['items'], 'item')}.",
    ]
    lines.extend(without_a_vote(record["dropped"]))
    for name, question in record["questions"].items():
        lines.extend(_question(name, question))
    lines.extend(f"Warning: {warning}" for warning in record["warnings"])
    for delivery in deliveries:
        lines.extend(_delivery(delivery, dry_run))
    return "\n".join([*lines, *unmet_requirements(record)])


def without_a_vote(by_cause: Mapping[str, int]) -> Iterator[str]:
    """A line on the answers that were decisions, and one on those that were dropped."""
    dropped = dict(by_cause)
    if decisions := dropped.pop(USED_AS_DECISION, 0):
        yield f"Took {counted(decisions, 'answer')} as the decision of a reviewer."
    if dropped:
        yield f"Dropped {sum(dropped.values()):,}: {by_reason(dropped)}."


def _progress(progress: Mapping[str, int]) -> str:
    """How many labels are done, and what the others need.

    >>> _progress(dict(gold=0, decided=5, settled=130, needs_answer=1, needs_review=14))
    'Done: 135 of 150 labels (5 decided, 130 settled). 1 needs an answer, and 14 need a reviewer.'
    """
    done = {status: progress[status] for status in DONE if progress[status]}
    how = f" ({by_reason(done)})" if done else ""
    line = f"Done: {sum(done.values()):,} of {counted(sum(progress.values()), 'label')}{how}."
    answers, reviews = progress["needs_answer"], progress["needs_review"]
    if not answers and not reviews:
        return f"{line} Nothing is open."
    return f"{line} {_needing(answers)} an answer, and {_needing(reviews)} a reviewer."


def _needing(count: int) -> str:
    return f"{count:,} {'needs' if count == 1 else 'need'}"


def _question(name: str, question: Mapping[str, Any]) -> Iterator[str]:
    chain = ", then ".join(step["use"] for step in question["chain"])
    counts = question["counts"]
    tied = f"{counts['tied']:,}" if counts["tied"] else "none"
    yield (
        f"Question {quoted(name)} ({question['kind']}): labelled "
        f"{counted(counts['items'], 'item')} with {chain}; {tied} tied."
    )
    yield from (f"  {note}" for note in question["notes"])
    if "quality" in question:
        yield from (f"  {line}" for line in _quality(question["quality"]))


def _quality(quality: Mapping[str, Any]) -> Iterator[str]:
    if alpha := quality["agreement"].get("alpha"):
        yield f"Workers' agreement beyond chance (Krippendorff's alpha): {alpha['value']:.2f}."
    if gold := quality["cross_validated_accuracy"]:
        noun = "gold or audited item" if quality["audit"]["decided"] else "gold item"
        yield (
            f"Cross-validated accuracy on {counted(gold['items'], noun)}: "
            f"{gold['value']:.0%} (95% interval {gold['low']:.0%} to {gold['high']:.0%})."
        )
    elif (estimate := quality["estimated_accuracy"]) is not None:
        low, high = min(quality["estimated_accuracy_low"], 0.99), quality["estimated_accuracy_high"]
        yield (
            f"Estimated accuracy, from the answers alone: {min(estimate, 0.99):.0%} "
            f"(between {low:.0%} and {high:.0%}; lower the more mistakes the workers share)."
        )
    progress = quality["progress"]
    yield (
        f"{counted(progress['needs_review'], 'item')} to review, "
        f"{progress['settled']:,} of {sum(progress.values()):,} settled, "
        f"{counted(quality['workers']['flagged'], 'worker')} flagged."
    )
    if progress["settled"]:
        yield _what_settled_means(quality)


def _what_settled_means(quality: Mapping[str, Any]) -> str:
    claim = f"Settled labels are to be {100 * quality['target']:g}% right on average."
    if quality["calibrated"]:
        return f"{claim} That is checked against the items whose label is known."
    share = suggested_audit(sum(quality["progress"].values()))
    remedy = f"Add gold, or an audit (--audit {share}), to check it."
    if waiting := quality["audit"]["open"]:
        remedy = f"The audit has {counted(waiting, 'item')} left to decide."
    elif quality["cross_validated_accuracy"]:
        remedy = f"Checking it takes at least {MIN_TO_CALIBRATE} gold or audited items."
    return f"{claim} That is only the model's opinion. {remedy}"


def _delivery(delivery: Delivery, dry_run: bool) -> Iterator[str]:
    if delivery.changes:
        yield f"{'Would write' if dry_run else 'Wrote'} ({delivery.sink}):"
        yield from (f"  {change}" for change in delivery.changes)
    elif not delivery.error:
        yield f"Nothing to write ({delivery.sink}): it is up to date."
    if delivery.error:
        yield f"Failed ({delivery.sink}): {delivery.error}"
