"""Turns of phrase that messages and summaries share."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self


def counted(count: int, noun: str) -> str:
    """A count with its noun.

    >>> counted(1, "item"), counted(1200, "answer")
    ('1 item', '1,200 answers')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def by_reason(dropped: Mapping[str, int]) -> str:
    """Counts of dropped rows, each with its reason.

    >>> by_reason({"skipped": 1200, "no answer": 3})
    '1,200 skipped, 3 no answer'
    """
    return ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())


def quoted(text: str) -> str:
    """Users' text in quotes, cut short and on one line, for use inside a message."""
    line = "".join(character if character.isprintable() else " " for character in text[:61])
    return f'"{line}"' if len(line) <= 60 else f'"{line[:57]}..."'


class Tally(str):
    """A warning that counts cases, and can be added to the same warning about other answers.

    >>> Tally(2, "In {cases} it rained.")
    'In 2 cases it rained.'
    """

    cases: int
    template: str

    def __new__(cls, cases: int, template: str) -> Self:
        tally = super().__new__(cls, template.format(cases=counted(cases, "case")))
        tally.cases, tally.template = cases, template
        return tally

    def __reduce__(self) -> tuple[type[Self], tuple[int, str]]:
        return type(self), (self.cases, self.template)


def merge_warnings(warnings: Iterable[str]) -> list[str]:
    """Each distinct warning once, with the cases of tallies added up.

    >>> rain = "In {cases} it rained."
    >>> merge_warnings([Tally(1, rain), "Odd.", Tally(1000, rain), "Odd."])
    ['In 1,001 cases it rained.', 'Odd.']
    """
    merged: dict[str, str] = {}
    cases: Counter[str] = Counter()
    for warning in warnings:
        if isinstance(warning, Tally):
            cases[warning.template] += warning.cases
            merged[warning.template] = Tally(cases[warning.template], warning.template)
        else:
            merged[warning] = warning
    return list(merged.values())
