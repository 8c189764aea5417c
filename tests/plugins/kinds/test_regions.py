"""A kind that brings only `overlap` and `fuse` gets the methods that boxes have."""

import json
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import Box, Boxes, Context, InputError, Regions, Span, Spans, read_answers
from aggregation_hub.provisional import overlaps_between, overlaps_within
from aggregation_hub.registry import installed


class Dot(NamedTuple):
    x: float
    label: str
    choices: tuple = ()
    attributes: tuple = ()


class Dots(Regions[Dot]):
    """Points on a line, which match within a distance of 1."""

    kind = "dots"
    expects = 'a JSON list such as [{"x": 1, "label": "a"}]'

    @classmethod
    def parse_region(cls, fields, label):
        return Dot(float(fields["x"]), label)

    @classmethod
    def region_to_json(cls, region):
        return {"x": region.x}

    def overlap(self, one, other):
        return max(0.0, 1 - abs(one.x - other.x) / 2)

    def fuse(self, regions, weights):
        return regions[0]._replace(x=float(np.average([dot.x for dot in regions], weights=weights)))


def decide(method, *items):
    """Each item is a list of answers, from w0 on, and each answer a list of dots."""
    rows = [
        (f"i{item:04}", f"w{worker}", Dots.to_text(tuple(dots)))
        for item, answers in enumerate(items)
        for worker, dots in enumerate(answers)
    ]
    texts = read_answers(pd.DataFrame(rows, columns=["item", "worker", "label"]), kind="text")
    annotations = replace(texts, values=Dots.of(map(Dots.parse, texts.values)))
    return installed().aggregator(method, Dots)().aggregate(annotations, Context())


def test_labels_and_choices_are_read_and_written_for_the_kind():
    written = [{"x": 1.0, "label": "a"}, {"x": 2.0, "label": "b", "choices": {"size": ["big"]}}]
    label = Dots.parse(json.dumps([*reversed(written), written[0]]))
    assert label == (Dot(1, "a"), Dot(2, "b", (("size", ("big",)),)))
    assert Dots.to_json(label) == written
    assert Dots.describe(label) == "1 a, 1 b"


def test_similarity_is_the_f1_of_matches_with_the_same_label():
    ones = [(Dot(0, "a"), Dot(5, "a")), (Dot(0, "a"),), (Dot(0, "a"),), ()]
    others = [(Dot(1, "a"),), (Dot(1.1, "a"),), (Dot(0, "b"),), ()]
    assert Dots.of(ones).similarity(Dots.of(others)) == pytest.approx([2 / 3, 0, 0, 1])


def test_a_kind_with_its_own_comparison_keeps_it_for_whole_columns():
    class Counted(Dots):
        def compare(self, one, other):
            return float(len(one) == len(other))

    assert Counted.of([(Dot(0, "a"),)]).similarity(Counted.of([(Dot(9, "b"),)])).tolist() == [1]


def test_the_majority_fuses_what_most_marked_and_votes_on_label_and_choices():
    big, small = (("size", ("big",)),), (("size", ("small",)),)
    answers = [
        [Dot(0.0, "a", big), Dot(9, "a")],
        [Dot(0.25, "a", big)],
        [Dot(0.25, "a", small)],
        [Dot(0.5, "b", small)],
    ]
    consensus = decide("majority", answers)
    assert list(consensus.values) == [(Dot(0.25, "a", big),)]
    assert not consensus.tied[0]


@pytest.mark.parametrize("method", ["majority", "auto"])
def test_items_on_which_nobody_marked_anything_are_empty(method):
    assert list(decide(method, [[], []], [[], []]).values) == [(), ()]


def test_two_careful_workers_outweigh_three_who_miss_and_stray():
    random = np.random.default_rng(0)
    truths = [tuple(Dot(10.0 * place, "a") for place in range(3))] * 60
    habits = [(0.95, 0.05)] * 2 + [(0.35, 0.4)] * 3
    items = [
        [
            [Dot(random.normal(dot.x, spread), "a") for dot in truth if random.random() < recall]
            for recall, spread in habits
        ]
        for truth in truths
    ]
    vote, auto = decide("majority", *items), decide("auto", *items)

    def f1(consensus):
        return consensus.values.similarity(Dots.of(truths)).mean()

    def error(consensus):
        return np.mean([abs(math.remainder(d.x, 10)) for dots in consensus.values for d in dots])

    assert f1(auto) > 0.95 > f1(vote)
    assert error(auto) < 0.75 * error(vote)
    assert auto.worker_columns["recall"] == pytest.approx([r for r, _ in habits], abs=0.1)


def test_auto_keeps_one_of_two_versions_of_a_thing_that_no_worker_drew_together():
    agreed = [[[Dot(0, "a")]] * 3 + [[]] * 2, [[]] * 3 + [[Dot(0, "a")]] * 2] * 10
    versions = [[Dot(0, "a")]] * 3 + [[Dot(1.5, "a")]] * 2
    both = [[Dot(0, "a"), Dot(1.5, "a")]] * 3 + [[]] * 2
    assert list(map(len, decide("auto", versions, both, *agreed).values))[:3] == [1, 2, 1]


@pytest.mark.slow
def test_a_pile_of_regions_is_refused_before_it_fills_the_memory():
    pile = [Dot(0, "a")] * 50_000
    with pytest.raises(InputError, match="too many to match"):
        next(overlaps_within(Dots.of([]), [pile]))


def test_regions_whose_bounds_are_apart_are_never_compared():
    compared = []

    class Bounded(Dots):
        def bounds(self, regions):
            return np.array([(dot.x - 1, 0, dot.x + 1, 0) for dot in regions])

        def overlap(self, one, other):
            compared.append((one.x, other.x))
            return super().overlap(one, other)

    [found] = overlaps_within(Bounded.of([]), [[Dot(0, "a"), Dot(1, "b"), Dot(50, "a")]])
    assert compared == [(0, 1)]
    assert [column.tolist() for column in found] == [[0], [1], [0.5]]


def test_only_groups_in_the_same_place_are_compared():
    dot = Dot(0, "a")
    found = overlaps_between(Dots.of([]), [[dot], [], [dot]], [[], [dot], [dot, dot]])
    assert (found.one.tolist(), found.other.tolist()) == ([1, 1], [1, 2])


def test_spans_fuse_to_the_heaviest_ends_and_boxes_shrug_off_a_wild_edge():
    spans = [Span(0, 3, "a"), Span(0, 9, "a"), Span(0, 9, "b")]
    assert Spans.of([]).fuse(spans, np.array([3.0, 2.0, 2.0]))[:2] == (0, 9)
    boxes = [Box(0, 0, width, 10, "a") for width in (10, 10, 19)]
    assert Boxes.of([]).fuse(boxes, np.ones(3)) == boxes[0]
