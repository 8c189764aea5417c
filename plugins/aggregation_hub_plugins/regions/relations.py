"""The vote on relations between regions, once the regions themselves are matched."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from aggregation_hub import TIE_TOLERANCE
from aggregation_hub.provisional import RELATIONS, Attribute, Link, Region, bare
from aggregation_hub_plugins.regions.attributes import Version


@dataclass
class Relations:
    """What the vote says of the relations that start from one region."""

    kept: list[Attribute] = field(default_factory=list)
    tied: bool = False
    support: float = inf
    """How many of the region's workers were on the winning side of the closest vote."""


class _Proposed(NamedTuple):
    """A relation between two kept regions, which are given by their keys."""

    source: int
    target: int
    label: str
    both_ways: bool


def vote_on_relations(
    regions: Mapping[int, Region], versions: Mapping[int, Sequence[Version]]
) -> dict[int, Relations]:
    """Keeps the relations that have more than half the weight of those who marked both regions.

    Whoever missed a region could not link it, and has no say. Both mappings have the same keys.
    """
    outcomes: defaultdict[int, Relations] = defaultdict(Relations)
    for relation, drawn_by in _propose(regions, versions).items():
        saw_target = {version.answer for version in versions[relation.target]}
        voters = [version for version in versions[relation.source] if version.answer in saw_target]
        lead = sum(weight if answer in drawn_by else -weight for _, answer, weight in voters)
        outcome = outcomes[relation.source]
        outcome.tied |= abs(lead) <= TIE_TOLERANCE
        dissent = min(len(drawn_by), len(voters) - len(drawn_by))
        outcome.support = min(outcome.support, len(versions[relation.source]) - dissent)
        if lead > TIE_TOLERANCE:
            link = Link(bare(regions[relation.target]), relation.both_ways)
            outcome.kept.append(Attribute(RELATIONS, relation.label, link))
    return outcomes


def _propose(
    regions: Mapping[int, Region], versions: Mapping[int, Sequence[Version]]
) -> dict[_Proposed, set[int]]:
    """Each relation between two kept regions, and the answers that drew it."""
    thing_of = {
        (answer, bare(region)): thing for thing in versions for region, answer, _ in versions[thing]
    }
    drawn_by: defaultdict[_Proposed, set[int]] = defaultdict(set)
    for thing in versions:
        for region, answer, _ in versions[thing]:
            for key, label, link in region.attributes:
                if key == RELATIONS and (answer, link.to) in thing_of:
                    ends = [thing, thing_of[answer, link.to]]
                    if link.both_ways:
                        ends.sort(key=lambda end: bare(regions[end]))
                    drawn_by[_Proposed(ends[0], ends[1], label, link.both_ways)].add(answer)
    return drawn_by
