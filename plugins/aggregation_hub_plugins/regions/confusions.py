"""The label of each region, from which labels each worker tends to confuse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from aggregation_hub import Blocks, BoolArray, FloatArray, IntArray
from aggregation_hub.provisional import expand
from aggregation_hub_plugins.regions.blockwise import Distinct, combine, encode, numbering
from aggregation_hub_plugins.regions.rivals import TOLERANCE, Verdict, Votes, weigh_rivals

_PRIOR_VOTES = 10.0
"""Each row of a confusion matrix starts with this many votes from the simpler model."""


class Labelling(NamedTuple):
    """The labels that workers gave a block's things, with an entry for each such vote."""

    things: IntArray
    """They are counted from 0, without gaps."""
    labels: Sequence[str]
    workers: IntArray
    known: FloatArray
    """1 or 0 where gold tells whether the label is right, and otherwise NaN."""


@dataclass(frozen=True, eq=False)
class _Candidates:
    """Each label that some worker gave each thing of a block, sorted by thing."""

    thing: IntArray
    label: IntArray
    known: FloatArray
    first_guess: FloatArray
    """The chance that the simpler model gave it."""
    is_checked: BoolArray
    """Whether its thing has several votes or gold, so that the votes tell of their workers."""
    of_vote: IntArray
    """For each vote, the candidate that it is for."""
    of_entry: IntArray
    """An entry pairs a vote with a label that its thing may truly have. This is that candidate."""
    keys: IntArray
    """For each entry, its worker, the true label and the given one, as one number."""

    @classmethod
    def of(cls, votes: Votes, chances: FloatArray, label_count: int) -> Self:
        things, labels, workers, known, _ = votes
        pairs, first_vote, of_vote = np.unique(
            things * label_count + labels, return_index=True, return_inverse=True
        )
        thing, label = np.divmod(pairs, label_count)
        votes_per_thing = np.bincount(things)
        is_checked = (votes_per_thing[thing] > 1) | ~np.isnan(known[first_vote])
        offsets = np.searchsorted(thing, np.arange(len(votes_per_thing) + 1))
        vote, of_entry = expand(offsets, things)
        keys = (workers[vote] * label_count + label[of_entry]) * label_count + labels[vote]
        known, chances = known[first_vote], chances[first_vote]
        return cls(thing, label, known, chances, is_checked, of_vote, of_entry, keys)

    def sum_over_thing(self, per_candidate: FloatArray) -> FloatArray:
        """For each candidate, the sum over all those of its thing."""
        return np.asarray(np.bincount(self.thing, per_candidate)[self.thing], dtype=float)


class _Belief(NamedTuple):
    candidates: _Candidates
    cells: IntArray
    """For each entry, its cell in the `_Confusions`."""
    chances: FloatArray
    """For each candidate, the chance that it is right."""
    moved: float = 0.0
    """By how much the last step changed `chances`, in all."""


class _Counts(NamedTuple):
    by_cell: FloatArray
    by_label: FloatArray
    moved: float
    candidates: int


def weigh_labels(blocks: Blocks[Labelling], *, max_iterations: int) -> Verdict:
    """Like `weigh_rivals`, but then refined by the EM of Dawid and Skene (1979).

    Only the labels that a thing was given compete, so the cost does not grow with the number of
    labels. The chance that none of them is right stays as `weigh_rivals` found it.
    """
    code_of = numbering(blocks.sum(_distinct_labels))
    label_count = len(code_of)
    votes = blocks.map(_as_votes, code_of)
    simple = weigh_rivals(
        votes, voter_count=blocks.shape.worker_count, max_iterations=max_iterations
    )
    if label_count < 2:
        return simple
    candidates = combine(_Candidates.of, votes, simple.chances, label_count=label_count)
    keys = np.array(sorted(candidates.sum(_distinct_keys)))
    confusions = _Confusions(keys, label_count, simple.accuracy)
    beliefs = candidates.map(_first_belief, keys)
    counts = beliefs.sum(_count, len(keys), label_count)
    for _ in range(max_iterations):
        log_likelihoods = np.log(confusions.likelihoods(counts.by_cell))
        beliefs = beliefs.map(_revised, log_likelihoods, np.log(counts.by_label + _PRIOR_VOTES))
        counts = beliefs.sum(_count, len(keys), label_count)
        if converged := counts.moved <= TOLERANCE * counts.candidates:
            break
    return Verdict(beliefs.map(_by_vote), simple.accuracy, converged and simple.converged)


