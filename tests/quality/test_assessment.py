"""A kind that the host has never heard of gets every statistic that it can support."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import Threads, Values, aggregate
from aggregation_hub.quality import Assessment, Evidence
from aggregation_hub.testing import simulate, simulate_choices


class Codes(Values):
    """Like `choice`, but without classes."""

    kind = "code"
    right_or_wrong = True

    @classmethod
    def parse(cls, text):
        return text

    def compare(self, one, other):
        return float(one == other)


class Colours(Codes):
    """Like `choice`."""

    kind = "colour"
    one_class = True


class Sizes(Values):
    """Like `rating`, with labels that sort in another order than they lie on the scale."""

    kind = "size"
    one_class = True
    scale = ("XS", "S", "M", "L", "XL")

    @classmethod
    def parse(cls, text):
        return text

    def compare(self, one, other):
        return 1 - abs(self.scale.index(one) - self.scale.index(other)) / 4

    def positions(self):
        return np.array([self.scale.index(label) for label in self], dtype=float)


def assess_both(answers, built_in, twin, rename=lambda label: label):
    """The statistics of a built-in kind, and of the same answers as a column of `twin`."""
    result = aggregate(answers, kind=built_in, method="majority").questions["label"]
    annotations, consensus = result.annotations, result.consensus
    values = twin.of(map(rename, annotations.values))
    codes = np.array([values.labels.index(rename(label)) for label in consensus.values])
    twins = replace(annotations, values=values), replace(consensus, values=values.with_codes(codes))
    return [
        Assessment(Evidence(*each, None, Threads())) for each in ((annotations, consensus), twins)
    ]


def test_a_kind_that_says_it_is_like_a_choice_gets_the_statistics_of_one():
    answers = simulate_choices(accuracy=(0.3, 0.95)).answers
    choices, colours = assess_both(answers, "choice", Colours)
    assert colours.figures() == choices.figures()
    assert colours.figures()["estimated_accuracy"] == pytest.approx(0.79, abs=0.03)  # The truth.
    for name, table in choices.tables().items():
        assert len(table)
        pd.testing.assert_frame_equal(colours.tables()[name], table)


def test_a_kind_without_classes_still_gets_alpha():
    choices, codes = assess_both(simulate_choices().answers, "choice", Codes)
    assert codes.figures()["agreement"] == {"alpha": choices.figures()["agreement"]["alpha"]}


def test_a_kind_on_a_scale_is_ranked_by_position_and_not_by_name():
    answers = simulate("rating").answers
    ratings, sizes = assess_both(answers, "rating", Sizes, lambda n: Sizes.scale[int(n) - 1])
    expected, found = (each.agreement.query("label == ''") for each in (ratings, sizes))
    assert "alpha_ordinal" in found["measure"].tolist()
    assert found["value"].tolist() == pytest.approx(expected["value"].tolist())
