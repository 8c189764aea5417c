"""The default for multi-labels."""

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import TIE_TOLERANCE, Aggregator, Annotations, Consensus, Context, Multilabels
from aggregation_hub_plugins.regions.detection import detect, worth_keeping
from aggregation_hub_plugins.regions.marks import Proposals, encode


class Auto(Aggregator[Multilabels]):
    """Learns how often each worker misses a class and how often they invent one.

    Both rates also vary by class. A worker's weight is the F1 that their answers can expect. If no
    answer is empty, no consensus is.
    """

    name = "auto"

    max_iterations: PositiveInt = 500
    """The most steps to take."""

    def aggregate(
        self, annotations: Annotations[Multilabels], context: Context
    ) -> Consensus[Multilabels]:
        classes: Proposals[str] = Proposals.of(annotations, tuple)
        found = detect(
            classes,
            encode(classes.things),
            classes.known(lambda name, gold: name in gold),
            drawn_freely=False,
            max_iterations=self.max_iterations,
        )
        kept, tied = worth_keeping(classes, found.real), np.zeros(len(classes), dtype=bool)
        if all(annotations.values):
            for item in np.flatnonzero(classes.sum_by_item(kept) == 0):
                own = np.arange(*classes.offsets[item : item + 2])
                leaders = own[found.real[own] >= found.real[own].max() - TIE_TOLERANCE]
                kept[leaders[0]], tied[leaders] = True, len(leaders) > 1
        labels = (tuple(classes.things[index] for index in item) for item in classes.by_item(kept))
        return classes.decide(
            labels,
            classes.confidence(found.real, kept, found.missed),
            tied,
            found.weights,
            worker_columns=found.columns,
            converged=found.converged,
        )
