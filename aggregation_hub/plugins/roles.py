"""The things that a plugin can be. Each is a pydantic model, whose fields are its options."""

import os
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, TypeAlias, get_origin

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    WrapValidator,
)

from aggregation_hub.arrays import BoolArray, IntArray
from aggregation_hub.errors import InputError
from aggregation_hub.execution import Blocks
from aggregation_hub.kinds import Similarities
from aggregation_hub.model import Annotations, Consensus, Dataset, Values
from aggregation_hub.model.annotations import V
from aggregation_hub.model.own_labels import with_own_labels
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.documented import Documented
from aggregation_hub.remote import AnyPath, RemotePath, is_url, parse_url, refuse_url


def _local(given: object) -> object:
    refuse_url(given)
    return given


def _or_remote(given: Any, as_local: Callable[[Any], Path]) -> AnyPath:
    if isinstance(given, RemotePath):
        return given
    return parse_url(given) if is_url(given) else as_local(given)


def _beside_the_spec(path: Path, info: ValidationInfo) -> Path:
    # Path.expanduser raises on a name such as ~$batch.xlsx, which is no user's home.
    return Path((info.context or {}).get("folder", ""), os.path.expanduser(path))  # noqa: PTH111


SpecPath = Annotated[Path, BeforeValidator(_local), AfterValidator(_beside_the_spec)]
"""The type for an option that is a path. A relative one starts at the spec's folder."""

if TYPE_CHECKING:
    SpecPathOrUrl: TypeAlias = AnyPath
else:
    SpecPathOrUrl = Annotated[SpecPath, WrapValidator(_or_remote)]
    """A `SpecPath`, or a `RemotePath` if the option is a URL of object storage."""


class Plugin(Documented):
    """A docstring under a field is that option's help. Give a secret the type `SecretStr`."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        hide_input_in_errors=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    name: ClassVar[str]
    """What specs and the command line call the plugin."""
    role: ClassVar[str]


@dataclass(frozen=True)
class TrainedModel:
    """What `Aggregator.train` gives: a model file's content, and sentences on how good it is."""

    content: bytes
    summary: tuple[str, ...]


class Aggregator(Plugin, Generic[V]):
    """Turns answers into a consensus. Subclass `Aggregator[Choices]`, or another kind's."""

    role = "aggregator"

    @abstractmethod
    def aggregate(self, annotations: Annotations[V], context: Context) -> Consensus[V]:
        """Decides a label for every item. The host then gives gold items their gold label."""

    def train(self, annotations: Annotations[V], context: Context) -> TrainedModel:
        """Learns a model file from answers with gold, for methods that can."""
        raise InputError(f'"{self.name}" has nothing to train. Choose another with --method.')

    @classmethod
    def values_type(cls) -> type[Values[Any]]:
        """The kind between the brackets. The aggregator also serves that kind's subclasses."""
        for base in cls.__mro__:
            for argument in getattr(base, "__pydantic_generic_metadata__", {}).get("args", ()):
                kind = get_origin(argument) or argument  # Values[Any] stands for Values.
                if isinstance(kind, type) and issubclass(kind, Values):
                    return kind
        raise TypeError(f"{cls.__name__} must name its kind, as in Aggregator[Choices]")


class BlockwiseAggregator(Aggregator[V], Generic[V]):
    """An aggregator that never needs all the answers in one place."""

    needs_all_labels: ClassVar[bool] = True
    """Whether every block must have all the question's labels, in the same codes.

    Without that, a block of texts, regions or the like has only the labels that it uses, and
    `blocks.shape.labels` is not to be read. Choices and ratings always share their labels.
    """

    @abstractmethod
    def aggregate_blocks(
        self, blocks: Blocks[Annotations[V]], context: Context
    ) -> Blocks[Consensus[V]]:
        """Gives each block the consensus of its items, with the weights of all workers."""

    def aggregate(self, annotations: Annotations[V], context: Context) -> Consensus[V]:
        blocks = context.executor.split(annotations)
        if not self.needs_all_labels:
            blocks = blocks.map(with_own_labels)
        return Consensus.concatenate(self.aggregate_blocks(blocks, context).collect())


class Filter(Plugin):
    """Drops answers of any kind before a later aggregator sees them."""

    role = "filter"

    @abstractmethod
    def keep(self, annotations: Annotations[Any], context: Context) -> BoolArray:
        """For each answer, whether it stays."""

    @property
    def reason(self) -> str:
        """What the dropped answers are counted under."""
        return f"filtered by {self.name}"


class Grouper(Plugin):
    """Turns answers on pairs into groups of things that are alike."""

    role = "grouper"

    @staticmethod
    def serves(values_type: type[Values[Any]]) -> bool:
        """Whether answers of this kind can be grouped."""
        return issubclass(values_type, Similarities)

    @abstractmethod
    def group(
        self,
        annotations: Annotations[Similarities],
        consensus: Consensus[Similarities],
        context: Context,
    ) -> IntArray:
        """For each of `annotations.pairs.member_ids`, a number that only its group shares."""


@dataclass(frozen=True)
class Question:
    """What a spec says about how to read one question. The source decides whatever is None."""

    kind: str | None = None
    items: tuple[str, str] | None = None
    """The two fields or columns that name a pair's members."""
    alike: str | None = None
    """For `similarity`, the label that means alike."""


class Source(Plugin):
    """Reads answers."""

    role = "source"

    @abstractmethod
    def read(self, questions: Mapping[str, Question], context: Context) -> Dataset:
        """Reads every question, those in `questions` as the spec describes them."""

    def fingerprint(self, context: Context) -> str | None:
        """Text that changes whenever the answers do, or None if there is no cheap way to tell.

        A run is skipped if no fingerprint has changed. The host watches path options by itself.
        """
        return None

    @classmethod
    def draft_spec(cls, target: str, folder: Path, context: Context) -> str | None:
        """For `init`: a spec to save in `folder` that reads `target`, if this source can."""
        return None
