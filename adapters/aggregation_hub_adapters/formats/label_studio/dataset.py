"""From projects to a dataset: one question for each control."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from aggregation_hub import KINDS, Dataset, InputError, Question, counted, quoted, suggest
from aggregation_hub.provisional import TEXT_DTYPE, Condition
from aggregation_hub_adapters.formats.label_studio.answers import read_control
from aggregation_hub_adapters.formats.label_studio.codec import Config, Control
from aggregation_hub_adapters.formats.label_studio.form import asked_rows, display_of
from aggregation_hub_adapters.formats.label_studio.free_text import (
    comments_in,
    filled_share,
    holds_comments,
    holds_lists,
)
from aggregation_hub_adapters.formats.label_studio.reading import Reading, Warn
from aggregation_hub_adapters.formats.label_studio.tasks import Project, TaskTables
from aggregation_hub_adapters.formats.labels import DEFAULT_KIND


def read_projects(
    projects: Iterable[Project], reading: Reading, description: str, warn: Warn
) -> Dataset:
    """Reads projects as one dataset, whose `details` is their joint `Config`."""
    tables = TaskTables(
        reading.join_on, reading.emails, reading.alias, reading.predictions != "ignore"
    )
    parts = [tables.read(project) for project in projects]
    config = _joint_config([config for _, config in parts], reading.only, warn)
    origins = pd.DataFrame(tables.origins, columns=["item", "project", "task", "url"])
    origins = origins.drop_duplicates().dropna(axis=1, how="all" if len(origins) else "any")
    if reading.join_on:
        _check_join(reading.join_on, tables, origins, description, warn)
    if edited := tables.taken_over:
        warn(
            f"Someone other than the author has changed {counted(len(edited), 'annotation')}, "
            f"such as one on {quoted(edited[0])}. Each counts as the editor's answer, and the "
            'author\'s is lost. To keep both, use "Duplicate Annotation".'
        )
    items = _item_table(tables.data)
    rows = {name: _rows_for(name, parts, tables.data) for name in config.controls}
    comments = _take_comments(config, rows, reading, warn)
    gold = reading.gold(list(rows))
    questions, predictions = [], []
    for name, own in rows.items():
        control = config.controls[name]
        if control.codec.is_free_text and holds_lists(own):
            control = replace(control, kind="multilabel")
        question = _settle(control, config, items, reading, warn)
        people, models = read_control(control, question, own, items, gold.get(name), reading, warn)
        questions.append(people)
        predictions.extend(models)
    if reading.predictions != "ignore" and not any(frame["model"].any() for frame, _ in parts):
        warn("Found no predictions by other models. An export may list only their ids.")
    return Dataset(
        description,
        questions,
        items=items,
        origins=origins.set_index("item"),
        predictions=predictions,
        dropped=dict(+tables.dropped),
        details=replace(config, incomplete=frozenset(tables.incomplete)),
        displays={name: display_of(config.controls[name], config) for name in rows},
        conditions=_conditions(config, {each.question: each.kind for each in questions}),
        comments=comments,
    )


def _joint_config(configs: Sequence[Config], only: Sequence[str], warn: Warn) -> Config:
    joint = Config()
    for config in configs:
        controls = {
            name: _joined(joint.controls.get(name, c), c) for name, c in config.controls.items()
        }
        joint |= replace(config, controls=controls)
    for name in only:
        if name not in joint.controls:
            raise InputError(
                f"there is no question {quoted(name)}. {suggest(name, joint.controls)}"
            )
    if only:
        return replace(joint, controls={name: joint.controls[name] for name in only})
    for name, what in joint.skipped.items():
        warn(f"Skipped the control {quoted(name)} ({what}), which the hub cannot aggregate.")
    return joint


def _joined(one: Control, other: Control) -> Control:
    """One control for two projects, with the classes of both and the wider of their kinds."""
    if one.codec is not other.codec:
        raise InputError(
            f"the control {quoted(one.name)} is {one.codec.type} in one project and "
            f"{other.codec.type} in another. Rename one, or read the projects apart."
        )
    labels = tuple(dict.fromkeys(one.labels + other.labels)) if one.labels and other.labels else ()
    return replace(one, labels=labels, kind=max(one.kind, other.kind, key=one.codec.kinds.index))


def _check_join(
    join_on: str, tables: TaskTables, origins: pd.DataFrame, description: str, warn: Warn
) -> None:
    if tables.unjoined_fields and not tables.data:
        raise InputError(
            f"no task in {description} has the data field {quoted(join_on)} to join on. "
            f"{suggest(join_on, tables.unjoined_fields)}"
        )
    if len(repeats := origins[origins.duplicated(["item", "project"])]):
        warn(
            f"{counted(len(repeats), 'task')} had the same {join_on} as another in the same "
            f"project, such as {quoted(repeats['item'].iloc[0])}. Such tasks count as one item."
        )


def _item_table(data: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """The items' data. Columns that are not text keep their exact values, even with gaps."""
    items = pd.DataFrame(list(data.values()), pd.Index(list(data), dtype=TEXT_DTYPE), dtype=object)
    texts = [name for name in items if pd.api.types.infer_dtype(items[name]) == "string"]
    return items.astype(dict.fromkeys(texts, TEXT_DTYPE))


