"""The library calls `aggregate` and `run`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from aggregation_hub.engine.runner import Runner
from aggregation_hub.errors import InputError
from aggregation_hub.model.review import DEFAULT_EPSILON, DEFAULT_TARGET
from aggregation_hub.result import RunResult
from aggregation_hub.result.own_types import OwnTypes
from aggregation_hub.service import run_file
from aggregation_hub.spec import Spec, SpecLike, load_spec
from aggregation_hub.spec.chain import DEFAULT_GROUPER

PathLike: TypeAlias = str | os.PathLike[str]
Answers: TypeAlias = PathLike | Sequence[PathLike] | pd.DataFrame
LabelsByItem: TypeAlias = "PathLike | pd.DataFrame | pd.Series[Any] | Mapping[Any, Any]"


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
    reviewers: str | Sequence[str] = (),
    decisions: "LabelsByItem | None" = None,
    target: float = DEFAULT_TARGET,
    max_answers: int = 0,
    audit: float = 0.0,
    require: Mapping[str, float] | None = None,
    content: str | None = None,
    models: str | Sequence[str] = (),
    epsilon: float = DEFAULT_EPSILON,
    export: str | Sequence[str] = (),
    export_options: Mapping[str, Any] | None = None,
    keep_types: bool = False,
    **reading: Any,
) -> RunResult:
    """Finds the consensus of the answers in files or in a DataFrame.

    Args:
        answers: A file, a folder, several of those, or a DataFrame.
        method: The aggregator's name, with `options` as its options.
        grouper: For the kind similarity, the grouper's name, with `grouper_options` as its options.
        out: A folder to write the results to, as `format`. Without it, nothing is written.
        plugins: Local Python files of plugins.
        reviewers: The workers whose latest answer on an item is final.
        decisions: A table of `item` and `decision`, such as `review.csv` filled in. Like `gold`, it
            may also be a Series or a dictionary from item to label.
        target: How often the settled labels are to be right.
        max_answers: Ask for more answers on a doubtful item, up to this many in all.
        audit: The share of all items that goes to a reviewer as a random check.
        content: The field of the items' data that holds their text, or a list of numbers.
        models: The workers that are models, beside those whose name starts with `model:`.
        epsilon: How far a model may trail a person and still replace them.
        require: The least `alpha`, `accuracy` or share `done`. The verdict says if they are met.
        export: The formats of training data to write under `out`, such as "jsonl" or "coco".
        export_options: Other options of the `export` sink, such as `finished_only` or `split`.
        keep_types: Give ids and labels back in the types that the DataFrame had, and not as text.
        **reading: Options of the `files` source, such as `kind`, `label`, `gold` or `items`.

    >>> votes = pd.DataFrame({"item": "a", "worker": [1, 2, 3], "label": ["cat", "cat", "dog"]})
    >>> aggregate(votes, method="majority").consensus[["item", "label", "answers"]]
      item label  answers
    0    a   cat        3
    """
    chain = [{"use": method, "with": dict(options or {})}]
    if grouper or grouper_options:
        chain.append({"use": grouper or DEFAULT_GROUPER, "with": dict(grouper_options or {})})
    review = {
        "reviewers": reviewers,
        "decisions": _as_table(decisions, "decision"),
        "target": target,
        "max_answers": max_answers,
        "audit": audit,
        "epsilon": epsilon,
    }
    keys: dict[str, Any] = {
        "chain": chain,
        "seed": seed,
        "plugins": plugins,
        "review": review,
        "require": require or {},
    }
    keys |= {"content": content, "models": models}
    if "gold" in reading:
        reading["gold"] = _as_table(reading["gold"], "label")
    if keep_types and not isinstance(answers, pd.DataFrame):
        raise InputError("keep_types needs the answers as a DataFrame. Files are read as text.")
    exporting = ({"formats": export} if export else {}) | dict(export_options or {})
    spec = files_spec(answers, reading, out=out, format=format, exporting=exporting, **keys)
    result = Runner(spec).run()
    if keep_types and isinstance(answers, pd.DataFrame):
        return replace(result, _own_types=OwnTypes(answers.copy(deep=False)))
    return result


def _as_table(labels: "LabelsByItem | None", column: str) -> PathLike | pd.DataFrame | None:
    """A Series or a dictionary as a table. Its keys are items, or pairs of left and right."""
    if isinstance(labels, Mapping):
        labels = pd.Series(list(labels.values()), pd.Index(list(labels)), dtype=object)
    if not isinstance(labels, pd.Series):
        return labels
    if labels.index.nlevels > 2:
        raise InputError("a label's key is an item, or a pair. For longer keys, give a DataFrame.")
    keys = ["item"] if labels.index.nlevels == 1 else ["left", "right"]
    return labels.rename_axis(keys).reset_index(name=column)


def run(spec: SpecLike, *, dry_run: bool = False) -> RunResult:
    """Runs a spec, given as the path of a YAML file or as a dictionary with the same keys.

    A file's runs never overlap, and go into its history, as they do from the command line.

    Args:
        dry_run: Only plan: `result.deliveries` says what would change, and nothing is written.

    Raises:
        InputError: The spec or the answers are at fault.
        RunError: The run failed, or another run of the file is in progress. If only a sink failed,
            this is a `SinkError`, which has the result.
    """
    if dry_run or isinstance(spec, Mapping):
        return Runner(load_spec(spec), dry_run=dry_run).run()
    return run_file(Path(spec), lambda loaded: Runner(loaded).run())


def files_spec(
    answers: Answers,
    reading: Mapping[str, Any],
    *,
    out: PathLike | None = None,
    format: str = "csv",
    exporting: Mapping[str, Any] | None = None,
    reporting: Mapping[str, Any] | None = None,
    **keys: Any,
) -> Spec:
    """The spec that reads `answers` and writes to `out`, with any other top-level `keys`.

    `exporting` has the options of the sink `export`, which is left out if there are none.
    `reporting` has those of the sink `report`.
    """
    if isinstance(answers, pd.DataFrame):
        where: dict[str, Any] = {"table": answers}
    else:
        where = {"paths": [answers] if isinstance(answers, str | os.PathLike) else list(answers)}
    if out is not None:
        keys["sinks"] = [
            {"use": "files", "with": {"folder": out, "format": format}},
            {"use": "report", "with": {"folder": out, **(reporting or {})}},
        ]
    if exporting:
        if out is None:
            raise InputError("an export needs a folder to write to. Give `out`.")
        keys["sinks"].append({"use": "export", "with": {"folder": out, **exporting}})
    return load_spec({"source": {"use": "files", "with": where | dict(reading)}, **keys})
