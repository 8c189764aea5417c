"""What the lists in a column stand for: workers with their labels, labels alone, or counts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from aggregation_hub_adapters.formats.cells import parse_cell, parse_list

JOINERS = ",;|"
_TELLING_ROWS = 5
"""If this many lists have one sum, that is no chance."""


def joiner_of(cells: Sequence[str], marks: str = JOINERS) -> str | None:
    """What joins the cells' members. Of several marks, the one that leaves the fewest pieces.

    >>> joiner_of(["Yes, often|No", "No|Yes, often", "No|No"]), joiner_of(["No"])
    ('|', None)
    """
    used = [mark for mark in marks if any(mark in cell for cell in cells)]

    def pieces(mark: str) -> int:
        return len({piece.strip() for cell in cells for piece in cell.split(mark)})

    return min(used, key=pieces, default=None)


def members_of(cell: str, joiner: str | None) -> list[Any]:
    """The members of a list, or of a text in which `joiner` is between them."""
    if (members := parse_list(cell)) is not None:
        return members
    return cell.split(joiner) if cell and joiner and not cell.startswith("{") else []


def pairs_of(cell: str, joiner: str | None) -> list[tuple[str, Any]]:
    """The workers and labels in `[["ana", "cat"]]` or `ana:cat;ben:dog`, or else an empty list."""
    members = members_of(cell, joiner)
    pairs = [each.split(":", 1) if isinstance(each, str) else each for each in members]
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        return []
    return [(str(worker).strip(), label) for worker, label in pairs]


def are_signed_pairs(cells: Sequence[str], joiner: str | None) -> bool:
    """Whether all cells are pairs whose first part never recurs in a cell, but the second does."""
    rows = [pairs_of(cell, joiner) for cell in cells if cell not in ("", "[]")]
    if not all(rows) or any(len(dict(row)) < len(row) for row in rows):
        return False
    return any(len({str(label) for _, label in row}) < len(row) for row in rows)


def voters_of(cell: str) -> list[tuple[str, Any]]:
    """The workers and labels in `{"cat": ["ana", "ben"], "dog": []}`, or else an empty list."""
    voters = parse_cell(cell)
    if not isinstance(voters, dict) or not all(isinstance(v, list | None) for v in voters.values()):
        return []
    pairs = [(worker, label) for label, workers in voters.items() for worker in workers or ()]
    return pairs if all(isinstance(worker, str | int) for worker, _ in pairs) else []


def are_voters_by_label(cells: Sequence[str]) -> bool:
    """Whether the objects list workers by label: each under one key, but not always the same.

    Were the keys workers, two of them would agree on a label somewhere.
    """
    keys = defaultdict(set)
    for row in map(voters_of, cells):
        if len(dict(row)) < len(row):
            return False
        for worker, label in row:
            keys[worker].add(label)
    return sum(len(own) > 1 for own in keys.values()) > 1


def are_counts(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether the rows differ, yet each shares the same total out among as many places.

    >>> are_counts([[3, 0], [2, 1], [0, 3], [3, 0], [1, 2]]), are_counts([[1, 1]] * 5)
    (True, False)
    """
    try:
        numbers = [tuple(map(float, row)) for row in rows if row]
    except (ValueError, TypeError, OverflowError):
        return False
    shapes = {(len(row), round(sum(row), 1)) for row in numbers}
    return len(numbers) >= _TELLING_ROWS and len(shapes) == 1 and len(set(numbers)) > 2
