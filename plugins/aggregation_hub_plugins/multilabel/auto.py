"""The default for the kind `multilabel`."""

from aggregation_hub_plugins.multilabel.majority import Majority


class Auto(Majority):
    """Takes the plain vote."""

    name = "auto"