def _rows_for(
    name: str, parts: Sequence[tuple[pd.DataFrame, Config]], data: Mapping[str, Mapping[str, Any]]
) -> pd.DataFrame:
    """The annotations that were asked for one control, with its `label` and `prefill`."""
    own = {f"label:{name}": "label", f"prefill:{name}": "prefill"}
    tables = []
    for frame, config in parts:
        if name in config.controls:
            shared = [column for column in frame.columns if ":" not in column]
            asked = asked_rows(frame, config.controls[name], config, data)
            tables.append(asked.reindex(columns=[*shared, *own]).rename(columns=own))
    return pd.concat(tables, ignore_index=True)


def _take_comments(
    config: Config, rows: dict[str, pd.DataFrame], reading: Reading, warn: Warn
) -> pd.DataFrame:
    """Takes the boxes for comments out of `rows`, unless the user has named them as questions."""
    boxes = [
        name
        for name, own in rows.items()
        if name not in (*reading.questions, *reading.only)
        and holds_comments(config.controls[name], own)
    ]
    if not any(own["label"].notna().any() for name, own in rows.items() if name not in boxes):
        boxes = []
    for name in boxes:
        warn(
            f"Kept {quoted(name)} as comments, since only {filled_share(rows[name]):.0%} of the "
            "annotations fill it in. To aggregate it, name it under `questions` or with --label."
        )
    return comments_in({name: rows.pop(name) for name in boxes})


def _conditions(config: Config, kinds: Mapping[str, str]) -> dict[str, list[Condition]]:
    """Each question's conditions on those others whose labels are still the config's classes."""
    as_configured = {name for name, kind in kinds.items() if kind == config.controls[name].kind}
    return {
        name: [each for each in config.controls[name].conditions if each.question in as_configured]
        for name in kinds
        if config.controls[name].conditions
    }


def _settle(
    control: Control, config: Config, items: pd.DataFrame, reading: Reading, warn: Warn
) -> Question:
    """The question's kind and, for a kind on pairs, the data fields of the two members."""
    asked, every = reading.questions.get(control.name, Question()), reading.every_question
    kind = asked.kind or every.kind or control.kind
    if not KINDS[kind].on_pairs:
        return Question(kind)
    fields = [str(name) for name in items.columns]
    named = asked.items or every.items
    for name in named or ():
        if len(items) and name not in fields:
            raise InputError(f"no task has the data field {quoted(name)}. {suggest(name, fields)}")
    choices = (named or (), control.fields, config.fields, fields)
    pair = next((each for each in choices if len(each) == 2), None)
    how = "Name the two with --item LEFT,RIGHT, or with `items` under the question in a spec."
    if pair is None:
        problem = f"cannot tell which data fields {quoted(control.name)} compares"
        if kind != control.kind:
            raise InputError(f"{problem}. {how}")
        warn(f"There is no ranking: {problem}. {how}")
        return Question(DEFAULT_KIND)
    if pair is fields and KINDS[kind].picks_a_side:
        warn(f"Took {quoted(pair[0])} as the left of {quoted(control.name)}. Is it not? {how}")
    return Question(kind, (pair[0], pair[1]), asked.alike or every.alike)
