"""The default for the kind `boxes`."""

from aggregation_hub_plugins.boxes.majority import Majority


class Auto(Majority):
    """Takes the plain vote."""

    name = "auto"
