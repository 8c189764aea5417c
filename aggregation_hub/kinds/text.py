"""The kind `text`: a transcription, or any free text."""

from collections.abc import Sequence
from typing import Any

from numpy.random import Generator

from aggregation_hub.errors import InputError
from aggregation_hub.kinds.simulation import pick, slip
from aggregation_hub.model.figures import Words
from aggregation_hub.model.values import Values

_MOST_CHARACTERS = 200_000
"""In one answer: about four hours of speech. Comparing two such texts takes up to three seconds."""
_SHORT_TEXT = 600
"""In characters. From here, the time to compare two texts grows with the square of their length."""
_USUAL_SIMILARITY = 0.7
"""Looking only for a similarity of at least this is three times as fast, so it is tried first."""
_SIMULATED_WORDS = [
    start + end for start in ("ka", "lo", "mi", "nu", "pe", "ra") for end in "abcdefgh"
]


class Texts(Values[str]):
    """One text per answer. Similarity is 1 less the share of characters to edit, in any case."""

    kind = "text"
    needs_all_labels = False
    expects = "text"

    @classmethod
    def parse(cls, text: str) -> str:
        if len(text) > _MOST_CHARACTERS:
            raise InputError(
                f"it has {len(text):,} characters, and the limit is {_MOST_CHARACTERS:,}"
            )
        return text.strip()

    @classmethod
    def draw(cls, label: str, reference: str) -> list[Words]:
        """The text, with the words that it adds to the reference and those that it lacks."""
        from rapidfuzz.distance import Indel

        words, expected = label.split(), reference.split()
        pieces = []
        for edit in Indel.opcodes(expected, words):
            own = " ".join(words[edit.dest_start : edit.dest_end])
            if edit.tag == "delete":
                pieces.append(Words(" ".join(expected[edit.src_start : edit.src_end]), "missing"))
            else:
                pieces.append(Words(own, "same" if edit.tag == "equal" else "added"))
        return pieces

    def compare(self, one: str, other: str) -> float:
        from rapidfuzz.distance import Levenshtein  # Other kinds need not wait for it.

        one, other = one.casefold(), other.casefold()
        if_alike = Levenshtein.normalized_similarity(one, other, score_cutoff=_USUAL_SIMILARITY)
        return if_alike or Levenshtein.normalized_similarity(one, other)

    @classmethod
    def comparison_cost(cls, label: str) -> float:
        return max((len(label) / _SHORT_TEXT) ** 2, 1.0)

    @classmethod
    def simulate_truth(cls, items: Sequence[Any], random: Generator) -> list[str]:
        return [" ".join(random.choice(_SIMULATED_WORDS, random.integers(4, 12))) for _ in items]

    @classmethod
    def simulate_answers(
        cls, truths: Sequence[str], accuracies: Sequence[float], random: Generator
    ) -> list[str]:
        return [
            _simulate_transcription(truth, accuracy, random)
            for truth, accuracy in zip(truths, accuracies, strict=True)
        ]


def _simulate_transcription(truth: str, accuracy: float, random: Generator) -> str:
    """Each word is right, or else it is left out, replaced, or followed by a stray one."""
    words: list[str] = []
    for word in truth.split():
        mistakes = [[], [pick(_SIMULATED_WORDS, random)], [word, pick(_SIMULATED_WORDS, random)]]
        words += slip([word], mistakes, accuracy, random)
    return " ".join(words) or truth
