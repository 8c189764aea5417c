"""From each item's label to a consensus, which also says how sure the label is."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from aggregation_hub import Blocks, BoolArray, Consensus, FloatArray, IntArray
from aggregation_hub_plugins.numerics.agreement import CrowdAgreement, confirmed
from aggregation_hub_plugins.regions.disputes import Slips, contested_items, count_slips
from aggregation_hub_plugins.regions.marks import Proposals

_LEAST_DOUBT = 1e-9
"""No proposal counts as surer than this, so that the logarithm of its doubt is finite."""


class Draft(NamedTuple):
    """What a method has decided on one block."""

    proposals: Proposals[Any]
    labels: Sequence[Any]
    """For each item."""
    kept: BoolArray
    """For each proposal, whether it is part of its item's label."""
    tied: BoolArray
    """For each proposal, whether a tie decided it."""
    support: FloatArray | None = None
    """For each proposal, the answers that agree with it in full. By default, all that mark it."""
    chances: FloatArray | None = None
    """For each proposal, the chance that it is right. A plain vote has none."""
    missed: FloatArray | float = 0.0
    """For each item, the number of real things to expect that nobody proposed."""


def conclude(
    drafts: Blocks[Draft], weights: FloatArray | None = None, **more: Any
) -> Blocks[Consensus[Any]]:
    """Each block's consensus, with these weights of the workers, and `more` of its fields."""
    weights = np.ones(drafts.shape.worker_count) if weights is None else weights
    return drafts.map(_consensus, *drafts.sum(_crowd), {"weights": weights, **more})


def _crowd(draft: Draft) -> tuple[CrowdAgreement, Slips]:
    agreement = CrowdAgreement.of(draft.proposals.annotations, _agreement(draft))
    return agreement, count_slips(*_votes(draft))


def _consensus(
    draft: Draft, agreement: CrowdAgreement, slips: Slips, more: Mapping[str, Any]
) -> Consensus[Any]:
    return Consensus(
        values=draft.proposals.annotations.values.of(draft.labels),
        confidence=_confidence(draft, agreement).clip(0, 1),
        tied=draft.proposals.sum_by_item(draft.tied) > 0,
        contested=contested_items(*_votes(draft), slips),
        **more,
    )


def _votes(draft: Draft) -> tuple[IntArray, IntArray, FloatArray]:
    """Each item's number of answers, and each proposal's item and support."""
    proposals = draft.proposals
    support = proposals.votes() if draft.support is None else draft.support
    return proposals.annotations.answers_per_item, proposals.items, support


def _confidence(draft: Draft, crowd: CrowdAgreement) -> FloatArray:
    """For each item, the agreement, or its mean with the F1 that the chances promise.

    Real workers share mistakes, so a model that takes them as independent is too sure by itself.
    """
    proposals, chances, missed = draft.proposals, draft.chances, draft.missed
    if chances is None:
        return _agreement(draft)
    all_false = proposals.sum_by_item(np.log((1 - chances).clip(_LEAST_DOUBT)))
    promised = _expected_f1(draft, chances, missed, if_empty=np.exp(all_false - missed))
    return (promised + confirmed(proposals.annotations, _agreement(draft), crowd)) / 2


def _agreement(draft: Draft) -> FloatArray:
    """For each item, about how well its answers match the kept proposals, as an F1."""
    proposals = draft.proposals
    best = np.zeros(proposals.annotations.item_count)
    np.maximum.at(best, proposals.items, proposals.shares)
    return _expected_f1(draft, proposals.shares, 0.0, if_empty=1 - best)


def _expected_f1(
    draft: Draft, chances: FloatArray, missed: FloatArray | float, if_empty: FloatArray
) -> FloatArray:
    """For each item, the F1 that its kept proposals can expect, or `if_empty` without any."""
    by_item = draft.proposals.sum_by_item
    sizes, real = by_item(draft.kept), by_item(chances) + missed
    f1 = 2 * by_item(chances * draft.kept) / (sizes + real).clip(1)
    return np.where(sizes > 0, f1, if_empty)
