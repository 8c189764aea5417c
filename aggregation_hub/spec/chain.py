"""A spec's chain: the names of its steps, and the plugins that they stand for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from aggregation_hub.errors import InputError
from aggregation_hub.finder import Finder
from aggregation_hub.model import Values
from aggregation_hub.plugins.roles import Aggregator, Filter, Grouper, Plugin
from aggregation_hub.registry import Entry
from aggregation_hub.spec.document import Document, Location
from aggregation_hub.spec.shape import Use, validate

Step: TypeAlias = Filter | Aggregator[Any] | Grouper

DEFAULT_GROUPER = "correlation"
USUAL_KIND = "choice"


@dataclass(frozen=True)
class Chain:
    """A chain as a spec gives it. Which classes its names stand for depends on the kind."""

    uses: Sequence[Use]
    at: Location
    document: Document
    registry: Finder

    def steps(self, values_type: type[Values[Any]]) -> list[Step]:
        """The chain's plugins for one kind. A kind that can be grouped always is."""
        is_grouped = Grouper.serves(values_type)
        steps: list[Any] = []
        for position, use in enumerate(self.uses):
            with self.document.pointing_at((*self.at, position)):
                role = self._role(use)
                if role is Grouper and not is_grouped:
                    continue
                plugin = (
                    self.registry.aggregator(use.use, values_type)
                    if role is Aggregator
                    else self.registry.find(use.use, role)
                )
            steps.append(self._build(plugin, position))
        if is_grouped and not self.has_grouper:
            steps.append(self.registry.find(DEFAULT_GROUPER, Grouper)())  # type: ignore[type-abstract]
        return steps

    @property
    def has_grouper(self) -> bool:
        return self._role(self.uses[-1]) is Grouper

    @cached_property
    def candidates(self) -> list[list[Plugin]]:
        """For each step, one or more plugins of its name that take its options."""
        return [self._candidates(position) for position in range(len(self.uses))]

    def verify(self) -> None:
        """Finds every fault that does not depend on the kind, before anything is read."""
        roles = [plugins[0].role for plugins in self.candidates]
        deciding = roles[:-1] if roles[-1:] == [Grouper.role] else roles
        if Grouper.role in deciding or deciding[-1:] != [Aggregator.role]:
            raise self.document.error(
                self.at,
                "a chain is any filters and aggregators, ending in an aggregator such as auto, "
                "and then at most one grouper.",
            )

    def _candidates(self, position: int) -> list[Plugin]:
        use = self.uses[position]
        with self.document.pointing_at((*self.at, position)):
            role = self._role(use)
        with suppress(InputError):
            return self._taking_options(self.registry.named(use.use, role), position)
        return self._taking_options(self.registry.whole.named(use.use, role), position)

    def _taking_options(self, namesakes: list[Entry], position: int) -> list[Plugin]:
        plugins, faults = [], []
        # If no class takes the options, the fault is reported for the usual kind's.
        for entry in sorted(namesakes, key=lambda entry: not entry.serves(USUAL_KIND)):
            try:
                plugins.append(self._build(entry.plugin, position))
            except InputError as fault:
                faults.append(fault)
        if not plugins:
            raise faults[0]
        return plugins

    def _role(self, use: Use) -> type[Plugin]:
        return self.registry.role_of(use.use, Aggregator, Filter, Grouper)

    def _build(self, plugin: type[Plugin], position: int) -> Plugin:
        options = self.uses[position].options
        return validate(plugin, options, self.document, (*self.at, position, "with"), plugin.name)
