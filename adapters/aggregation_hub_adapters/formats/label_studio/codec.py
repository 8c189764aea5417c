"""A project's controls, and the interface of the codec that translates for each of them."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

from aggregation_hub_adapters.formats.label_studio.marks import RESULT_ID_PREFIX

Result: TypeAlias = Mapping[str, Any]
"""One entry in the `result` list of an annotation or a prediction."""

DECIMALS = 4
"""Scores and coordinates are written with this many, so that noise does not count as a change."""


@dataclass(frozen=True)
class Control:
    """A control that the hub can aggregate."""

    name: str
    codec: "Codec"
    to_name: str
    kind: str
    fields: tuple[str, ...] = ()
    """The data fields that its objects show, where known."""
    labels: tuple[str, ...] = ()
    """Its classes as results store them, which is by alias. Empty if any class may occur."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """From the value that annotators see to the alias that is stored."""

    def spelling_of(self, name: str) -> str:
        """A class as the config spells it, which may be with spaces around it."""
        return next((label for label in self.labels if label.strip() == name), name)

    def result(self, value: Mapping[str, Any], identity: str | None = None) -> dict[str, Any]:
        """A result of this control. Results with the same `identity` get the same id."""
        digest = hashlib.sha256((identity or self.name).encode()).hexdigest()
        return {
            "id": RESULT_ID_PREFIX + digest[:10],
            "from_name": self.name,
            "to_name": self.to_name,
            "type": self.codec.type,
            "value": value,
        }


@dataclass(frozen=True)
class Config:
    """What a project asks."""

    controls: Mapping[str, Control] = field(default_factory=dict)
    attributes: Mapping[str, Control] = field(default_factory=dict)
    """Per-region controls, which are part of a region's answer and no question of their own."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """A description of each unsupported control, by name."""
    fields: tuple[str, ...] = ()
    """The data fields that the project shows, in order."""

    def __or__(self, other: "Config") -> "Config":
        return Config(
            {**self.controls, **other.controls},
            {**self.attributes, **other.attributes},
            {**self.skipped, **other.skipped},
            self.fields or other.fields,
        )

    def __contains__(self, name: str) -> bool:
        return name in self.controls or name in self.attributes or name in self.skipped


class UnknownLabelError(Exception):
    """A result has a class that its control does not offer."""


class Annotation(NamedTuple):
    """The annotation that is being read, for what a codec needs beyond its control's results."""

    results: Sequence[Result]
    """All its results, those of per-region controls and relations included."""
    config: Config
    alias: Mapping[str, str]
    """The user's replacements for classes."""

    def class_of(self, control: Control, stored: object) -> str:
        """The class that a result's name stands for, after the user's and the config's aliases."""
        if not isinstance(stored, str | int):
            raise TypeError("not a class")
        name = self.alias.get(str(stored).strip(), str(stored))
        name = control.aliases.get(name, name)
        if control.labels and name not in control.labels:
            raise UnknownLabelError
        return name

    def classes_of(self, control: Control, stored: object) -> list[str]:
        """`class_of` for each name, but for those with an empty alias, which means no answer."""
        kept = (name for name in as_list(stored) if self.alias.get(str(name).strip()) != "")
        return [self.class_of(control, name) for name in kept]


class Target(NamedTuple):
    """The task that a prediction is being written for."""

    config: Config
    shown: object
    """The task's data in the first field that the control is about, or None if unknown."""


class Codec(ABC):
    """Translates between one type of control and the JSON form of a kind's labels.

    Several codecs may share a `type`, as Labels on text and Labels on audio would. Each then
    declines the tags and the results that belong to another.
    """

    type: ClassVar[str]
    """The control's tag in lower case, which is also the `type` of its results."""
    key: ClassVar[str]
    """The key of the answer in a result's `value`."""
    kinds: ClassVar[tuple[str, ...]]
    """The usual kind of its answers, followed by any wider kinds that it can be set up for."""
    draws_regions: ClassVar[bool] = False
    """Whether each of its results is a region."""
    attribute_key: ClassVar[str | None] = None
    """With `perRegion`, the key of a region's JSON form that holds its answers by control name.

    None if it is not supported per region.
    """
    is_bare_when_flat: ClassVar[bool] = False
    """Whether a flat export writes a single answer as plain text rather than as JSON."""

    def declines_tag(self, tag: Element, objects: Sequence[Element]) -> str | None:
        """A description of the tag if this codec cannot read it on these objects, or else None."""
        return None

    def configure(self, control: Control, tag: Element, objects: Sequence[Element]) -> Control:
        """The control, with whatever this type's own attributes in the config change about it."""
        return control

    def declines_result(self, result: Result) -> str | None:
        """Like `declines_tag`, for an export that comes without its config."""
        return None

    def infer(self, control: Control, result: Result) -> Control:
        """Like `configure`, from one more result of an export that comes without its config."""
        return control

    def recognises(self, value: Mapping[str, Any]) -> bool:
        """Whether a result's `value`, which is all that a flat export keeps, is of this type."""
        return self.key in value

    @abstractmethod
    def read(self, control: Control, results: Sequence[Result], annotation: Annotation) -> Any:
        """The label, in JSON form, that the control's results in one annotation stand for.

        A KeyError, TypeError, ValueError or AttributeError counts the answer as unreadable.
        """

    @abstractmethod
    def write(self, control: Control, label: Any, target: Target) -> Iterator[dict[str, Any]]:
        """The results that show a label, given in JSON form, in the editor."""

    def check_writable(self, control: Control, label: Any) -> None:  # noqa: B027 (optional)
        """Raises an InputError if a label that came from another tool cannot be written."""


class ValueCodec(Codec):
    """A codec for a control whose whole answer is one result."""

    @abstractmethod
    def to_stored(self, control: Control, label: Any) -> Any:
        """What a result's `value` holds under `key` for a label in JSON form."""

    def write(self, control: Control, label: Any, target: Target) -> Iterator[dict[str, Any]]:
        if label not in ([], ""):
            yield control.result({self.key: self.to_stored(control, label)})


def as_list(stored: Any) -> list[Any]:
    """A result's list, which old releases wrote as a bare value if it had one member."""
    if stored is None:
        return []
    return stored if isinstance(stored, list) else [stored]
