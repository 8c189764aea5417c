from aggregation_hub.testing import check_plugin

from aggregation_hub_old_grouper import OldGrouperGrouper


def test_it_conforms():
    check_plugin(OldGrouperGrouper())
