"""The default for the kind `preference`."""

from aggregation_hub_plugins.preference.majority import Majority


class Auto(Majority):
    """Takes the plain vote."""

    name = "auto"
