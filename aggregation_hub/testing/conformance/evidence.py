"""Plain copies of what a plugin could change, to compare before and after."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.errors import HubError, InputError
from aggregation_hub.model import Annotations


def expect(holds: object, otherwise: str) -> None:
    """An `assert` that `python -O` leaves in."""
    if not holds:
        raise AssertionError(otherwise)


@contextmanager
def may_refuse(case: str) -> Iterator[None]:
    """Lets a plugin refuse a case with an `InputError`, and names the case in any other error."""
    try:
        yield
    except InputError:
        pass
    except HubError as error:
        raise AssertionError(f"with {case}, {error}") from error


def snapshot(value: Any) -> object:
    """A deep copy that compares with ==, and in which NaN equals NaN."""
    if is_dataclass(value):
        names = [field.name for field in fields(value)]
        if isinstance(value, Annotations):
            names += ["answers_per_item", "answers_per_worker", "offsets"]
        return [snapshot(getattr(value, name)) for name in names]
    if isinstance(value, pd.DataFrame):
        return repr(value.to_dict("tight"))
    if isinstance(value, np.ndarray | pd.Index):
        return repr(value.tolist())
    if isinstance(value, Mapping):
        return {key: snapshot(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(snapshot, value))
    return repr(value)


def snapshot_files(roots: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    """The size and the time of change of each file and folder at or under these paths."""
    found = (path for root in roots for path in (root, *root.rglob("*")) if path.exists())
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in found}
