import pytest

from aggregation_hub.testing import simulate_choices


@pytest.fixture(scope="session")
def team():
    """Five people who are each 80% right, three to an item."""
    return simulate_choices(items=300, workers=5, answers_per_item=3, accuracy=(0.8, 0.8))
