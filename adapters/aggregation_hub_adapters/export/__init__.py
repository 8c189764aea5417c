"""The sink `export`, which writes the labels in the formats that training tools load."""

from aggregation_hub import Sink, hookimpl
from aggregation_hub_adapters.export.sink import ExportSink


@hookimpl
def register_sinks() -> list[type[Sink]]:
    return [ExportSink]
