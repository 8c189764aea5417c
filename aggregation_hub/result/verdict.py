"""How good the labels are, in one word that rests on one figure of `run.json`."""

from collections.abc import Mapping
from typing import Any, NamedTuple

GRADES = ("poor", "unknown", "fair", "good")
"""From the worst to the best. A run has the worst of its questions' grades."""

WEAK_ALPHA = 0.667
"""Below this, by the usual convention, agreement is too weak to draw conclusions from."""
GOOD_ALPHA = 0.8
"""From this on, by the same convention of Krippendorff's, the answers can be relied on."""

# The thresholds below are our own rules of thumb.
_LEAST = {
    "cross_validated_accuracy": {"good": 0.92, "fair": 0.8},
    # Stricter than on gold, because an estimate misses the mistakes that workers share.
    "estimated_accuracy": {"good": 0.95, "fair": 0.85},
    "alpha": {"good": GOOD_ALPHA, "fair": 0.5},
}
"""For each kind of evidence, the least value that earns a grade."""
_CHANCE_ALPHA = 0.1
"""Below this, a method has too little agreement to go on, and its own estimate is ignored."""
_VAGUE_INTERVAL = 0.45
"""An interval for alpha that is wider than this spans several grades."""
_ENOUGH_GOLD = 30
"""With fewer gold items, a measured accuracy is too uncertain to grade by, unless it is dire."""
_FEWEST_TO_REFUTE = 2
"""One miss alone may be a slip in the gold."""


class Verdict(NamedTuple):
    grade: str
    evidence: str | None = None
    """The name of the figure that the grade rests on. An unknown grade has none."""
    value: float | None = None


def verdict_of_run(questions: Mapping[str, Any]) -> dict[str, Any]:
    """The `verdict` of `run.json`: that of the worst question, and then each question's own."""
    verdicts = {name: verdict_of(each["quality"])._asdict() for name, each in questions.items()}
    worst = min(verdicts, key=lambda name: GRADES.index(verdicts[name]["grade"]))
    return {**verdicts[worst], "question": worst, "questions": verdicts}


def verdict_of(quality: Mapping[str, Any]) -> Verdict:
    """The verdict on one question, by its gold if that tells enough, and else by its answers."""
    by_answers, gold = _by_answers(quality), quality["cross_validated_accuracy"]
    if gold and (gold["items"] >= _ENOUGH_GOLD or _refutes(gold, by_answers.grade)):
        return _graded("cross_validated_accuracy", gold["value"])
    return by_answers


def _refutes(gold: Mapping[str, Any], grade: str) -> bool:
    """Whether even the upper end of the gold's interval falls short of what the answers suggest."""
    least = _LEAST["cross_validated_accuracy"]["good" if grade == "good" else "fair"]
    return bool(gold["items"] >= _FEWEST_TO_REFUTE and gold["high"] < least)


def _by_answers(quality: Mapping[str, Any]) -> Verdict:
    alpha, estimate = quality["agreement"].get("alpha"), quality["estimated_accuracy"]
    if not alpha or alpha["low"] is None or alpha["high"] - alpha["low"] > _VAGUE_INTERVAL:
        return Verdict("unknown")
    if estimate is None or alpha["value"] < _CHANCE_ALPHA:
        return _graded("alpha", alpha["value"])
    estimated = _graded("estimated_accuracy", estimate)
    # A method cannot see the errors that its workers share, so it does not vouch for itself alone.
    if estimated.grade == "good" and alpha["value"] < WEAK_ALPHA:
        return Verdict("fair", "alpha", alpha["value"])
    return estimated


def _graded(evidence: str, value: float) -> Verdict:
    earned = (grade for grade, least in _LEAST[evidence].items() if value >= least)
    return Verdict(next(earned, "poor"), evidence, value)
