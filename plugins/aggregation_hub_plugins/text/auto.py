"""The default for texts."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from aggregation_hub import Aggregator, Annotations, Consensus, Context, FloatArray, Texts
from aggregation_hub_plugins.numerics.agreement import confirmed
from aggregation_hub_plugins.text.medoid import medoids
from aggregation_hub_plugins.text.voting import Revision, revise, write_out
from aggregation_hub_plugins.text.words import Keys, Words, split

_ROUNDS = 2
_PRIOR_WORDS = 50.0
"""A worker starts with this many words at the crowd's error rate, and an answer at its worker's."""
_WRONG_WORDS = 2.0
"""The number of ways in which workers tend to get one word wrong."""
_LEAST_SUPPORT = 0.4
"""Below this share of the weight per word, the answers are not versions of one text."""


class Auto(Aggregator[Texts]):
    """Votes word by word, with more weight for workers and answers that have fewer errors.

    In scripts without spaces it votes on characters. Where the answers have too little in common
    to be spliced, it picks the most central one. A worker's weight is their share of right words.
    """

    name = "auto"

    def aggregate(self, annotations: Annotations[Texts], context: Context) -> Consensus[Texts]:
        values = annotations.values
        words = [split(text) for text in values.labels]
        answers = [words[code] for code in values.codes.tolist()]
        rows = [slice(*bounds) for bounds in pairwise(annotations.offsets.tolist())]
        gold = dict(
            zip(annotations.gold.items.tolist(), annotations.gold.values.codes, strict=True)
        )
        # Until workers are weighed, tied drafts are all kept, so that none is favoured by chance.
        references = [_central(answers[own], np.ones(own.stop - own.start)) for own in rows]
        for _ in range(_ROUNDS):
            for item, code in gold.items():
                references[item] = [words[code].keys]
            accuracy, weights, silence = _weigh(annotations, answers, references)
            revisions = [
                _vote(drafts, answers[own], weights[own], silence)
                for drafts, own in zip(references, rows, strict=True)
            ]
            references = [
                drafts if revision.tied else [revision.keys]
                for drafts, revision in zip(references, revisions, strict=True)
            ]
        texts = (
            write_out(revision.keys, answers[own], weights[own].tolist())
            for revision, own in zip(revisions, rows, strict=True)
        )
        support, certainty = np.transpose([revision[1:3] for revision in revisions])
        lone = annotations.answers_per_item == 1
        certainty[lone] = accuracy[annotations.workers[annotations.offsets[:-1][lone]]]
        return Consensus(
            values=values.of(texts),
            # Workers mishear alike, so the certainty by itself would be too high.
            confidence=(certainty + confirmed(annotations, support)) / 2,
            tied=np.array([revision.tied for revision in revisions]),
            weights=accuracy,
        )


def _central(answers: Sequence[Words], weights: FloatArray) -> list[Keys]:
    return sorted({answers[index].keys for index in medoids(answers, weights)})


def _vote(
    drafts: list[Keys], answers: Sequence[Words], weights: FloatArray, silence: float
) -> Revision:
    if len(drafts) > 1:
        drafts = _central(answers, weights)
    revision = revise(drafts[0], answers, weights.tolist(), silence)
    if revision.support >= _LEAST_SUPPORT:
        return revision
    drafts = _central(answers, weights)
    return Revision(drafts[0], revision.support, revision.support, len(drafts) > 1)


def _weigh(
    annotations: Annotations[Texts], answers: list[Words], references: list[list[Keys]]
) -> tuple[FloatArray, FloatArray, float]:
    """Each worker's accuracy, each answer's weight, and what leaving a word out counts for."""
    rows, counts = [], []
    for row, (answer, item) in enumerate(zip(answers, annotations.items.tolist(), strict=True)):
        for keys in references[item]:
            rows.append(row)
            counts.append((Levenshtein.distance(keys, answer.keys), len(keys), len(answer.keys)))
    # An answer that nothing can be checked against says nothing about its worker.
    checked = annotations.answers_per_item > 1
    checked[annotations.gold.items] = True
    edits, wanted, given = (
        np.bincount(rows, column) / np.bincount(rows) * checked[annotations.items]
        for column in np.transpose(counts)
    )
    lengths = np.maximum(wanted, given)
    crowd = (edits.sum() + 1) / (lengths.sum() + 10)
    by_worker = (annotations.sum_by_worker(edits) + _PRIOR_WORDS * crowd) / (
        annotations.sum_by_worker(lengths) + _PRIOR_WORDS
    )
    errors = (edits + _PRIOR_WORDS * by_worker[annotations.workers]) / (lengths + _PRIOR_WORDS)
    weights = np.log(_WRONG_WORDS * (1 - errors) / errors).clip(0.01)
    # The more often workers drop words rather than add them, the less a missing word proves.
    dropped, added = (
        (np.maximum(surplus, 0).sum() + 10) / (lengths.sum() + 100)
        for surplus in (wanted - given, given - wanted)
    )
    return 1 - by_worker, weights, float(np.clip(np.log(dropped) / np.log(added), 0.55, 1))
