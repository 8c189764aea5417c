"""A spec's `require`: the least that each question's figures must reach."""

from collections.abc import Mapping
from typing import Any

from aggregation_hub.model.review import DONE
from aggregation_hub.result.verdict import verdict_of
from aggregation_hub.wording import quoted

_WHY_UNKNOWN = {
    "alpha": "no item has two answers, or all answers are the same",
    "accuracy": "it takes gold or an audit",
}


def measures_of(quality: Mapping[str, Any]) -> dict[str, float | None]:
    """A question's value of each measure that can be required, or None where it has none."""
    alpha, progress = quality["agreement"].get("alpha"), quality["progress"]
    return {
        "alpha": alpha and alpha["value"],
        "accuracy": _accuracy(quality),
        "done": round(sum(progress[status] for status in DONE) / sum(progress.values()), 4),
    }


def _accuracy(quality: Mapping[str, Any]) -> float | None:
    """The measured accuracy, unless it rests on too few items and there is an estimate."""
    measured, estimate = quality["cross_validated_accuracy"], quality["estimated_accuracy"]
    is_enough = quality["calibrated"] or verdict_of(quality).evidence == "cross_validated_accuracy"
    accuracy: float | None = measured["value"] if measured and is_enough else estimate
    return measured["value"] if accuracy is None and measured else accuracy


def check_requirements(
    questions: Mapping[str, Any], required: Mapping[str, float]
) -> dict[str, Any]:
    """The part of the verdict on requirements. One that cannot be measured is not met."""
    checks = []
    for name, question in questions.items():
        measures = measures_of(question["quality"])
        for measure, least in required.items():
            value = measures[measure]
            met = value is not None and value >= least
            checks.append(
                {"measure": measure, "question": name, "least": least, "value": value, "met": met}
            )
    return {"met": all(check["met"] for check in checks), "requirements": checks}


def describe_requirement(check: Mapping[str, Any]) -> str:
    """One of the verdict's `requirements` as a sentence."""
    measure, value = check["measure"], check["value"]
    found = f"cannot be measured: {_WHY_UNKNOWN[measure]}" if value is None else f"is {value:g}"
    return (
        f"Requirement {'met' if check['met'] else 'not met'}: {measure} of "
        f"{quoted(check['question'])} must be at least {check['least']:g}, and {found}."
    )


def unmet_requirements(record: Mapping[str, Any]) -> list[str]:
    """A sentence on each requirement that a run did not meet."""
    checks = record.get("verdict", {}).get("requirements", ())
    return [describe_requirement(check) for check in checks if not check["met"]]
