"""The default for the kind `spans`."""

from aggregation_hub_plugins.spans.majority import Majority


class Auto(Majority):
    """Takes the plain vote."""

    name = "auto"
