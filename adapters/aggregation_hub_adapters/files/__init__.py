"""The source and the sink `files`."""

from aggregation_hub import Sink, Source, hookimpl
from aggregation_hub_adapters.files.sink import FilesSink
from aggregation_hub_adapters.files.source import FilesSource


@hookimpl
def register_sources() -> list[type[Source]]:
    return [FilesSource]


@hookimpl
def register_sinks() -> list[type[Sink]]:
    return [FilesSink]
