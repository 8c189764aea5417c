"""Values that cannot be right: ratings off the scale, and gold that no worker could have given."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from aggregation_hub import Annotations, InputError, Values, counted, quoted
from aggregation_hub.provisional import labels_given, parts_of
from aggregation_hub_adapters.formats.columns import listed
from aggregation_hub_adapters.formats.labels import is_plain_choice

_STRAY_SHARE = 0.2
"""Ratings beyond a gap are strays, and no part of the scale, only if they are this rare."""
_SHORTEST_SCALE = 3
_LONGEST_SCALE, _USES_PER_POINT = 12, 4
"""Numbers are taken for ratings if they have so few values, each used so often on average."""


def warn_of_stray_ratings(annotations: Annotations[Any], warn: Callable[[str], None]) -> None:
    """Warns of ratings that lie farther from all the others than those lie apart."""
    values = annotations.values
    if not values.numeric:
        return
    if not values.one_class and labels_given(annotations, _LONGEST_SCALE) is None:
        return
    per_point = parts_of(annotations).sum(_count_points)
    if not per_point:
        return
    points, counts = np.array(sorted(per_point.items())).T
    total = len(annotations)
    is_scale = len(points) <= _LONGEST_SCALE and total >= _USES_PER_POINT * len(points)
    if not (values.one_class or is_scale):
        return
    for ratings, uses in ((points, counts), (points[::-1], counts[::-1])):
        gaps, reaches = np.abs(np.diff(ratings)), np.abs(ratings[:-1] - ratings[0])
        beyond = total - np.cumsum(uses)[:-1]
        is_end = (gaps > reaches) & (beyond <= _STRAY_SHARE * total)
        for end in np.flatnonzero(is_end[_SHORTEST_SCALE - 1 :])[:1] + _SHORTEST_SCALE - 1:
            low, high = sorted((ratings[0], ratings[end]))
            stray = f"{ratings[end + 1]:g}"
            warn(
                f"{quoted(annotations.question)} has {counted(int(beyond[end]), 'rating')} far off "
                f"the scale of {low:g} to {high:g}, such as {stray}, which makes all the others "
                f'look alike. Correct it with --alias "{stray}=NEW", or drop it with "{stray}=".'
            )


def check_gold(annotations: Annotations[Any], warn: Callable[[str], None]) -> None:
    """Raises if the gold has several classes and workers used none. Warns of any unused one."""
    values = annotations.values
    if not len(annotations.gold) or values.numeric or values.on_pairs:
        return
    used = set(+answers_per_class(annotations))
    known = _classes(annotations.gold.values)
    unused = sorted(known - used - set(annotations.declared_labels))
    if not unused:
        return
    problem = (
        f"gold of {quoted(annotations.question)} has {listed(unused)}, which no worker used. They "
        f"used {listed(sorted(used)) or 'no class'}. Translate a label with --alias OLD=NEW."
    )
    if len(unused) == len(known) > 1 and (is_plain_choice(values) or values.many_classes):
        raise InputError(f"the {problem}")
    warn(f"The {problem}")


def answers_per_class(annotations: Annotations[Any]) -> Counter[str]:
    """In the order of the labels. A class that only the gold has is there too."""
    values = annotations.values
    uses = Counter({name: 0 for label in values.labels for name in values.classes(label)})
    uses.update(parts_of(annotations).sum(_count_classes))
    return uses


def _count_classes(part: Annotations[Any]) -> Counter[str]:
    uses: Counter[str] = Counter()
    for label, count in zip(
        part.values.labels, np.bincount(part.values.codes).tolist(), strict=False
    ):
        uses.update(dict.fromkeys(part.values.classes(label), count))
    return uses


def _count_points(part: Annotations[Any]) -> Counter[float]:
    """The answers at each position of the kind's scale, if it has one."""
    if (positions := part.values.positions()) is None:
        return Counter()
    points, counts = np.unique(positions, return_counts=True)
    return Counter(dict(zip(points.tolist(), counts.tolist(), strict=True)))


def _classes(values: Values[Any]) -> set[str]:
    codes: Iterable[int] = np.unique(values.codes).tolist()
    return {name for code in codes for name in values.classes(values.labels[code])}