def _distinct_labels(labelling: Labelling) -> Distinct:
    return Distinct(labelling.labels)


def _as_votes(labelling: Labelling, code_of: Mapping[str, int]) -> Votes:
    things, labels, workers, known = labelling
    return Votes(things, encode(labels, code_of), workers, known, max(len(code_of) - 1, 0))


def _distinct_keys(candidates: _Candidates) -> Distinct:
    return Distinct(np.unique(candidates.keys).tolist())


def _first_belief(candidates: _Candidates, keys: IntArray) -> _Belief:
    return _Belief(candidates, np.searchsorted(keys, candidates.keys), candidates.first_guess)


def _count(belief: _Belief, cell_count: int, label_count: int) -> _Counts:
    candidates = belief.candidates
    settled = np.where(np.isnan(candidates.known), belief.chances, candidates.known)
    by_entry = (settled * candidates.is_checked)[candidates.of_entry]
    return _Counts(
        np.asarray(np.bincount(belief.cells, by_entry, cell_count), dtype=float),
        np.asarray(np.bincount(candidates.label, settled, label_count), dtype=float),
        belief.moved,
        len(settled),
    )


def _revised(belief: _Belief, log_likelihoods: FloatArray, log_priors: FloatArray) -> _Belief:
    candidates = belief.candidates
    evidence = np.bincount(candidates.of_entry, log_likelihoods[belief.cells])
    scores = evidence + log_priors[candidates.label]
    starts = np.flatnonzero(np.diff(candidates.thing, prepend=-1))
    support = np.exp(scores - np.maximum.reduceat(scores, starts)[candidates.thing])
    any_right = candidates.sum_over_thing(candidates.first_guess)
    chances = any_right * support / candidates.sum_over_thing(support)
    return belief._replace(chances=chances, moved=float(np.abs(chances - belief.chances).sum()))


def _by_vote(belief: _Belief) -> FloatArray:
    return belief.chances[belief.candidates.of_vote]


class _Confusions:
    """The cells of the workers' confusion matrices that are in use, in the order of their keys."""

    def __init__(self, keys: IntArray, label_count: int, accuracy: FloatArray) -> None:
        rows, given = np.divmod(keys, label_count)
        workers, self.true = np.divmod(rows, label_count)
        self.is_right, self.wrong_labels = self.true == given, label_count - 1
        self.accuracy = accuracy[workers]
        self.crowd_cells = _numbered(self.true * label_count + given)
        self.own_rows = _numbered(rows)

    def likelihoods(self, counts: FloatArray) -> FloatArray:
        """For each cell, the chance that its worker gives that label for that true one.

        A worker's matrix is drawn toward their accuracy, with mistakes spread as the crowd's are.
        """
        mistakes = counts * ~self.is_right
        slips = _smoothed(
            _totals(mistakes, self.crowd_cells), _totals(mistakes, self.true), 1 / self.wrong_labels
        )
        expected = np.where(self.is_right, self.accuracy, (1 - self.accuracy) * slips)
        return _smoothed(counts, _totals(counts, self.own_rows), expected)


def _numbered(keys: IntArray) -> IntArray:
    """Each key's rank among the distinct ones."""
    return np.unique(keys, return_inverse=True)[1]


def _totals(counts: FloatArray, groups: IntArray) -> FloatArray:
    """For each count, the total of its group."""
    return np.asarray(np.bincount(groups, counts)[groups], dtype=float)


def _smoothed(in_cell: FloatArray, in_row: FloatArray, expected: FloatArray | float) -> FloatArray:
    """Each cell's share of its row, drawn toward the expected share."""
    return np.asarray((in_cell + _PRIOR_VOTES * expected) / (in_row + _PRIOR_VOTES))
