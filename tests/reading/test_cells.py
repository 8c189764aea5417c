import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggregation_hub.arrays import rank, sort
from aggregation_hub.reading.cells import encode

NUMBERS = np.random.default_rng(0).integers(600_000, size=1200)


def by_hand(cells):
    texts = ["" if cell is None else str(cell).strip() for cell in cells]
    distinct = sorted(set(texts) - {""}, key=lambda text: (len(text.encode()), text))
    code = {text: code for code, text in enumerate(distinct)}
    return [code.get(text, -1) for text in texts], distinct


@pytest.mark.parametrize("pattern", ["{}", "{:06}", "画像 {}", " {}", "{}000000000007"])
@pytest.mark.parametrize("odd", ["7", "007", "", None, "-7", "7 ", "٧", "画像 ", "9" * 19])
def test_many_numbered_ids_are_encoded_as_any_text_is(pattern, odd):
    cells = [*map(pattern.format, NUMBERS), odd]
    codes, texts = encode(pd.Series(cells, dtype="str"))
    assert (codes.tolist(), texts.tolist()) == by_hand(cells)


@pytest.mark.parametrize(
    "numbers", [NUMBERS % 300, NUMBERS * 10**9, NUMBERS * 10**13, NUMBERS % 300 - 5]
)
def test_many_integers_are_encoded_as_their_text_is(numbers):
    codes, texts = encode(pd.Series(numbers))
    assert (codes.tolist(), texts.tolist()) == by_hand(numbers)


@given(st.lists(st.integers(0, 5) | st.integers(0, 2**63 - 1), min_size=1))
def test_sort_and_rank_match_numpy(numbers):
    numbers = np.array(numbers)
    order, ordered = sort(numbers)
    assert order.tolist() == np.argsort(numbers, kind="stable").tolist()
    assert ordered.tolist() == sorted(numbers)
    codes, distinct = rank(numbers)
    assert distinct.tolist() == sorted(set(numbers))
    assert distinct[codes].tolist() == numbers.tolist()
