"""Sets the models' answers beside the people's."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, cast

import numpy as np
import pandas as pd

from aggregation_hub.arrays import IntArray
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.model.consensus import TIE_TOLERANCE, pin
from aggregation_hub.quality.evidence import Evidence
from aggregation_hub.quality.evidence.peers import Peers


@dataclass(frozen=True, eq=False)
class Comparison:
    """A question's evidence, and the answers of some models to it."""

    evidence: Evidence
    models: Annotations[Any]
    """These have their own codes for items, workers and labels."""

    @property
    def people(self) -> Annotations[Any]:
        """The people's answers alone, of which there may be none."""
        return self.evidence.of_people.annotations

    @cached_property
    def peers(self) -> Peers:
        [peers] = self.evidence.of_people.parts.collect(attrgetter("peers"))
        return cast(Peers, peers)

    @cached_property
    def item_ids(self) -> "pd.Index[str]":
        """The question's items, with their own codes, and then those that only `models` has."""
        own = self.evidence.annotations.item_ids
        return own.append(self.models.item_ids.difference(own, sort=False))

    def items_of(self, answers: Annotations[Any]) -> IntArray:
        """For each of these answers, its item's position in `item_ids`."""
        return np.asarray(self.item_ids.get_indexer(answers.item_ids)[answers.items])

    @cached_property
    def peoples_consensus(self) -> Consensus[Any]:
        """A consensus in which no model had a say. An item that no person labelled is tied.

        Where models voted, each item gets the person's answer that is most like the other people's.
        """
        annotations, consensus = self.evidence.annotations, self.evidence.consensus
        if not annotations.is_model.any():
            return consensus
        codes = np.zeros(annotations.item_count, dtype=np.int64)
        tied, answered = np.ones(len(codes), dtype=bool), annotations.people_per_item > 0
        if answered.any():
            votes, backing = self.peers.votes, self.peers.agreement
            leads = backing >= votes.max_by_group(backing)[votes.groups] - TIE_TOLERANCE
            codes[answered] = votes.values.codes[votes.best(backing)]
            tied[answered] = votes.sum_by_group(leads.astype(float)) > 1
        labels = annotations.values.with_codes(codes)
        return pin(Consensus(labels, np.ones(len(codes)), tied, np.empty(0)), annotations.known)
