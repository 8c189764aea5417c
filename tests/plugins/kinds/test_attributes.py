"""Attributes, relations, pages and broken regions work alike for every kind of regions."""

import json

import pandas as pd
import pytest

from aggregation_hub import KINDS, InputError, aggregate, read_answers
from aggregation_hub.testing import simulate
from tests.plugins.kinds.deciding import METHODS, decide, labels, written

SHAPES = {
    "spans": lambda x: {"start": x, "end": x + 9},
    "boxes": lambda x: {"x": x, "y": 0, "width": 9, "height": 9},
    "masks": lambda x: {"points": [[x, 0], [x + 9, 0], [x, 9]]},
    "points": lambda x: {"x": x, "y": 0},
    "segments": lambda x: {"start": x, "end": x + 9},
    "tracks": lambda x: {"keyframes": [{"frame": 1, "x": x, "y": 0, "width": 9, "height": 9}]},
}
every_kind = pytest.mark.parametrize("kind", SHAPES)
every_method = pytest.mark.parametrize("method", METHODS)


def region(kind, place, **more):
    return SHAPES[kind](100 * place) | {"label": "a"} | more


def read(kind, *answers, gold=None):
    table = pd.DataFrame({"item": "i", "label": list(map(json.dumps, answers))})
    warnings = []
    table["worker"] = [f"w{index}" for index in table.index]
    return read_answers(table, kind=kind, gold=gold, warn=warnings.append), warnings


@every_kind
@every_method
def test_each_attribute_has_its_own_vote(kind, method):
    def said(text, rating, count, path):
        about = {"texts": {"t": text}, "ratings": {"r": rating}, "numbers": {"n": count}}
        return [region(kind, 1, **about, taxonomies={"p": [path]})]

    answers = [
        said("Forth Market Street", 1, 2.5, ["Animal", "Dog"]),
        said("North Marker Street", 4, 90, ["Animal", "Cat"]),
        said("North Market Stream", 5, 2, ["Animal", "Dog"]),
    ]
    expected = said("North Market Street", 4, 2.5, ["Animal", "Dog"])
    assert labels(written(kind, answers), method) == [expected]


@every_kind
@every_method
def test_relations_follow_their_regions_whatever_the_order_of_the_list(kind, method):
    def owns(to):
        return {"relations": [{"to": to, "label": "owns"}]}

    first, second, third = (region(kind, place) for place in range(3))
    answers = [
        [first | owns(1), second, third],
        [third, second, first | owns(1)],
        [first | owns(2), second | owns(0), third],
    ]
    assert labels(written(kind, answers), method) == [answers[0]]


def test_a_relation_both_ways_is_the_same_from_either_end():
    def near(to):
        return {"relations": [{"to": to, "both_ways": True}]}

    one, other = region("boxes", 0), region("boxes", 1)
    answers = [[one | near(1), other], [one, other | near(0)], [one, other]]
    assert labels(written("boxes", answers), "majority") == [answers[0]]


def test_a_worker_who_missed_a_region_has_no_say_on_its_relations():
    one, other = region("spans", 0), region("spans", 1)
    linked = [one | {"relations": [{"to": 1}]}, other]
    answers = [linked, linked, [one, other], [one], [one]]
    assert labels(written("spans", answers), "majority") == [linked]


@pytest.mark.parametrize("kind", ["boxes", "masks", "points"])
def test_regions_on_different_pages_never_match(kind):
    first, second = ([region(kind, 1, page=page)] for page in (0, 1))
    items = [[first, second, second], [first, second, []]]
    assert labels(written(kind, *items), "majority") == [second, []]


@every_kind
def test_a_broken_region_is_counted_and_named_and_the_rest_of_its_answer_votes(kind):
    good = region(kind, 0)
    annotations, (warning,) = read(kind, [good, {"broken": "a damaged brush"}], [good], [])
    assert labels(annotations, "majority") == [[good]]
    assert annotations.dropped == {"broken region": 1}
    assert 'a damaged brush by "w0" on item "i"' in warning


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"points": [[0, 0], [5, 5]]}, "a polygon with fewer than three corners"),
        ({"points": [[0, 0], [5, 5], [9, 9]]}, "a polygon without an area"),
        ({"points": [[0, 0], [5, None], [9, 0]]}, "a polygon whose corners are not"),
        ({"rle": {"size": [4, 4], "counts": [3, 2]}}, "a mask whose run lengths do not add up"),
        ({"ellipse": {"x": 1, "y": 1}}, "a region without radius_x"),
        ({"rle": 7}, "a region that cannot be read"),
    ],
)
def test_an_answer_with_only_a_broken_region_is_no_vote_for_nothing(fields, words):
    annotations, (warning,) = read("masks", [region("masks", 0)], [fields | {"label": "a"}])
    assert len(annotations) == 1
    assert words in warning


def test_a_relation_to_a_broken_region_goes_with_it():
    good = region("spans", 0)
    annotations, _ = read("spans", [good | {"relations": [{"to": 1}]}, {"label": "b"}])
    assert labels(annotations) == [[good]]


def test_the_wrong_kind_and_broken_gold_are_errors():
    with pytest.raises(InputError, match="does not fit the kind masks"):
        read("masks", [region("boxes", 0)], [])
    gold = pd.DataFrame({"item": ["i"], "label": [json.dumps([region("boxes", 0), {}])]})
    with pytest.raises(InputError, match="the gold"):
        read("boxes", [region("boxes", 0)], gold=gold)


def test_an_answer_with_too_many_regions_is_refused():
    with pytest.raises(InputError, match='item "i": it has 20,001 regions, and the limit is'):
        read("points", [region("points", 0)] * 20_001)


@pytest.mark.parametrize("kind", [*SHAPES, "multilabel"])
@pytest.mark.parametrize("workers", [4, 5])
@every_method
def test_one_split_region_in_an_agreed_item_is_contested_and_one_slip_is_not(kind, workers, method):
    agreed = [region(kind, place) if kind in SHAPES else f"c{place}" for place in range(8)]
    split, slip = ([agreed[1:]] * count + [agreed] * (workers - count) for count in (2, 1))
    consensus = decide(written(kind, split, slip, *[[agreed] * workers] * 4), method)
    assert consensus.contested.tolist() == [True, *[False] * 5]


@pytest.mark.parametrize(
    "dissent", [{"label": "b"}, {"choices": {"c": ["no"]}}, {"relations": [{"to": 1}]}]
)
def test_a_split_on_a_label_an_attribute_or_a_relation_reaches_the_review_queue(dissent):
    agreed = [region("boxes", place, choices={"c": ["yes"]}) for place in range(8)]
    split = [[agreed[0] | dissent, *agreed[1:]]] * 2 + [agreed] * 3
    result = aggregate(written("boxes", split, *[[agreed] * 5] * 20).to_frame())
    assert result.review["item"].tolist() == ["i0000"]


@pytest.mark.parametrize("kind", ["spans", "multilabel", "taxonomy", "segments"])
def test_the_splits_of_a_noisy_crowd_are_not_contested(kind):
    annotations = simulate(kind, items=200).annotations()
    assert decide(annotations, "majority").contested.mean() < 0.15


@pytest.mark.parametrize("kind", ["masks", "points", "tracks", "segments"])
def test_a_table_needs_no_kind(kind):
    answers = simulate(kind, items=5).answers
    assert aggregate(answers).questions["label"].annotations.kind == kind
    assert all(
        KINDS[kind].describe(KINDS[kind].parse(text)) for text in answers["label"] if text != "[]"
    )
