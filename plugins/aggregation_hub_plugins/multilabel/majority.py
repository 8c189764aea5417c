"""The plain vote on each class."""

from aggregation_hub import Aggregator, Annotations, Consensus, Context, Multilabels
from aggregation_hub.provisional import Itemwise
from aggregation_hub_plugins.regions.marks import Proposals


class Majority(Aggregator[Multilabels], Itemwise):
    """Keeps the classes that more than half of an item's workers chose.

    A class with exactly half of the votes is left out, and the item is flagged as tied.
    """

    name = "majority"

    def aggregate(
        self, annotations: Annotations[Multilabels], context: Context
    ) -> Consensus[Multilabels]:
        classes: Proposals[str] = Proposals.of(annotations, tuple)
        kept = classes.shares > 0.5
        labels = (tuple(classes.things[index] for index in item) for item in classes.by_item(kept))
        return classes.decide(labels, classes.agreement(kept), classes.shares == 0.5)
