"""From the rows of one control to the answers of its question."""

import json
from collections import Counter
from typing import Any

import pandas as pd

from aggregation_hub import KINDS, Annotations, InputError, Question, counted, quoted, read_answers
from aggregation_hub.provisional import TEXT_DTYPE
from aggregation_hub_adapters.formats.label_studio.codec import BadResultError, Control
from aggregation_hub_adapters.formats.label_studio.reading import Reading, Warn
from aggregation_hub_adapters.formats.label_studio.results import FAULT, UNKNOWN_LABEL, UNREADABLE

_MOSTLY_GROUND_TRUTH = 0.5
"""Above this share of marked annotations, the marks more likely come from an import."""
_NAMED_LABELS = 5
"""A warning names this many labels that are not in the config."""


def read_control(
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
    if control.codec.draws_regions and kind == control.kind:
        # The host reads these itself, so that it can count and name each broken region.
        # Gold is read strictly, and so must come without them.
        is_gold = rows["ground_truth"] & reading.ground_truth
        labels = rows["label"].mask(is_gold, _cells(rows["label"][is_gold], control, kind)[0])
        faults = pd.Series(index=rows.index, dtype=TEXT_DTYPE)
    else:
        labels, faults = _cells(rows["label"], control, kind)
    if kind != control.kind and faults.eq(UNREADABLE).any() and labels.isna().all():
        raise InputError(
            f"the answers to {quoted(control.name)} do not fit the kind {kind}. Each should be "
            f"{KINDS[kind].expects}. Without a kind, they are read as {control.kind}."
        )
    rows = rows.assign(label=labels, prefill=_cells(rows["prefill"], control, kind)[0].fillna(""))
    dropped = _count_faults(faults[~rows["model"]], control, warn)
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


def _cells(
    labels: "pd.Series[Any]", control: Control, kind: str
) -> tuple["pd.Series[str]", "pd.Series[str]"]:
    """Labels in the kind's own text, and for each that has none, the reason."""
    values = KINDS[kind]
    cells, faults = {}, {}
    for label in labels.dropna().unique():
        try:
            plain = control.codec.as_kind(json.loads(label), kind)
            if plain not in (None, ""):
                text = plain if isinstance(plain, str) else json.dumps(plain)
                cells[label] = values.to_text(values.parse_leniently(text)[0])
        except BadResultError as error:
            faults[label] = f"{FAULT}with {error}"
        except (ValueError, LookupError, TypeError, OverflowError):
            faults[label] = label if label.startswith(FAULT) else UNREADABLE
    return labels.map(cells).astype(TEXT_DTYPE), labels.map(faults).astype(TEXT_DTYPE)


def _count_faults(faults: "pd.Series[str]", control: Control, warn: Warn) -> Counter[str]:
    """The answers that are dropped, by reason. A warning names the labels that are unknown."""
    dropped, unknown = Counter[str](), Counter[str]()
    for fault, count in sorted(Counter(faults.dropna()).items()):
        reason, _, label = fault.partition("\n")
        dropped[reason.removeprefix(FAULT)] += count
        if reason == UNKNOWN_LABEL:
            unknown[label] = count
    if unknown:
        named = (f"{quoted(label)} ({n:,})" for label, n in unknown.most_common(_NAMED_LABELS))
        warn(
            f"Dropped {counted(unknown.total(), 'answer')} to {quoted(control.name)} with a label "
            f"that is not in the labeling config: {', '.join(named)}. If a class was renamed, map "
            "it with --alias OLD=NEW, or with `alias` on the source."
        )
    return dropped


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
