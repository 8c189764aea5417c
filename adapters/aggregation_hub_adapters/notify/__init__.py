"""The sink `notify`, which sends a message when something about a project's quality changes."""

from aggregation_hub import Sink, hookimpl
from aggregation_hub_adapters.notify.sink import NotifySink


@hookimpl
def register_sinks() -> list[type[Sink]]:
    return [NotifySink]
