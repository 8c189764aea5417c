"""The default for choices."""

from dataclasses import replace

from aggregation_hub import Aggregator, Annotations, Choices, Consensus, Context
from aggregation_hub_plugins.choice.dawid_skene import DawidSkene
from aggregation_hub_plugins.choice.dwmv import DWMV


class Auto(Aggregator[Choices]):
    """Uses dawid_skene when workers gave enough answers to learn their confusions, else dwmv."""

    name = "auto"

    def aggregate(self, annotations: Annotations[Choices], context: Context) -> Consensus[Choices]:
        cells = annotations.worker_count * len(annotations.values.labels) ** 2
        method = DawidSkene() if len(annotations) >= 3 * cells else DWMV()
        consensus = method.aggregate(annotations, context)
        return replace(consensus, notes=(f"auto chose {method.name}.", *consensus.notes))
