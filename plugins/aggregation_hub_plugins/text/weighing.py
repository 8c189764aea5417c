"""How far to trust each worker and each answer, from their word errors against a reference."""

from typing import NamedTuple, Self

import numpy as np
from rapidfuzz.distance import Levenshtein

from aggregation_hub import Annotations, FloatArray, Texts
from aggregation_hub.provisional import expand
from aggregation_hub_plugins.text.words import Keys, Words

_PRIOR_WORDS = 50.0
"""A worker starts with this many words at the crowd's error rate, and an answer at its worker's."""
_CROWD_PRIOR_ERRORS, _CROWD_PRIOR_WORDS = 1, 10
"""The crowd starts at one error in ten words, so that its rate is never 0."""
_LENGTH_PRIOR_ERRORS, _LENGTH_PRIOR_WORDS = 10, 100
"""The rates of dropped and of added words start equal, so a small job treats them alike."""
_WRONG_WORDS = 2.0
"""The number of ways in which workers tend to get one word wrong."""
_LEAST_TYPICAL_ODDS = 6.0
"""Where many wordings are right, most words differ from any one reference, and in many ways.

Counting only two would give nearly every answer no weight, and leave the vote to one worker.
"""
_MIN_WEIGHT = 0.01
"""Keeps weights positive, so that even an item with only poor answers has a vote."""
_MIN_SILENCE = 0.55
"""Over 1/2, so that two answers without a word always outvote one of equal weight that has it."""


class WordErrors(NamedTuple):
    """For each of a block's answers, against its item's reference."""

    edits: FloatArray
    lengths: FloatArray
    """In words: what the edits are a share of."""
    surplus: FloatArray
    """How many more words it has than the reference, or fewer if this is negative."""

    @classmethod
    def of(
        cls, block: Annotations[Texts], answers: list[Words], references: list[list[Keys]]
    ) -> Self:
        """`references` has one or more for each item."""
        edits, wanted, given = _count_words(block, answers, references)
        lengths = np.maximum(wanted, given)
        # Where no answer leads, the longer ones must not seem to have a lower share of errors.
        is_open = np.array([len(each) > 1 for each in references])[block.items]
        mean_lengths = block.sum_by_item(lengths) / block.answers_per_item
        return cls(edits, np.where(is_open, mean_lengths[block.items], lengths), given - wanted)


class ErrorSums(NamedTuple):
    edits: FloatArray
    """For each worker, as are the `words`."""
    words: FloatArray
    dropped: float
    added: float

    @classmethod
    def of(cls, block: Annotations[Texts], errors: WordErrors) -> Self:
        return cls(
            block.sum_by_worker(errors.edits),
            block.sum_by_worker(errors.lengths),
            dropped=np.maximum(-errors.surplus, 0).sum(),
            added=np.maximum(errors.surplus, 0).sum(),
        )


class Trust(NamedTuple):
    """What the whole crowd's errors show.

    Error rates have three levels, each shrunk toward the one above: crowd, worker and answer.
    """

    error_rates: FloatArray
    """For each worker."""
    wrong_words: float
    """The number of ways to get one word wrong."""
    silence: float
    """What a vote for no word counts for, against a vote for a word."""

    @classmethod
    def of(cls, sums: ErrorSums) -> Self:
        edits, words = sums.edits.sum(), sums.words.sum()
        of_crowd = (edits + _CROWD_PRIOR_ERRORS) / (words + _CROWD_PRIOR_WORDS)
        wrong_words = max(_WRONG_WORDS, _LEAST_TYPICAL_ODDS * of_crowd / (1 - of_crowd))
        # The more often workers drop words rather than add them, the less a missing word proves.
        dropped = (sums.dropped + _LENGTH_PRIOR_ERRORS) / (words + _LENGTH_PRIOR_WORDS)
        added = (sums.added + _LENGTH_PRIOR_ERRORS) / (words + _LENGTH_PRIOR_WORDS)
        silence = float(np.clip(np.log(dropped) / np.log(added), _MIN_SILENCE, 1))
        return cls(_shrink(sums.edits, sums.words, of_crowd), wrong_words, silence)

    @property
    def one_wording(self) -> float:
        """1 where the answers are versions of one text, and near 0 if many wordings are right."""
        return _WRONG_WORDS / self.wrong_words

    def weights(self, block: Annotations[Texts], errors: WordErrors) -> FloatArray:
        """For each answer, the log-odds that a word of it is right and not a given wrong one."""
        rates = _shrink(errors.edits, errors.lengths, self.error_rates[block.workers])
        return np.asarray(np.log(self.wrong_words * (1 - rates) / rates).clip(_MIN_WEIGHT))


def _count_words(
    annotations: Annotations[Texts], answers: list[Words], references: list[list[Keys]]
) -> list[FloatArray]:
    """For each answer: its word edits, its reference's length and its own, averaged if tied.

    They are 0 for an answer that nothing can be checked against, which says nothing of its worker.
    """
    every = [keys for each in references for keys in each]
    rows, positions = expand(np.cumsum([0, *map(len, references)]), annotations.items)
    wanted = [every[position] for position in positions.tolist()]
    given = [answers[row].keys for row in rows.tolist()]
    counts = map(Levenshtein.distance, wanted, given), map(len, wanted), map(len, given)
    checked = annotations.answers_per_item > 1
    checked[annotations.known.items] = True
    return [
        np.bincount(rows, list(column)) / np.bincount(rows) * checked[annotations.items]
        for column in counts
    ]


def _shrink(edits: FloatArray, words: FloatArray, prior_rate: FloatArray) -> FloatArray:
    return np.asarray((edits + _PRIOR_WORDS * prior_rate) / (words + _PRIOR_WORDS))
