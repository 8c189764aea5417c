"""A run in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from aggregation_hub.wording import by_reason, counted, quoted


@dataclass(frozen=True)
class Delivery:
    """What one sink changed, and the error that stopped it, if any."""

    sink: str
    changes: tuple[str, ...]
    error: str | None = None


def summarize(record: Mapping[str, Any], deliveries: Sequence[Delivery], *, dry_run: bool) -> str:
    """What was read, what was dropped and why, what was decided, and what was written."""
    counts = record["counts"]
    lines = [
        f"Read {record['source']}.",
        f"Used {counted(counts['answers'], 'answer')} by {counted(counts['workers'], 'worker')} "
        f"on {counted(counts['items'], 'item')}.",
    ]
    if dropped := record["dropped"]:
        lines.append(f"Dropped {sum(dropped.values()):,}: {by_reason(dropped)}.")
    for name, question in record["questions"].items():
        lines.extend(_question(name, question))
    lines.extend(f"Warning: {warning}" for warning in record["warnings"])
    for delivery in deliveries:
        lines.extend(_delivery(delivery, dry_run))
    return "\n".join(lines)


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
        yield from (f"  {line}" for line in _quality(question["quality"], counts["items"]))


def _quality(quality: Mapping[str, Any], items: int) -> Iterator[str]:
    if alpha := quality["agreement"].get("alpha"):
        yield f"Workers' agreement beyond chance (Krippendorff's alpha): {alpha['value']:.2f}."
    if gold := quality["cross_validated_accuracy"]:
        yield (
            f"Cross-validated accuracy on {counted(gold['items'], 'gold item')}: "
            f"{gold['value']:.0%} (95% interval {gold['low']:.0%} to {gold['high']:.0%})."
        )
    elif (estimate := quality["estimated_accuracy"]) is not None:
        yield f"Estimated accuracy, from the answers alone: {min(estimate, 0.99):.0%}."
    yield (
        f"{counted(sum(quality['review'].values()), 'item')} to review, "
        f"{quality['settled']:,} of {items:,} settled, "
        f"{counted(quality['workers']['flagged'], 'worker')} flagged."
    )


def _delivery(delivery: Delivery, dry_run: bool) -> Iterator[str]:
    if delivery.changes:
        yield f"{'Would write' if dry_run else 'Wrote'} ({delivery.sink}):"
        yield from (f"  {change}" for change in delivery.changes)
    elif not delivery.error:
        yield f"Nothing to write ({delivery.sink}): it is up to date."
    if delivery.error:
        yield f"Failed ({delivery.sink}): {delivery.error}"
