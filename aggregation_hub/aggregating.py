"""The library call `aggregate`: a spec for files, built from arguments."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

from aggregation_hub.pipeline import execute
from aggregation_hub.result import RunResult
from aggregation_hub.spec import Spec, load_spec
from aggregation_hub.spec.loading import DEFAULT_GROUPER

PathLike: TypeAlias = str | os.PathLike[str]
Answers: TypeAlias = PathLike | Sequence[PathLike] | pd.DataFrame


def aggregate(
    answers: Answers,
    *,
    method: str = "auto",
    options: Mapping[str, Any] | None = None,
    grouper: str | None = None,
    grouper_options: Mapping[str, Any] | None = None,
    out: PathLike | None = None,
    format: str = "csv",
    seed: int = 0,
    plugins: Sequence[PathLike] = (),
    **reading: Any,
) -> RunResult:
    """Finds the consensus of the answers in files or in a DataFrame.

    Args:
        answers: A file, a folder, several of those, or a DataFrame.
        method: The aggregator's name, with `options` as its options.
        grouper: For the kind similarity, the grouper's name, with `grouper_options` as its options.
        out: A folder to write the results to, as `format`. Without it, nothing is written.
        plugins: Local Python files of plugins.
        **reading: Options of the `files` source, such as `kind`, `item`, `label` or `gold`.

    >>> votes = pd.DataFrame({"item": "a", "worker": [1, 2, 3], "label": ["cat", "cat", "dog"]})
    >>> aggregate(votes, method="majority").consensus[["item", "label", "answers"]]
      item label  answers
    0    a   cat        3
    """
    chain = [{"use": method, "with": dict(options or {})}]
    if grouper or grouper_options:
        chain.append({"use": grouper or DEFAULT_GROUPER, "with": dict(grouper_options or {})})
    keys = {"chain": chain, "seed": seed, "plugins": plugins}
    return execute(files_spec(answers, reading, out=out, format=format, **keys))


def files_spec(
    answers: Answers,
    reading: Mapping[str, Any],
    *,
    out: PathLike | None = None,
    format: str = "csv",
    **keys: Any,
) -> Spec:
    """The spec that reads `answers` and writes to `out`, with any other top-level `keys`."""
    if isinstance(answers, pd.DataFrame):
        where: dict[str, Any] = {"table": answers}
    else:
        where = {"paths": [answers] if isinstance(answers, str | os.PathLike) else list(answers)}
    if out is not None:
        keys["sinks"] = [
            {"use": "files", "with": {"folder": out, "format": format}},
            {"use": "report", "with": {"folder": out}},
        ]
    return load_spec({"source": {"use": "files", "with": where | dict(reading)}, **keys})
