"""The sink `report`."""

from aggregation_hub import Sink, hookimpl
from aggregation_hub_adapters.report.sink import ReportSink


@hookimpl
def register_sinks() -> list[type[Sink]]:
    return [ReportSink]
