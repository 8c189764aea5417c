"""The kind `similarity`: are these two things alike?"""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from aggregation_hub.arrays import BoolArray, FloatArray
from aggregation_hub.errors import InputError, suggest
from aggregation_hub.kinds.choice import Choices
from aggregation_hub.kinds.simulation import slip
from aggregation_hub.wording import quoted

_OPPOSITES = {"1": "0", "yes": "no", "true": "false", "same": "different"}
_SIMULATED_GROUPS = 4


class Similarities(Choices):
    """A choice of two labels on a pair. `labels` is always (unlike, alike), in the users' words."""

    kind = "similarity"
    on_pairs = True
    reads_sortings = True
    examples = ("same", "different")

    @property
    def alike(self) -> BoolArray:
        """Whether each row says that its two members are alike."""
        return np.equal(self.codes, 1)

    @classmethod
    def of(
        cls, labels: Iterable[str], *, alike: str | None = None, declared: Sequence[str] = ()
    ) -> Self:
        """Reads `alike` as alike, or else 1, yes, true and same. Case does not matter."""
        rows = list(labels)
        words = sorted({*rows, *declared})
        meaning_alike = list(_OPPOSITES) if alike is None else [alike.lower()]
        yes = [word for word in words if word.lower() in meaning_alike]
        no = [word for word in words if word not in yes]
        unknown = [word for word in no if word.lower() not in _OPPOSITES.values()]
        if alike is not None and not yes and len(words) > 1:
            raise InputError(f"no answer is {quoted(alike)}. {suggest(alike, words)}")
        if unknown and not yes and alike is None:
            raise InputError(
                f"cannot tell which of {', '.join(map(quoted, words[:5]))} means alike. "
                "Name it with --alike, or with `alike` under the question in a spec."
            )
        if unknown and len({word.lower() for word in no}) > 1:
            raise InputError(
                f"a similarity has two answers, but {', '.join(map(quoted, no[:5]))} would all "
                "mean unlike. Merge them with --alias, or aggregate the question as a choice."
            )
        if not yes:
            counterparts = [word for word, other in _OPPOSITES.items() if [other] == no]
            yes = [alike] if alike else [*counterparts, "same"]
        spare = "same" if yes[0].lower() == "different" else "different"
        unlike = no[0] if no else _OPPOSITES.get(yes[0].lower(), spare)
        return cls(np.array([label in yes for label in rows], dtype=np.int64), (unlike, yes[0]))

    @classmethod
    def of_question(
        cls, labels: Sequence[str], *, alike: str | None, declared: Sequence[str]
    ) -> Self:
        return cls.of(labels, alike=alike, declared=declared)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """The codes mean the same in every part, whatever its words are."""
        return parts[0].with_codes(np.concatenate([part.codes for part in parts]))

    def similarity(self, other: Self) -> FloatArray:
        """By code, since another column, such as a model's, may have its own words."""
        return np.equal(self.codes, other.codes).astype(float)

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[str]:
        """The members take turns to join one of a few groups."""
        groups = np.asarray(items).reshape(-1, 2) % _SIMULATED_GROUPS
        return ["same" if left == right else "different" for left, right in groups]

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[str], accuracies: Sequence[float], random: Generator
    ) -> list[str]:
        return [
            slip(truth, ("same", "different"), accuracy, random)
            for truth, accuracy in zip(truths, accuracies, strict=True)
        ]
