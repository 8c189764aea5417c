import pandas as pd
from aggregation_hub import Context, read_answers
from aggregation_hub.testing import check_plugin

from aggregation_hub_old_filter import OldFilterFilter


def test_it_conforms():
    check_plugin(OldFilterFilter())


def test_a_worker_with_one_answer_is_dropped():
    table = pd.DataFrame({"item": [1, 1, 2], "worker": ["a", "b", "a"], "label": "cat"})
    assert OldFilterFilter().keep(read_answers(table), Context()).tolist() == [True, False, True]
