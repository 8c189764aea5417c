"""The default for the kinds `number` and `rating`."""

from aggregation_hub_plugins.number.majority import Majority


class Auto(Majority):
    """Takes the plain vote."""

    name = "auto"
