"""Signs that one label, or one worker, is spelt in several ways."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any
from unicodedata import normalize

import numpy as np

from aggregation_hub import Annotations, BoolArray, quoted
from aggregation_hub.provisional import parts_of
from aggregation_hub_adapters.formats.cells import MISSING
from aggregation_hub_adapters.formats.columns import listed
from aggregation_hub_adapters.formats.labels import is_plain_choice
from aggregation_hub_adapters.formats.misreadings.values import answers_per_class

_FEW_WORKERS = 1_000
"""Beyond this, a platform gave the workers their names, and nobody mistyped one."""
_FEW_LABELS = 30
"""With more classes than this, two workers may share none by chance."""
_MAX_WORKER_WARNINGS = 3
_MAX_ALIAS_FLAGS = 10
_ENDING = re.compile(r"(?<=\d)\.0+$|(?<=\w)\.$")
_GAP = re.compile(r"[\s\u200b\ufeff]|(?<=[^\W\d])[_-](?=\w)")


def warn_of_spellings(annotations: Annotations[Any], warn: Callable[[str], None]) -> None:
    """Tells of labels, and of workers, that differ only in case, spacing or form."""
    if annotations.worker_count <= _FEW_WORKERS:
        for usual, other in islice(
            _near_duplicates(Counter(annotations.worker_ids.tolist())), _MAX_WORKER_WARNINGS
        ):
            warn(
                f"{quoted(usual)} and {quoted(other)} count as two workers. If one, edit the name."
            )
    values = annotations.values
    if not (is_plain_choice(values) or values.many_classes) or annotations.declared_labels:
        return
    uses = answers_per_class(annotations)
    for label in _like_missing(uses):
        if label in uses:
            warn(f'"{label}" was read as a label. If it means no answer, add --alias "{label}=".')
    flags = [f"--alias {_for_a_shell(f'{old}={new}')}" for new, old in _near_duplicates(uses)]
    if flags:
        shown = flags[:_MAX_ALIAS_FLAGS] + (["..."] if len(flags) > _MAX_ALIAS_FLAGS else [])
        warn(
            f"Some labels of {quoted(annotations.question)} are nearly the same, and were kept "
            f"apart. To merge them, add: {' '.join(shown)}"
        )
    elif is_plain_choice(values) and annotations.worker_count <= _FEW_WORKERS:
        _warn_of_own_labels(annotations, warn)


def _like_missing(uses: Counter[str]) -> list[str]:
    """What programs and people write for no answer, but for where it is one end of a scale."""
    marks = [*MISSING, "."]
    marks += [] if "+" in uses else ["-"]
    marks += [] if "**" in uses else ["*"]
    return [*marks, "-1"] if "2" in uses and "-2" not in uses else marks


def _warn_of_own_labels(annotations: Annotations[Any], warn: Callable[[str], None]) -> None:
    """Warns of a worker who uses several labels, but none that the busiest worker does."""
    labels, answers = annotations.values.labels, annotations.answers_per_worker
    if len(labels) > _FEW_LABELS:
        return
    uses = parts_of(annotations).sum(_labels_used)
    busiest = int(answers.argmax())
    is_apart = ~uses[:, uses[busiest]].any(axis=1) & (uses.sum(axis=1) > 1)
    for worker in np.flatnonzero(is_apart & (answers > uses.sum(axis=1)))[:1]:
        own, usual = ([labels[code] for code in np.flatnonzero(uses[w])] for w in (worker, busiest))
        warn(
            f"{quoted(annotations.worker_ids[worker])} uses only {listed(own)}, where "
            f"{quoted(annotations.worker_ids[busiest])} uses {listed(usual)}. If they mean the "
            "same, merge them with --alias OLD=NEW."
        )


def _near_duplicates(uses: Counter[str]) -> Iterator[tuple[str, str]]:
    """Pairs of the most used spelling of a name and a rarer spelling of it."""
    usual: dict[str, str] = {}
    for name, _ in uses.most_common():
        form = _GAP.sub("", _ENDING.sub("", normalize("NFKC", name).casefold()))
        if usual.setdefault(form, name) != name:
            yield usual[form], name


def _for_a_shell(word: str) -> str:
    return shlex.quote("".join(each if each.isprintable() else "?" for each in word))


def _labels_used(part: Annotations[Any]) -> BoolArray:
    """A table of workers by labels."""
    uses = np.zeros((part.worker_count, len(part.values.labels)), dtype=bool)
    uses[part.workers, part.values.codes] = True
    return uses
