"""The default for multi-labels."""

from operator import attrgetter

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    TIE_TOLERANCE,
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Consensus,
    Context,
    Multilabels,
)
from aggregation_hub_plugins.regions.blockwise import combine
from aggregation_hub_plugins.regions.conclusion import Draft, conclude
from aggregation_hub_plugins.regions.cutoff import best_cutoff, worth_keeping
from aggregation_hub_plugins.regions.detection import Found, detect
from aggregation_hub_plugins.regions.marks import Proposals
from aggregation_hub_plugins.regions.survey import Candidates


class Auto(BlockwiseAggregator[Multilabels]):
    """Learns how often each worker misses a class and how often they invent one.

    Both rates also vary by class. A worker's weight is the F1 that their answers can expect. If no
    answer is empty, no consensus is.
    """

    name = "auto"
    needs_all_labels = False

    max_iterations: PositiveInt = 500
    """The most steps to take."""

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Multilabels]], context: Context
    ) -> Blocks[Consensus[Multilabels]]:
        candidates = blocks.map(_candidates)
        detection = detect(candidates, drawn_freely=False, max_iterations=self.max_iterations)
        drafts = combine(
            _draft,
            candidates,
            detection.found,
            cutoff=best_cutoff(detection.found.map(attrgetter("real"))),
            may_be_empty=blocks.sum(_empty_answers) > 0,
        )
        return conclude(
            drafts,
            detection.weights,
            worker_columns=detection.columns,
            converged=detection.converged,
        )


def _candidates(block: Annotations[Multilabels]) -> Candidates:
    classes: Proposals[str] = Proposals.of(block, tuple)
    return Candidates(classes, classes.things, classes.known(lambda name, gold: name in gold))


def _empty_answers(block: Annotations[Multilabels]) -> int:
    return sum(not label for label in block.values)


def _draft(candidates: Candidates, found: Found, cutoff: float, may_be_empty: bool) -> Draft:
    classes = candidates.proposals
    kept, tied = worth_keeping(classes, found.real, cutoff), np.zeros(len(classes), dtype=bool)
    if not may_be_empty:
        for item in np.flatnonzero(classes.sum_by_item(kept) == 0):
            own = np.arange(*classes.offsets[item : item + 2])
            leaders = own[found.real[own] >= found.real[own].max() - TIE_TOLERANCE]
            kept[leaders[0]], tied[leaders] = True, len(leaders) > 1
    labels = [tuple(classes.things[index] for index in item) for item in classes.by_item(kept)]
    return Draft(classes, labels, kept, tied, chances=found.real, missed=found.missed)
