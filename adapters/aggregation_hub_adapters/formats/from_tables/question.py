"""From the rows that answer one question, in any number of tables, to its annotations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from aggregation_hub import (
    KINDS,
    Annotations,
    InputError,
    Question,
    Values,
    as_text,
    counted,
    read_answers,
)
from aggregation_hub_adapters.formats import labels
from aggregation_hub_adapters.formats.columns import find_all, listed, named, plain
from aggregation_hub_adapters.formats.layout import POSITION, Layout, key_of
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import Warn
from aggregation_hub_adapters.formats.spans import fitted_spans, text_column

_VERDICTS = ("yes", "no", "true", "false", "same", "different")
"""Labels that judge a pair, and so are not the names of groups into which things were sorted."""


@dataclass(frozen=True)
class Part:
    """The rows of one table that answer one question."""

    layout: Layout
    rows: pd.DataFrame
    label: str
    gold: "pd.Series[Any] | None"


def read_question(
    name: str,
    parts: Sequence[Part],
    asked: Question,
    gold: pd.DataFrame | None,
    options: FileOptions,
    warn: Warn,
) -> Annotations[Any]:
    """The answers of all the parts, as the kind that was asked for, is stated, or they show."""
    cells = pd.concat([part.rows[part.label] for part in parts], ignore_index=True)
    kind = asked.kind or stated_kind(name, parts)
    is_picked = any(name in part.layout.picks for part in parts)
    if is_picked and not (kind and KINDS[kind].is_list):
        cells = labels.rewritten(cells, labels.only_picks)
    kind = kind or _infer_kind(cells, parts[0].layout, options)
    values = KINDS[kind]
    table = _stacked([_keys(part, values, asked) for part in parts])
    if gold is not None and "left" in gold and not values.on_pairs:
        gold = pd.DataFrame({"item": key_of(gold, ["left", "right"]), "label": gold["label"]})
    if options.ground_truth:
        gold = _with_own_gold(gold, parts, values, asked, warn)
    tidy = partial(
        labels.tidy, values=values, alias=options.alias, decimal=options.decimal, warn=warn
    )
    if gold is not None:
        known = labels.rewritten(gold["label"], labels.only_picks) if is_picked else gold["label"]
        gold = gold.assign(label=tidy(known))
    cells = tidy(cells)
    if kind == "spans" and (texts := _texts(parts)) is not None:
        cells = fitted_spans(cells, texts, warn)
    table = table.assign(label=cells)
    return read_answers(table, kind=kind, question=name, gold=gold, alike=asked.alike, warn=warn)


def stated_kind(name: str, parts: Sequence[Part]) -> str | None:
    """The kind that an export gives the question, if any does."""
    return next(filter(None, (part.layout.kinds.get(name) for part in parts)), None)


def _texts(parts: Sequence[Part]) -> "pd.Series[Any] | None":
    """The item's text for each answer, if every file has it."""
    columns = [text_column([*part.layout.item, *part.layout.data]) for part in parts]
    texts = [part.rows[name] for part, name in zip(parts, columns, strict=True) if name]
    return pd.concat(texts, ignore_index=True) if len(texts) == len(parts) else None


def _with_own_gold(
    gold: pd.DataFrame | None,
    parts: Sequence[Part],
    values: type[Values[Any]],
    asked: Question,
    warn: Warn,
) -> pd.DataFrame | None:
    """The exports' own known labels together with the user's, which win where both have one."""
    own = [
        _keys(part, values, asked).assign(label=part.gold)
        for part in parts
        if part.gold is not None
    ]
    if own and labels.is_plain_choice(values):
        known = _stacked(own)
        accepts_several = as_text(known["label"]).str.contains("\n")
        own = [known[~accepts_several]]
        if count := known["item"][accepts_several].nunique():
            warn(f"Left out the gold of {counted(count, 'test question')} with several answers.")
    if own:
        gold = _stacked(own if gold is None else [*own, gold])
    if gold is not None and "item" in gold:
        gold = gold[as_text(gold["label"]) != ""].drop_duplicates("item", keep="last")
    return gold


def _infer_kind(cells: "pd.Series[Any]", layout: Layout, options: FileOptions) -> str:
    if list(map(plain, layout.item)) != ["left", "right"] or options.item:
        return labels.infer_kind(cells, layout.list_separator)
    texts = set(as_text(cells).unique()) - {""}
    for kind, values in KINDS.items():
        if values.picks_a_side and all(map(values.recognises, texts)):
            return kind
    raise InputError(
        f"{listed(layout.item)} make a pair. Say what was asked about it with --kind similarity "
        "or --kind preference, or read the two as one key with --kind choice."
    )


def _keys(part: Part, values: type[Values[Any]], asked: Question) -> pd.DataFrame:
    """Who answered about what, and when, in the columns that `read_answers` takes."""
    layout, rows = part.layout, part.rows
    keys = {}
    pair: Sequence[str] = ()
    if values.on_pairs:
        sides = [side for name in ("left", "right") if (side := named(rows.columns, name))]
        key = [name for name in layout.item if name != POSITION]
        pair = find_all(list(rows.columns), asked.items or (), "items")
        pair = pair or next((each for each in (key, sides) if len(each) == 2), ())
        if not pair and (values.picks_a_side or len(key) > 2 or _are_verdicts(rows[part.label])):
            raise InputError(
                f"a {values.kind} is about two things. Name them with --item LEFT,RIGHT."
            )
        keys = {side: rows[name] for side, name in zip(("left", "right"), pair, strict=False)}
    if not pair or (len(layout.item) == 1 and not asked.items):
        keys["item"] = key_of(rows, layout.item)
    facts = {name: fact for name, fact in layout.facts.items() if fact.notna().any()}
    return pd.DataFrame(keys | {"worker": rows[layout.worker]}, copy=False).assign(**facts)


def _are_verdicts(cells: "pd.Series[Any]") -> bool:
    given = set(as_text(cells).str.lower().unique()) - {""}
    return bool(given) and given.issubset(_VERDICTS)


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True)
