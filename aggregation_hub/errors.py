"""The errors that the hub raises. Each message names the place, the cause and the way out."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Self

from aggregation_hub.wording import by_reason


class HubError(Exception):
    """Base of every error that is meant to be shown to a person as it is."""


class InputError(HubError):
    """The input or the spec is at fault. The command line exits with status 2."""


class NoAnswersError(InputError):
    """The source has no answers. To a schedule that is no failure: some may yet come."""

    @classmethod
    def after_reading(
        cls, description: str, dropped: Mapping[str, int], warnings: Sequence[str] = ()
    ) -> Self:
        """The error with its reasons: what was dropped, and what the source warned of."""
        reasons = [*([f"Dropped: {by_reason(dropped)}."] if dropped else []), *warnings]
        why = " ".join(reasons) or "Nobody has labelled an item yet."
        return cls(f"no answers in {description}. {why}")


class RunError(HubError):
    """The input was fine, but the run failed. The command line exits with status 1."""


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` may be a misspelling of, in any case."""
    by_lowercase = {candidate.lower(): candidate for candidate in sorted(known)}
    matches = get_close_matches(name.lower(), by_lowercase, n=1)
    return by_lowercase[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence for an error message: the known name nearest to `name`, or else all of them.

    >>> suggest("dwvm", ["dwmv", "majority"])
    'Did you mean "dwmv"?'
    """
    if not (names := sorted(set(known))):
        return "There are none to choose from."
    if meant := nearest(name, names):
        return f'Did you mean "{meant}"?'
    return f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else '.'}"
