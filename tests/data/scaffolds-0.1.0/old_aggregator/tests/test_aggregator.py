from aggregation_hub import Context
from aggregation_hub.testing import check_plugin, simulate

from aggregation_hub_old_aggregator import OldAggregatorAggregator


def test_it_conforms():
    check_plugin(OldAggregatorAggregator())


def test_the_most_accurate_worker_outweighs_the_least():
    annotations = simulate("choice", workers=5, accuracy=(0.4, 0.95)).annotations()
    weights = OldAggregatorAggregator().aggregate(annotations, Context()).weights
    assert weights[-1] > weights[0]
