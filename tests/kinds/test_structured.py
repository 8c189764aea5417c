import math

import numpy as np
import pytest

from aggregation_hub import KINDS, Box, Boxes, Numbers, Span
from aggregation_hub.testing import simulate

STRUCTURED = ["multilabel", "taxonomy", "rating", "number", "spans", "boxes", "text", "preference"]


@pytest.mark.parametrize("kind", STRUCTURED)
def test_a_label_survives_being_written_and_read(kind):
    values = simulate(kind, items=10).annotations().values
    assert [values.parse(values.to_text(label)) for label in values] == list(values)


@pytest.mark.parametrize("kind", STRUCTURED)
def test_similarity_is_compare_row_by_row_and_is_symmetric(kind):
    values = simulate(kind, items=10).annotations().values
    one, other = values.take(slice(1, None)), values.take(slice(-1))
    assert one.similarity(other) == pytest.approx(list(map(values.compare, other, one)))
    assert values.similarity(values) == pytest.approx(1)


@pytest.mark.parametrize(
    ("kind", "one", "other", "similarity"),
    [
        ("multilabel", ("a", "b"), ("b", "c", "d"), 2 / 5),
        ("multilabel", (), (), 1),
        ("taxonomy", (("a", "b", "c"),), (("a", "x"),), 2 / 5),
        ("spans", (Span(0, 4, "a"), Span(5, 9, "a")), (Span(0, 4, "a"), Span(5, 8, "a")), 1 / 2),
        ("boxes", (Box(0, 0, 2, 1, "a"),), (Box(0, 0, 1, 1, "a"), Box(0, 0, 2, 1, "b")), 2 / 3),
        ("boxes", (Box(0, 0, 2, 1, "a"),), (), 0),
        ("text", "Flaw", "flat", 3 / 4),
        ("preference", "left", "tie", 1 / 2),
    ],
)
def test_similarities_worked_out_on_paper(kind, one, other, similarity):
    assert KINDS[kind].of([one, other]).compare(one, other) == pytest.approx(similarity)


def test_boxes_are_matched_so_that_most_find_a_partner():
    one, other = (tuple(Box(x, 0, 10, 1, "a") for x in xs) for xs in ((0, 3), (1, -3)))
    assert Boxes.of([]).compare(one, other) == 1


def test_a_square_turned_about_its_centre_overlaps_itself_in_an_octagon():
    square, diamond = Box(-1, -1, 2, 2, "a"), Box(0, -math.sqrt(2), 2, 2, "a", rotation=45)
    far = Box(9, 9, 1, 1, "a")
    assert Boxes.ious([square, far], [diamond]) == pytest.approx(np.array([[2**-0.5], [0]]))


def test_a_wild_number_does_not_make_the_others_look_alike():
    assert Numbers.of([*range(10), 1e12]).compare(0, 9) < 0.2


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("number", "inf"),
        ("spans", '[{"start": 5, "end": 2, "label": "a"}]'),
        ("spans", '[{"start": 0.5, "end": 2, "label": "a"}]'),
        ("boxes", '[{"x": 0, "y": 0, "width": -1, "height": 1, "label": "a"}]'),
        ("boxes", '[{"x": 0, "y": 0, "width": 1e300, "height": 1e300, "label": "a"}]'),
        (
            "boxes",
            '[{"x": 0, "y": 0, "width": 1, "height": 1, "label": "a", "image_size": [0, 0]}]',
        ),
        ("multilabel", '[""]'),
    ],
)
def test_an_impossible_label_is_refused(kind, text):
    with pytest.raises(ValueError, match="not"):
        KINDS[kind].parse(text)
