"""The default for the kind `taxonomy`."""

from aggregation_hub_plugins.taxonomy.majority import Majority


class Auto(Majority):
    """Takes the plain vote."""

    name = "auto"
