"""Turns of phrase that messages and summaries share."""

from collections.abc import Mapping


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
