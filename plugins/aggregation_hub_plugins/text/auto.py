"""The default for texts."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Consensus,
    Context,
    FloatArray,
    Texts,
)
from aggregation_hub_plugins.numerics.agreement import CrowdAgreement, confirmed
from aggregation_hub_plugins.text.medoid import medoids
from aggregation_hub_plugins.text.voting import Revision, revise, write_out
from aggregation_hub_plugins.text.weighing import ErrorSums, Trust, WordErrors
from aggregation_hub_plugins.text.words import Keys, Words, split

_ROUNDS = 2
"""The first round weighs workers against the medoids, and the second against the vote."""
_LEAST_SUPPORT = 0.25
"""Below this share of the weight per word, the answers are not versions of one text."""


class Auto(BlockwiseAggregator[Texts]):
    """Votes word by word, with more weight for workers and answers that have fewer errors.

    In scripts without spaces it votes on characters. Where the answers have too little in common
    to be spliced, it picks the most central one. A worker's weight is their share of right words.
    """

    name = "auto"
    needs_all_labels = False

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Texts]], context: Context
    ) -> Blocks[Consensus[Texts]]:
        drafts = blocks.map(_first_drafts)
        for round_ in range(1, _ROUNDS + 1):
            trust = Trust.of(drafts.sum(_sum_errors))
            votes = drafts.map(_vote_on_drafts, trust)
            if round_ < _ROUNDS:
                drafts = votes.map(_next_drafts)
        return votes.map(_decide, trust, votes.sum(_crowd_agreement))


class _Drafts(NamedTuple):
    """A block's answers as words, and how they differ from the drafts of its consensus."""

    block: Annotations[Texts]
    answers: list[Words]
    references: list[list[Keys]]
    """For each item: its gold, its draft, or several drafts that are tied."""
    errors: WordErrors


class _Votes(NamedTuple):
    drafts: _Drafts
    weights: FloatArray
    """For each answer."""
    revisions: list[Revision]
    """For each item."""

    @property
    def support(self) -> FloatArray:
        return np.array([revision.support for revision in self.revisions])


def _first_drafts(block: Annotations[Texts]) -> _Drafts:
    words = {text: split(text) for text in set(block.values)}
    answers = [words[text] for text in block.values]
    # Until workers are weighed, tied drafts are all kept, so that none is favoured by chance.
    references = [_central(answers[own], np.ones(own.stop - own.start)) for own in _rows(block)]
    return _drafts(block, answers, references)


def _next_drafts(votes: _Votes) -> _Drafts:
    references = [
        earlier if revision.tied else [revision.keys]
        for earlier, revision in zip(votes.drafts.references, votes.revisions, strict=True)
    ]
    return _drafts(votes.drafts.block, votes.drafts.answers, references)


def _drafts(
    block: Annotations[Texts], answers: list[Words], references: list[list[Keys]]
) -> _Drafts:
    for item, text in zip(block.known.items.tolist(), block.known.values, strict=True):
        references[item] = [split(text).keys]
    return _Drafts(block, answers, references, WordErrors.of(block, answers, references))


def _sum_errors(drafts: _Drafts) -> ErrorSums:
    return ErrorSums.of(drafts.block, drafts.errors)


def _vote_on_drafts(drafts: _Drafts, trust: Trust) -> _Votes:
    weights = trust.weights(drafts.block, drafts.errors)
    revisions = [
        _vote(references, drafts.answers[own], weights[own], trust.silence)
        for references, own in zip(drafts.references, _rows(drafts.block), strict=True)
    ]
    return _Votes(drafts, weights, revisions)


def _crowd_agreement(votes: _Votes) -> CrowdAgreement:
    return CrowdAgreement.of(votes.drafts.block, votes.support)


def _decide(votes: _Votes, trust: Trust, crowd: CrowdAgreement) -> Consensus[Texts]:
    block, answers, revisions = votes.drafts.block, votes.drafts.answers, votes.revisions
    accuracy, support = 1 - trust.error_rates, votes.support
    texts = (
        write_out(revision.keys, answers[own], votes.weights[own].tolist())
        for revision, own in zip(revisions, _rows(block), strict=True)
    )
    certainty = np.array([revision.certainty for revision in revisions])
    # With many right wordings, a word that wins the vote is still only one of them.
    certainty = trust.one_wording * certainty + (1 - trust.one_wording) * support
    lone = block.answers_per_item == 1
    certainty[lone] = accuracy[block.workers[block.offsets[:-1][lone]]]
    return Consensus(
        values=block.values.of(texts),
        # Workers mishear alike, so the certainty by itself would be too high.
        confidence=(certainty + confirmed(block, support, crowd)) / 2,
        tied=np.array([revision.tied for revision in revisions]),
        weights=accuracy,
    )


def _rows(block: Annotations[Texts]) -> list[slice]:
    """For each item, the rows of its answers."""
    return [slice(*bounds) for bounds in pairwise(block.offsets.tolist())]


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
