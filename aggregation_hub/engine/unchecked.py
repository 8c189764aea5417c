"""What the host does about models that nobody has checked, whatever the method."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.model.annotations import MIN_TO_CHECK_A_MODEL
from aggregation_hub.model.review import ReviewState
from aggregation_hub.wording import counted, quoted

SAMPLE_SIZE = 100
"""This many checked items tell the models' accuracy to within ten points at worst."""


def with_sample_to_check(
    review: ReviewState, annotations: Annotations[Any], warn: Callable[[str], None]
) -> ReviewState:
    """Widens the audit to a random sample, if models label items and people have not checked them.

    The sample's own decisions do not end it, or it would shrink under the reviewer's hands.
    """
    if annotations.people_per_item.all():
        return review
    share = max(review.policy.audit, min(1.0, SAMPLE_SIZE / annotations.item_count))
    policy = replace(review.policy, audit=share)
    in_sample = policy.are_audited(annotations.item_ids)
    is_checked = annotations.is_checked & (annotations.models_per_item > 0)
    by_the_sample = in_sample & review.are_decided(annotations.item_ids)
    checked, by_others = int(is_checked.sum()), int((is_checked & ~by_the_sample).sum())
    if by_others >= MIN_TO_CHECK_A_MODEL and by_the_sample.sum() < MIN_TO_CHECK_A_MODEL:
        return review
    if checked < MIN_TO_CHECK_A_MODEL:
        waiting = counted(int((in_sample & ~is_checked).sum()), "item")
        warn(
            f"The confidence in {quoted(annotations.question)} is unchecked: people have labelled "
            f"{checked or 'none'} of the models' items, and models can be wrong together. A random "
            f"sample of {waiting} leads the review queue. Decide those, and run again."
        )
    return replace(review, policy=policy, checks_models=True)


def warn_of_unused_evidence(
    annotations: Annotations[Any], consensus: Consensus[Any], warn: Callable[[str], None]
) -> None:
    """Says so if the method paid no heed to the content, or to which workers are models."""
    if consensus.backed is not None:
        return
    question = quoted(annotations.question)
    if annotations.content is not None:
        warn(f"The content was not used for {question}. Only auto uses it, and only for choices.")
    if np.count_nonzero(annotations.is_model) > 1:
        warn(
            f"The models' answers to {question} were counted like those of independent people, "
            "so the confidence may be too high."
        )
