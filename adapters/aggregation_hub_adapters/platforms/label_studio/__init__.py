"""The source and the sink `label_studio`."""

from aggregation_hub import Sink, Source, hookimpl
from aggregation_hub_adapters.platforms.label_studio.sink import LabelStudioSink
from aggregation_hub_adapters.platforms.label_studio.source import LabelStudioSource


@hookimpl
def register_sources() -> list[type[Source]]:
    return [LabelStudioSource]


@hookimpl
def register_sinks() -> list[type[Sink]]:
    return [LabelStudioSink]
