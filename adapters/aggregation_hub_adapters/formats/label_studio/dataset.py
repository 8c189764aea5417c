"""From projects to a dataset: one question for each control."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import pandas as pd

from aggregation_hub import (
    KINDS,
    Annotations,
    Dataset,
    InputError,
    Question,
    counted,
    quoted,
    read_answers,
    suggest,
)
from aggregation_hub.provisional import TEXT_DTYPE
from aggregation_hub_adapters.formats.label_studio.codec import Config, Control
from aggregation_hub_adapters.formats.label_studio.results import FAULT, UNREADABLE
from aggregation_hub_adapters.formats.label_studio.tasks import Project, TaskTables
from aggregation_hub_adapters.formats.labels import DEFAULT_KIND

Warn: TypeAlias = Callable[[str], None]

_SEVERAL_CHOICES = f"{FAULT}with several choices where one is asked for"
_MOSTLY_GROUND_TRUTH = 0.5
"""Above this share of marked annotations, the marks more likely come from an import."""


@dataclass(frozen=True)
class Reading:
    """How to read projects."""

    questions: Mapping[str, Question] = field(default_factory=dict)
    """What the spec says about single questions."""
    every_question: Question = field(default_factory=Question)
    """What holds where `questions` is silent."""
    only: Sequence[str] = ()
    """The controls to read, if not all."""
    join_on: str | None = None
    """The data field whose value is an item's id, in place of the task's id."""
    emails: Mapping[int, str] = field(default_factory=dict)
    """Workers are named by email where it is known, and otherwise by user id."""
    alias: Mapping[str, str] = field(default_factory=dict)
    ground_truth: bool = False
    """Whether an annotation that is marked as ground truth is gold."""
    predictions: Literal["ignore", "score", "vote"] = "ignore"
    """What becomes of other models' predictions."""
    gold: Callable[[Sequence[str]], Mapping[str, pd.DataFrame]] = lambda _: {}
    """Given the questions' names, gives each one's gold."""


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
    gold = reading.gold(list(config.controls))
    questions, predictions = [], []
    for name, control in config.controls.items():
        rows = pd.concat(
            [_rows_for(name, frame) for frame, asks in parts if name in asks.controls],
            ignore_index=True,
        )
        question = _settle(control, config, items, reading, warn)
        people, models = _read_control(
            control, question, rows, items, gold.get(name), reading, warn
        )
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
        details=config,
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


def _rows_for(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """A project's annotations, with one control's answers as `label` and `prefill`."""
    own = {f"label:{name}": "label", f"prefill:{name}": "prefill"}
    shared = [column for column in frame.columns if ":" not in column]
    return frame.reindex(columns=[*shared, *own]).rename(columns=own)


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


def _read_control(
    control: Control,
    question: Question,
    rows: pd.DataFrame,
    items: pd.DataFrame,
    gold: pd.DataFrame | None,
    reading: Reading,
    warn: Warn,
) -> tuple[Annotations[Any], list[Annotations[Any]]]:
    """The answers that vote, and the models' answers, if there are any to score."""
    kind = question.kind or control.kind
    if KINDS[kind].can_be_empty:
        # A model that says nothing about a control may never have been meant for it.
        speaks = rows["label"].notna().groupby(rows["worker"]).transform("any")
        rows = rows[~rows["model"] | speaks].astype({"label": TEXT_DTYPE}).fillna({"label": "[]"})
    rows = rows[~rows["model"] | rows["label"].notna()]
    labels, faults = _cells(rows["label"], kind)
    if kind != control.kind and faults.eq(UNREADABLE).any() and labels.isna().all():
        raise InputError(
            f"the answers to {quoted(control.name)} do not fit the kind {kind}. Each should be "
            f"{KINDS[kind].expects}. Without a kind, they are read as {control.kind}."
        )
    rows = rows.assign(label=labels, prefill=_cells(rows["prefill"], kind)[0].fillna(""))
    dropped = Counter(faults[~rows["model"]].dropna().str.removeprefix(FAULT))
    rows = rows[faults.isna()]
    for side, name in zip(("left", "right"), question.items or (), strict=False):
        rows = rows.assign(**{side: rows["item"].map(items.get(name, {}))})
    if reading.ground_truth:
        before = len(rows)
        rows, gold = _split_ground_truth(rows, gold, warn)
        dropped["used as gold"] = before - len(rows)
    scored = rows["model"] & (reading.predictions == "score")
    blank = [name for name in ("seconds", "timestamp") if rows[name].isna().all()]
    blank += [] if rows["prefill"].ne("").any() else ["prefill"]
    blank += [] if rows["decision"].any() else ["decision"]
    rows = rows.drop(columns=["model", "ground_truth", *blank])
    options: dict[str, Any] = {
        "kind": kind,
        "question": control.name,
        "declared_labels": control.labels,
        "alike": question.alike,
    }
    people = read_answers(rows[~scored], gold=gold, dropped=dropped, warn=warn, **options)
    return people, [read_answers(rows[scored], **options)] if scored.any() else []


def _cells(labels: "pd.Series[Any]", kind: str) -> tuple["pd.Series[str]", "pd.Series[str]"]:
    """Labels in the kind's own text, and for each that has none, the reason."""
    values = KINDS[kind]
    cells, faults = {}, {}
    for label in labels.dropna().unique():
        try:
            plain = json.loads(label)
            if isinstance(plain, list) and not (values.is_list or values.can_be_empty):
                if len(plain) > 1:
                    faults[label] = _SEVERAL_CHOICES
                    continue
                plain = plain[0] if plain else None
            if plain not in (None, ""):
                text = plain if isinstance(plain, str) else json.dumps(plain)
                cells[label] = values.to_text(values.parse(text))
        except (ValueError, KeyError, TypeError, OverflowError):
            faults[label] = label if label.startswith(FAULT) else UNREADABLE
    return labels.map(cells).astype(TEXT_DTYPE), labels.map(faults).astype(TEXT_DTYPE)


def _split_ground_truth(
    rows: pd.DataFrame, gold: pd.DataFrame | None, warn: Warn
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that vote, and the gold with the annotations marked as ground truth added.

    A marked annotation votes only if its item would otherwise be missing from the results.
    """
    marked = rows["ground_truth"] & rows["label"].notna()
    truth = rows.loc[marked, ["item", "label"]].drop_duplicates()
    if marked.mean() > _MOSTLY_GROUND_TRUTH:
        warn(
            "Most annotations are marked as ground truth, as imported ones are by default. "
            "If they are not gold, turn ground_truth off."
        )
    if (clashes := truth["item"].duplicated(keep=False)).any():
        items = counted(truth["item"][clashes].nunique(), "task")
        warn(f"Ignored the ground truth of {items}, where it contradicts itself.")
    truth = truth[~clashes]
    marked &= rows["item"].isin(truth["item"])
    others = rows["item"][~marked & ~rows["model"] & rows["label"].notna()]
    rows = rows[~(marked & rows["item"].isin(others))]
    if gold is not None:
        truth = pd.concat([gold, truth[~truth["item"].isin(gold.get("item", []))]])
    return rows, truth.reset_index(drop=True)
