"""The default for the kind `text`."""

from aggregation_hub_plugins.text.majority import Majority


class Auto(Majority):
    """Takes the plain vote."""

    name = "auto"
