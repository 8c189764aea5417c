"""What a source may know of the form that its workers filled in."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Display:
    """How workers saw a question."""

    media: Mapping[str, str] = field(default_factory=dict)
    """The columns of the item table that were shown, each with what it holds.

    Those that the question is about come first. A column holds "text", "html", "image", "audio",
    "video" or "other". All but text and HTML are usually links.
    """
    names: Mapping[str, str] = field(default_factory=dict)
    """What workers read for each class that is stored under another name."""


@dataclass(frozen=True)
class Condition:
    """What the label of another question must be for a question to be asked.

    >>> Condition("complaint", frozenset({"Yes"})).holds(["No"])
    False
    """

    question: str
    classes: frozenset[str] = frozenset()
    """The label must have one of these. If there are none, any class will do."""
    negated: bool = False
    """Whether the question is asked where the label does not have one."""

    def holds(self, picked: Collection[str]) -> bool:
        """Whether the question is asked, given the classes in the other question's label."""
        has_one = not self.classes.isdisjoint(picked) if self.classes else bool(picked)
        return has_one != self.negated
