"""How far to trust each worker and each answer, from their word errors against a reference."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from aggregation_hub import Annotations, FloatArray, Texts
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


class Trust(NamedTuple):
    accuracy: FloatArray
    """For each worker, 1 less their word error rate."""
    weights: FloatArray
    """For each answer, the log-odds that one of its words is right and not a given wrong one."""
    silence: float
    """What a vote for no word counts for, against a vote for a word."""
    one_wording: float
    """1 where the answers are versions of one text, and near 0 where many wordings are right."""


def weigh(
    annotations: Annotations[Texts], answers: list[Words], references: list[list[Keys]]
) -> Trust:
    """The trust that the answers earn against `references`, which has one or more for each item."""
    edits, wanted, given = _count_words(annotations, answers, references)
    lengths = np.maximum(wanted, given)
    # Where no answer leads, the longer ones must not seem to have a lower share of errors.
    is_open = np.array([len(each) > 1 for each in references])[annotations.items]
    mean_lengths = annotations.sum_by_item(lengths) / annotations.answers_per_item
    lengths = np.where(is_open, mean_lengths[annotations.items], lengths)

    # Error rates at three levels, each shrunk toward the one above.
    of_crowd = (edits.sum() + _CROWD_PRIOR_ERRORS) / (lengths.sum() + _CROWD_PRIOR_WORDS)
    of_worker = _shrink(
        annotations.sum_by_worker(edits), annotations.sum_by_worker(lengths), of_crowd
    )
    of_answer = _shrink(edits, lengths, of_worker[annotations.workers])
    wrong_words = max(_WRONG_WORDS, _LEAST_TYPICAL_ODDS * of_crowd / (1 - of_crowd))
    weights = np.log(wrong_words * (1 - of_answer) / of_answer).clip(_MIN_WEIGHT)

    # The more often workers drop words rather than add them, the less a missing word proves.
    words = lengths.sum() + _LENGTH_PRIOR_WORDS
    dropped = (np.maximum(wanted - given, 0).sum() + _LENGTH_PRIOR_ERRORS) / words
    added = (np.maximum(given - wanted, 0).sum() + _LENGTH_PRIOR_ERRORS) / words
    silence = float(np.clip(np.log(dropped) / np.log(added), _MIN_SILENCE, 1))
    return Trust(1 - of_worker, weights, silence, _WRONG_WORDS / wrong_words)


def _count_words(
    annotations: Annotations[Texts], answers: list[Words], references: list[list[Keys]]
) -> list[FloatArray]:
    """For each answer: its word edits, its reference's length and its own, averaged if tied.

    They are 0 for an answer that nothing can be checked against, which says nothing of its worker.
    """
    rows, counts = [], []
    for row, (answer, item) in enumerate(zip(answers, annotations.items.tolist(), strict=True)):
        for keys in references[item]:
            rows.append(row)
            counts.append((Levenshtein.distance(keys, answer.keys), len(keys), len(answer.keys)))
    checked = annotations.answers_per_item > 1
    checked[annotations.known.items] = True
    return [
        np.bincount(rows, column) / np.bincount(rows) * checked[annotations.items]
        for column in np.transpose(counts)
    ]


def _shrink(edits: FloatArray, words: FloatArray, prior_rate: FloatArray) -> FloatArray:
    return np.asarray((edits + _PRIOR_WORDS * prior_rate) / (words + _PRIOR_WORDS))
