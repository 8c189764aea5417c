"""Finds workers who accept a pre-filled label without looking."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.arrays import BoolArray, FloatArray
from aggregation_hub.model import Annotations
from aggregation_hub.quality.evidence import Evidence, Part
from aggregation_hub.quality.intervals import ratio
from aggregation_hub.quality.workers.findings import MIN_ANSWERS, Findings, shortfall_surprise

_MAX_SHARE_OF_USUAL = 0.25
"""The worker changes it at under this share of the others' rate, which mere taste would not do."""
_MIN_SURPRISE = 7
"""A p-value under exp(-7), about 1 in 1,000, so that a large team has few false alarms."""


def keeps_the_prefill(evidence: Evidence) -> Findings:
    """The workers who change the pre-filled label far less often than the others do."""
    if "prefill" not in evidence.annotations.columns:
        return
    offered, changed = evidence.parts.sum(_count_prefills)
    offered_to_others = offered.sum() - offered
    rate, others_rate = ratio(changed, offered), ratio(changed.sum() - changed, offered_to_others)

    enough = (offered >= MIN_ANSWERS) & (offered_to_others >= MIN_ANSWERS)
    far_below = rate < _MAX_SHARE_OF_USUAL * others_rate
    is_significant = shortfall_surprise(offered, rate, others_rate) > _MIN_SURPRISE
    for worker in np.flatnonzero(enough & far_below & is_significant).tolist():
        kept = f"{offered[worker] - changed[worker]:,.0f} of {offered[worker]:,.0f} items"
        usual = f"the others keep {1 - others_rate[worker]:.0%}"
        yield worker, f"Kept the pre-filled label on {kept}, where {usual}."


def _count_prefills(part: Part) -> tuple[FloatArray, FloatArray]:
    """For each worker, the answers that had a prefill, and those of them that differ from it."""
    was_offered, was_kept = _compare_with_prefill(part.annotations)
    sum_by_worker = part.annotations.sum_by_worker
    return sum_by_worker(was_offered), sum_by_worker(was_offered & ~was_kept)


def _compare_with_prefill(annotations: Annotations[Any]) -> tuple[BoolArray, BoolArray]:
    """For each answer, whether it had a prefill, and whether it equals that prefill."""
    values = annotations.values
    text_of_answer, texts = pd.factorize(annotations.columns["prefill"], use_na_sentinel=False)
    code_of = {label: code for code, label in enumerate(values.labels)}
    is_offer, codes = np.zeros(len(texts), dtype=bool), np.full(len(texts), -1)
    for position, text in enumerate(texts):
        is_offer[position] = isinstance(text, str) and text != ""
        # A model may have offered what is no label at all, and then nobody has kept it.
        with suppress(ValueError, KeyError, TypeError, AttributeError, OverflowError):
            codes[position] = code_of[values.parse(text)]
    return is_offer[text_of_answer], codes[text_of_answer] == values.codes
