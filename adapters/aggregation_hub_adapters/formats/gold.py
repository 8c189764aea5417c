"""Reads a table of known labels."""

from collections.abc import Sequence

import pandas as pd

from aggregation_hub import InputError, as_text, join_key, quoted, suggest
from aggregation_hub.provisional import AnyPath
from aggregation_hub_adapters.formats.columns import TRUTH, guess, listed, matching, named
from aggregation_hub_adapters.formats.loading import blamed_on, from_frame, load
from aggregation_hub_adapters.formats.readers.label_studio_json import holds_tasks


def read_gold(
    source: AnyPath | pd.DataFrame,
    questions: Sequence[str],
    *,
    key: Sequence[str] = (),
    encoding: str = "utf-8",
) -> dict[str, pd.DataFrame]:
    """Each question's gold, as `label` with `item`, or with `left` and `right`.

    For several questions, the table has a column `question`, or a column named after each.
    `key` is the columns that name an item in the answers, which the gold may have too.
    """
    loaded = (
        load(source, encoding)[0] if isinstance(source, AnyPath) else from_frame(source, "gold")
    )
    with blamed_on(loaded.place):
        if holds_tasks(loaded):
            raise InputError(
                "gold is a table of item and label. For an export, use --ground-truth."
            )
        table = loaded.table
        items, rest = _items(table, key)
        by_name = {q: found[0] for q in questions if (found := matching(rest, q))}
        if by_name and len(questions) > 1 and not named(rest, "question"):
            return {name: items.assign(label=table[by_name[name]]) for name in by_name}
        label = named(rest, *TRUTH) or next(iter(by_name.values()), None)
        if not (label := label or named(rest, "label") or guess(rest, "label")):
            if len(rest) != 1:
                raise InputError(
                    f'gold needs a column "label". It has {listed(list(table.columns))}.'
                )
            label = rest[0]
        gold = items.assign(label=table[label])
        if column := named(rest, "question"):
            asked = as_text(table[column])
            unknown = sorted(set(asked) - set(questions))
            if not unknown:
                return {name: gold[asked == name] for name in questions}
            if len(questions) > 1:
                raise InputError(
                    f"there is no question {quoted(unknown[0])}. {suggest(unknown[0], questions)}"
                )
            if questions and (asked == questions[0]).any():
                gold = gold[asked == questions[0]]
        elif len(questions) > 1:
            raise InputError(
                f'the answers have the questions {listed(questions)}. Add a column "question" to '
                "the gold, or read one question with --label."
            )
        return dict.fromkeys(questions, gold)


def _items(table: pd.DataFrame, key: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """The columns that say which item a row is about, and the names of the others."""
    columns = list(table.columns)
    used = [found for name in key if (found := named(columns, name))]
    if not used or len(used) < len(key):
        pair = [found for name in ("left", "right") if (found := named(columns, name))]
        item = named(columns, "item") or (None if len(pair) == 2 else guess(columns, "item"))
        used = [item] if item else pair
    if not used:
        raise InputError(f'gold needs a column "item". It has {listed(columns)}.')
    parts = [table[name] for name in used]
    items = {"item": parts[0] if len(parts) == 1 else join_key(parts)}
    if len(parts) == 2:
        # Without `item`, the two are looked up as a key, in either order.
        items = {"left": parts[0], "right": parts[1]}
    return pd.DataFrame(items), [name for name in columns if name not in used]
