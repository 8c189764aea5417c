"""The default for texts."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from aggregation_hub import Aggregator, Annotations, Consensus, Context, FloatArray, Texts
from aggregation_hub_plugins.numerics.agreement import confirmed
from aggregation_hub_plugins.text.medoid import medoids
from aggregation_hub_plugins.text.voting import Revision, revise, write_out
from aggregation_hub_plugins.text.weighing import weigh
from aggregation_hub_plugins.text.words import Keys, Words, split

_ROUNDS = 2
"""The first round weighs workers against the medoids, and the second against the vote."""
_LEAST_SUPPORT = 0.25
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
            zip(annotations.known.items.tolist(), annotations.known.values.codes, strict=True)
        )
        # Until workers are weighed, tied drafts are all kept, so that none is favoured by chance.
        references = [_central(answers[own], np.ones(own.stop - own.start)) for own in rows]
        for _ in range(_ROUNDS):
            for item, code in gold.items():
                references[item] = [words[code].keys]
            accuracy, weights, silence, one_wording = weigh(annotations, answers, references)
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
        support = np.array([revision.support for revision in revisions])
        certainty = np.array([revision.certainty for revision in revisions])
        # With many right wordings, a word that wins the vote is still only one of them.
        certainty = one_wording * certainty + (1 - one_wording) * support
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
    """The words of each distinct medoid, in alphabetical order."""
    return sorted({answers[index].keys for index in medoids(answers, weights)})


def _vote(
    drafts: list[Keys], answers: Sequence[Words], weights: FloatArray, silence: float
) -> Revision:
    """One item's draft as revised by the vote, or its medoid if the vote has little support."""
    if len(drafts) > 1:
        drafts = _central(answers, weights)
    revision = revise(drafts[0], answers, weights.tolist(), silence)
    if revision.support >= _LEAST_SUPPORT:
        return revision
    drafts = _central(answers, weights)
    return Revision(drafts[0], revision.support, revision.support, len(drafts) > 1)
