import numpy as np
import pandas as pd
import pytest

from aggregation_hub import Context, Threads, read_answers
from aggregation_hub.registry import installed
from aggregation_hub.testing import simulate_choices
from tests.crowds import gold

CROWD = simulate_choices(items=120, workers=6, answers_per_item=3)
ANNOTATIONS = read_answers(CROWD.answers, gold=gold(i3="c0", i100="c1"))


def test_blocks_hold_every_answer_once_and_cut_no_item():
    blocks = Threads(answers_per_block=50).split(ANNOTATIONS).collect()
    assert len(blocks) == 5
    assert all((block.answers_per_item == 3).all() for block in blocks)
    rejoined = pd.concat([block.to_frame() for block in blocks], ignore_index=True)
    pd.testing.assert_frame_equal(rejoined, ANNOTATIONS.to_frame())
    assert [id_ for block in blocks for id_ in block.item_ids[block.gold.items]] == ["i3", "i100"]


@pytest.mark.parametrize("name", ["majority", "dwmv", "dawid_skene", "bwa", "deepagg_plus", "auto"])
def test_neither_blocks_nor_threads_change_a_result(name):
    method = installed().aggregator(name, type(ANNOTATIONS.values))()
    whole, one, four = (
        method.aggregate(ANNOTATIONS, Context(executor=executor))
        for executor in (Threads(), Threads(1, 50), Threads(4, 50))
    )
    assert np.array_equal(one.confidence, four.confidence)
    assert list(whole.values) == list(four.values)
    assert four.confidence == pytest.approx(whole.confidence, abs=1e-9)
    assert four.weights == pytest.approx(whole.weights, abs=1e-9)
