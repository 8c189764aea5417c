import sys

import numpy as np
import pytest

from aggregation_hub import Context, Threads, read_answers
from aggregation_hub.testing import simulate_choices
from aggregation_hub_plugins.choice import EBCC, DawidSkene, given
from aggregation_hub_plugins.choice.given import Given


def annotations_of(**shape):
    return read_answers(simulate_choices(**shape).answers)


def given_of(annotations):
    cells = annotations.workers * len(annotations.values.labels) + annotations.values.codes
    return Given.of(annotations, cells, Threads().split(annotations).shape), cells


@pytest.mark.parametrize("items", [1, 40])
@pytest.mark.parametrize("width", [1, 5])
def test_the_two_sums_are_those_of_a_loop_over_the_answers(items, width):
    annotations = annotations_of(items=items, workers=9, classes=3)
    table, cells = given_of(annotations)
    random = np.random.default_rng(0)
    of_items, of_cells = (random.random((rows, width)) for rows in table.items_by_cells.shape)
    by_item, by_cell = np.zeros_like(of_items), np.zeros_like(of_cells)
    for item, cell in zip(annotations.items, cells, strict=True):
        by_item[item] += of_cells[cell]
        by_cell[cell] += of_items[item]
    np.testing.assert_allclose(table.by_item(of_cells), by_item, strict=True)
    np.testing.assert_allclose(table.by_cell(of_items), by_cell, strict=True)


@pytest.mark.slow
@pytest.mark.parametrize("method", [DawidSkene(), EBCC(subtypes=3, starts=2, max_iterations=5)])
@pytest.mark.parametrize("items", [300, 21_000])  # In 64 bits, and in 32.
def test_the_compiled_sums_give_the_same_bits_as_the_plain_ones(method, items, monkeypatch):
    from aggregation_hub_plugins.choice import compiled

    annotations = annotations_of(items=items, workers=30, classes=5)
    plain = method.aggregate(annotations, Context())
    monkeypatch.setattr(given, "COMPILED_FROM", 0)
    calls = sum(compiled._row_adder.cache_info()[:2])
    fast = method.aggregate(annotations, Context())
    assert sum(compiled._row_adder.cache_info()[:2]) > calls
    np.testing.assert_array_equal(fast.probabilities, plain.probabilities)
    np.testing.assert_array_equal(fast.weights, plain.weights)


@pytest.mark.slow
def test_the_compiled_product_refuses_a_table_that_it_would_read_beyond():
    from aggregation_hub_plugins.choice.compiled import product

    table, _ = given_of(annotations_of(items=10, workers=9, classes=3))
    with pytest.raises(ValueError, match="cannot multiply"):
        product(table.items_by_cells, np.ones((2, 3)))


@pytest.mark.parametrize(
    "numba",
    [
        'raise ImportError("Numba needs an older NumPy")',
        pytest.param(None, marks=pytest.mark.slow, id="switched off"),
    ],
)
def test_a_numba_that_cannot_compile_leaves_the_sums_to_scipy(numba, monkeypatch, tmp_path):
    if numba:
        (tmp_path / "numba.py").write_text(numba, encoding="utf-8")
        monkeypatch.syspath_prepend(tmp_path)
        for name in ("numba", "aggregation_hub_plugins.choice.compiled"):
            monkeypatch.delitem(sys.modules, name, raising=False)
    else:
        monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    assert given._compiled_product.__wrapped__() is None
