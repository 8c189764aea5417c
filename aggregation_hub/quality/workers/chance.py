"""Tests of a worker's skill against chance: above it, at it, or below it."""

import numpy as np

from aggregation_hub.arrays import BoolArray
from aggregation_hub.quality.workers.findings import Findings
from aggregation_hub.quality.workers.skill import Skill

# In standard errors, which are quantiles of the normal distribution.
_ABOVE_CHANCE = 1.65
"""One guesser in 20 gets this far above chance, and passes for ok."""
_NEAR_CHANCE = 2.33
"""99 guessers in 100 stay within this of chance."""
_BELOW_TYPICAL = 2.5
"""Six typical workers in 1,000 fall this far below the typical skill by bad luck."""
_BELOW_CHANCE = 3
"""One guesser in 1,000 falls this far below chance, and is taken for an opposite."""

# In shares of the typical worker's skill.
_NEGLIGIBLE_SKILL = 0.1
"""Counts as chance, even where so many answers show it that it is significant."""
_REAL_SKILL = 0.36
"""Never counts as chance, however few the answers. It spares weak but honest workers."""


def beats_chance(skill: Skill) -> BoolArray:
    """For each worker, whether their agreement is significantly above chance."""
    return np.asarray(skill.excess >= _ABOVE_CHANCE * skill.error)


def guessing(skill: Skill, among: BoolArray) -> Findings:
    """The workers who are near chance, and significantly below the typical worker."""
    top_of_chance = np.clip(
        _NEAR_CHANCE * skill.error, _NEGLIGIBLE_SKILL * skill.typical, _REAL_SKILL * skill.typical
    )
    near_chance = (skill.excess < top_of_chance) & ~_is_below_chance(skill)
    below_typical = skill.excess < skill.typical - _BELOW_TYPICAL * skill.error
    return _explain(skill, among & near_chance & below_typical, "about what guessing would give")


def opposite(skill: Skill, among: BoolArray) -> Findings:
    """The workers who are significantly below chance, as if their labels were swapped."""
    return _explain(skill, among & _is_below_chance(skill), "well below what guessing would give")


def _is_below_chance(skill: Skill) -> BoolArray:
    margin = np.maximum(_BELOW_CHANCE * skill.error, _NEGLIGIBLE_SKILL * skill.typical)
    return np.asarray(skill.excess < -margin)


def _explain(skill: Skill, caught: BoolArray, verdict: str) -> Findings:
    for worker in np.flatnonzero(caught).tolist():
        agreement = skill.agreement[worker]
        chance = agreement - skill.excess[worker]
        yield worker, f"Agreement with the others is {agreement:.0%}, {verdict} ({chance:.0%})."
