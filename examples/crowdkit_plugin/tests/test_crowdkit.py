import pytest
from aggregation_hub_crowdkit import Glad, Mace

from aggregation_hub import Context
from aggregation_hub.testing import check_plugin, simulate

CROWD = simulate("choice", items=60, workers=6, accuracy=(0.4, 0.95))

# Crowd-Kit is slow, and a few steps show whether its tables are read rightly.
GLAD, MACE = Glad(max_iterations=1), Mace(iterations=5)


def test_glad_conforms():
    check_plugin(GLAD, crowd=CROWD)


def test_mace_conforms_but_for_its_random_start():
    # Crowd-Kit deals the start out to the workers in the order in which they first appear.
    check_plugin(MACE, crowd=CROWD, skip=["row_order", "worker_names"])


@pytest.mark.parametrize("method", [GLAD, MACE], ids=["glad", "mace"])
def test_the_most_accurate_worker_outweighs_the_least(method):
    weights = method.aggregate(CROWD.annotations(), Context()).weights
    assert weights[-1] > weights[0]
