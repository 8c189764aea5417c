"""A project's controls, and the interface of the codec that translates for each of them."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

from aggregation_hub import KINDS, quoted
from aggregation_hub.provisional import Condition
from aggregation_hub_adapters.formats.label_studio.marks import RESULT_ID_PREFIX
from aggregation_hub_adapters.formats.label_studio.task_data import found_at, unflattened

Result: TypeAlias = Mapping[str, Any]
"""One entry in the `result` list of an annotation or a prediction."""
Data: TypeAlias = Mapping[str, Any]
"""A task's data."""

PATH_MARK = " > "
"""Stands between the steps of a path in a taxonomy, where the path is one class."""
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
    settings: Mapping[str, str] = field(default_factory=dict)
    """The attributes of its tag and of its first object's, with their names in lower case."""
    conditions: tuple[Condition, ...] = ()
    """What other controls must hold for it to be visible."""
    entry: str | None = None
    """In a Repeater, the path to the entry of the task's data that this copy is for."""
    is_importable: bool = True
    """Whether bulk import accepts its results. If not, it drops the whole prediction."""

    def is_on(self, setting: str) -> bool:
        """Whether one of `settings` is "true"."""
        return self.settings.get(setting, "").lower() == "true"

    def shown(self, data: Data) -> Any:
        """What its first object shows of a task, or None if that is unknown."""
        return found_at(data, self.fields[0]) if self.fields else None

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


class Repeater(NamedTuple):
    """Controls that a task has once for each entry of a list in its data."""

    on: str
    copy: Callable[[int], "Config"]
    """The controls for the entry at this position."""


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
    media: Mapping[str, str] = field(default_factory=dict)
    """What each of `fields` holds, as `Display.media` names it."""
    repeaters: tuple[Repeater, ...] = ()
    incomplete: frozenset[str] = frozenset()
    """After reading, the items whose annotations hold something that cannot be aggregated."""

    @property
    def is_importable(self) -> bool:
        """Whether bulk import accepts its predictions. A request for each always works."""
        controls = (*self.controls.values(), *self.attributes.values())
        return all(control.is_importable for control in controls)

    def for_tasks(self, tasks: Iterable[Data]) -> "Config":
        """The config with the copies of each Repeater's controls that these tasks have."""
        if not self.repeaters:
            return self
        config, tasks = self, list(tasks)
        for repeater in self.repeaters:
            lists = (unflattened(found_at(data, repeater.on)) for data in tasks)
            longest = max((len(each) for each in lists if isinstance(each, list)), default=0)
            for position in range(longest):
                config |= repeater.copy(position).for_tasks(tasks)
        return replace(config, repeaters=self.repeaters)

    def __or__(self, other: "Config") -> "Config":
        return Config(
            {**self.controls, **other.controls},
            {**self.attributes, **other.attributes},
            {**self.skipped, **other.skipped},
            self.fields or other.fields,
            {**self.media, **other.media},
        )

    def __contains__(self, name: str) -> bool:
        return name in self.controls or name in self.attributes or name in self.skipped


class BadResultError(Exception):
    """A result cannot be used. The message says what it has, to follow "with"."""


class UnknownLabelError(BadResultError):
    """A result has a class that its control does not offer."""

    def __init__(self, label: str) -> None:
        super().__init__(f"the label {quoted(label)}, which is not in the labeling config")
        self.label = label


class Annotation(NamedTuple):
    """The annotation that is being read, for what a codec needs beyond its control's results."""

    results: Sequence[Result]
    """All its results, those of per-region controls and relations included."""
    config: Config
    alias: Mapping[str, str]
    """The user's replacements for classes."""
    data: Data

    def class_of(self, control: Control, stored: object) -> str:
        """The class that a result's name stands for, after the user's and the config's aliases."""
        if not isinstance(stored, str | int):
            raise TypeError("not a class")
        name = self.alias.get(str(stored).strip(), str(stored))
        name = control.aliases.get(name, name)
        if control.labels and name not in control.labels:
            raise UnknownLabelError(name)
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
    is_free_text: ClassVar[bool] = False
    """Whether annotators type its answers, so that it may be a box for comments."""

    def declines_tag(self, tag: Element, objects: Sequence[Element]) -> str | None:
        """A description of the tag if this codec cannot read it on these objects, or else None."""
        return None

    def configure(self, control: Control) -> Control:
        """The control, with whatever this type's own settings change about it."""
        return control

    def declines_result(self, result: Result) -> str | None:
        """Like `declines_tag`, for an export that comes without its config."""
        return None

    def infer(self, control: Control, result: Result, data: Data) -> Control:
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

    def read_about_region(self, control: Control, result: Result, annotation: Annotation) -> Any:
        """Like `read`, for what a region holds under `attribute_key`."""
        return self.read(control, [result], annotation)

    def as_kind(self, label: Any, kind: str) -> Any:
        """What `read` gave, in the JSON form of the kind that the question has been given."""
        if not isinstance(label, list) or KINDS[kind].is_list or KINDS[kind].can_be_empty:
            return label
        if len(label) > 1:
            raise BadResultError("several choices where one is asked for")
        return label[0] if label else None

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


def tag_is_on(tag: Element, attribute: str) -> bool:
    """Whether an attribute of a tag is "true". The config's reader has put names in lower case."""
    return tag.get(attribute, "").lower() == "true"
