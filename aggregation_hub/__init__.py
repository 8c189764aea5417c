"""Aggregation Hub turns many annotators' answers into labels a team can trust.

The names in `__all__`, and those in `aggregation_hub.testing`, are the whole public API.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aggregation_hub.api import aggregate, run
    from aggregation_hub.arrays import BoolArray, FloatArray, IntArray
    from aggregation_hub.engine.runner import SinkError
    from aggregation_hub.errors import HubError, InputError, RunError, suggest
    from aggregation_hub.execution import Blocks, Executor, Shape, Threads
    from aggregation_hub.kinds import (
        Box,
        Boxes,
        Choices,
        Multilabels,
        Numbers,
        Preferences,
        Ratings,
        Regions,
        Similarities,
        Span,
        Spans,
        Taxonomies,
        Texts,
    )
    from aggregation_hub.model import (
        TIE_TOLERANCE,
        Annotations,
        Consensus,
        Dataset,
        Gold,
        Pairs,
        Values,
    )
    from aggregation_hub.plugins.context import Context
    from aggregation_hub.plugins.hooks import hookimpl
    from aggregation_hub.plugins.roles import (
        Aggregator,
        BlockwiseAggregator,
        Filter,
        Grouper,
        Question,
        Source,
        SpecPath,
        TrainedModel,
    )
    from aggregation_hub.quality import estimate_reliability
    from aggregation_hub.reading import as_text, join_key, read_answers
    from aggregation_hub.registry import KINDS
    from aggregation_hub.result import Delivery, QuestionResult, RunResult
    from aggregation_hub.result.sink import Change, Sink
    from aggregation_hub.wording import counted, quoted

__all__ = [
    "KINDS",
    "TIE_TOLERANCE",
    "Aggregator",
    "Annotations",
    "Blocks",
    "BlockwiseAggregator",
    "BoolArray",
    "Box",
    "Boxes",
    "Change",
    "Choices",
    "Consensus",
    "Context",
    "Dataset",
    "Delivery",
    "Executor",
    "Filter",
    "FloatArray",
    "Gold",
    "Grouper",
    "HubError",
    "InputError",
    "IntArray",
    "Multilabels",
    "Numbers",
    "Pairs",
    "Preferences",
    "Question",
    "QuestionResult",
    "Ratings",
    "Regions",
    "RunError",
    "RunResult",
    "Shape",
    "Similarities",
    "Sink",
    "SinkError",
    "Source",
    "Span",
    "Spans",
    "SpecPath",
    "Taxonomies",
    "Texts",
    "Threads",
    "TrainedModel",
    "Values",
    "aggregate",
    "as_text",
    "counted",
    "estimate_reliability",
    "hookimpl",
    "join_key",
    "quoted",
    "read_answers",
    "run",
    "suggest",
]

_HOMES = (
    "errors",
    "wording",
    "arrays",
    "model",
    "kinds",
    "execution",
    "plugins.context",
    "plugins.roles",
    "plugins.hooks",
    "registry",
    "reading",
    "quality",
    "result.question",
    "result.summary",
    "result.run",
    "result.sink",
    "engine.runner",
    "api",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Names are imported on first use, so that `--help` does not wait for pandas.
        for home in _HOMES if name in __all__ else ():
            if hasattr(module := import_module(f"{__name__}.{home}"), name):
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
