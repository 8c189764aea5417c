"""From files of tables to a dataset."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from aggregation_hub import (
    KINDS,
    Annotations,
    Dataset,
    InputError,
    Question,
    Values,
    as_text,
    quoted,
    read_answers,
)
from aggregation_hub_adapters.formats import labels
from aggregation_hub_adapters.formats.columns import (
    find,
    find_all,
    listed,
    named,
    plain,
    question_key,
    with_role,
)
from aggregation_hub_adapters.formats.gold import read_gold
from aggregation_hub_adapters.formats.label_studio import without_upload_prefix
from aggregation_hub_adapters.formats.layout import POSITION, Layout, key_of, shared_rows
from aggregation_hub_adapters.formats.loading import Loaded, blamed_on
from aggregation_hub_adapters.formats.misreadings import free_text_problem, warn_of_kinds
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader, Warn

MAX_QUESTIONS = 200
"""A column that names more questions than this is more likely a part of the item's key."""

_OWNER = "\0owner"


@dataclass(frozen=True)
class _Part:
    """The rows of one table that answer one question."""

    layout: Layout
    rows: pd.DataFrame
    label: str
    gold: "pd.Series[Any] | None"


def from_tables(
    files: Sequence[tuple[Loaded, TableReader]],
    place: str,
    options: FileOptions,
    questions: Mapping[str, Question],
    warn: Warn,
) -> Dataset:
    """Reads tables as one: a question that several of them have gets the answers of all."""
    dropped: Counter[str] = Counter()
    layouts = []
    parts: dict[str, list[_Part]] = defaultdict(list)
    for file, reader in files:
        with blamed_on(file.place):
            layout = _layout(file, reader, _with_item_named(file, options, questions))
            layouts.append(layout := _counted_rows(layout, file, options, dropped))
            for name, part in _parts(layout):
                parts[_known_as(name, parts, layouts)].append(part)
    gold = {}
    if options.gold is not None:
        gold = read_gold(options.gold, list(parts), key=layouts[0].item, encoding=options.encoding)
    if options.ground_truth and not any(layout.gold for layout in layouts):
        warn(f"There is no ground truth in {place}. Name a table of known labels with --gold.")
    found = []
    with blamed_on(place):
        for name, its_parts in parts.items():
            asked = questions.get(name, Question())
            asked = Question(asked.kind or options.kind, asked.items, asked.alike or options.alike)
            annotations = _read_question(name, its_parts, asked, gold.get(name), options, warn)
            if not asked.kind and (problem := free_text_problem(annotations)):
                if options.label or len(parts) == 1:
                    raise InputError(problem)
                warn(f"Skipped a question: {problem}")
                continue
            if not asked.kind:
                warn_of_kinds(annotations, warn)
            found.append(annotations)
    names = " and ".join(dict.fromkeys(layout.name for layout in layouts))
    items = _item_table(layouts)
    return Dataset(f"{place}, {names}", found, items=items, dropped=dict(+dropped))


def _known_as(name: str, questions: Collection[str], layouts: Sequence[Layout]) -> str:
    """The name that earlier files gave this question, or else `name` itself.

    Files may spell it differently, or call their only question "label" and "answer".
    """
    same = [question for question in questions if question_key(question) == question_key(name)]
    one_each = all(len(layout.labels) == 1 and layout.question is None for layout in layouts)
    if one_each and with_role([name], "label", slice(1)):
        same += with_role(questions, "label", slice(1))
    return same[0] if same else name


def _with_item_named(
    file: Loaded, options: FileOptions, questions: Mapping[str, Question]
) -> FileOptions:
    """The options, with `item` set by the field to join on or by the spec's one pair of columns."""
    pairs = {question.items for question in questions.values() if question.items}
    if options.join_on:
        field = find(list(file.table.columns), options.join_on, "--join-on")
        return options.model_copy(update={"item": (field,)})
    if len(pairs) == 1 and not options.item:
        return options.model_copy(update={"item": pairs.pop()})
    return options


def _layout(file: Loaded, reader: TableReader, options: FileOptions) -> Layout:
    """A file's layout, with the columns that the options name in place of the reader's choice."""
    if file.is_empty:
        raise InputError("there are no answers: the table has no rows.")
    layout = reader.read(file, options)
    if options.wide:
        return layout
    columns = list(layout.table.columns)
    item = find_all(columns, options.item, "--item") or layout.item
    if POSITION in columns and not set(item) & set(layout.table.attrs[POSITION]):
        item = [*item, POSITION]
    workers = find_all(columns, options.worker, "--worker")
    if len(workers) > 1:
        raise InputError("--worker names several columns. If each is a worker's, add --wide.")
    worker = workers[0] if workers else layout.worker
    if worker is None and not options.worker_from_file:
        raise InputError("no column names the worker. Export it too, or name it with --worker.")
    return replace(layout, item=item, worker=worker)


def _counted_rows(
    layout: Layout, file: Loaded, options: FileOptions, dropped: Counter[str]
) -> Layout:
    """The layout without its refused rows, which are counted in `dropped`, and with final ids."""
    table = layout.table
    for reason, refused in layout.refused.items():
        refused = refused[table.index]
        dropped[reason] += int(refused.sum())
        table = table[~refused] if refused.any() else table
    if options.join_on:
        key = as_text(table[layout.item[0]])
        table = table.assign(**{layout.item[0]: key.map(without_upload_prefix)})
    if options.worker_from_file:
        return replace(layout, table=table.assign(**{_OWNER: file.owner}), worker=_OWNER)
    return replace(layout, table=table)


def _parts(layout: Layout) -> Iterator[tuple[str, _Part]]:
    for name, column in layout.labels.items():
        if layout.question is None:
            yield name, _Part(layout, layout.table, column, layout.gold.get(name))
            continue
        asked = as_text(layout.table[layout.question]).replace("", name)
        if asked.nunique() > MAX_QUESTIONS:
            raise InputError(
                f"the column {quoted(layout.question)} names over {MAX_QUESTIONS} questions. If it "
                f"is part of the item, add --item {','.join([*layout.item, layout.question])}."
            )
        for question, rows in layout.table.groupby(asked):
            yield str(question), _Part(layout, rows, column, None)


def _read_question(
    name: str,
    parts: Sequence[_Part],
    asked: Question,
    gold: pd.DataFrame | None,
    options: FileOptions,
    warn: Warn,
) -> Annotations[Any]:
    cells = _stacked([part.rows[[part.label]].set_axis(["label"], axis=1) for part in parts])
    kind = asked.kind or _infer_kind(cells["label"], parts[0].layout, options)
    values = KINDS[kind]
    table = _stacked([_keys(part, values, asked) for part in parts])
    if gold is not None and "left" in gold and not values.on_pairs:
        gold = pd.DataFrame({"item": key_of(gold, ["left", "right"]), "label": gold["label"]})
    if options.ground_truth:
        gold = _with_own_gold(gold, parts, values, asked)
    if gold is not None:
        gold = gold.assign(label=labels.tidy(gold["label"], values, options.alias, options.decimal))
    table = table.assign(label=labels.tidy(cells["label"], values, options.alias, options.decimal))
    return read_answers(table, kind=kind, question=name, gold=gold, alike=asked.alike, warn=warn)


def _with_own_gold(
    gold: pd.DataFrame | None, parts: Sequence[_Part], values: type[Values[Any]], asked: Question
) -> pd.DataFrame | None:
    """The exports' own known labels together with the user's, which win where both have one."""
    own = [
        _keys(part, values, asked).assign(label=part.gold)
        for part in parts
        if part.gold is not None
    ]
    if labels.is_plain_choice(values):
        # A test question may accept several answers, and is then no single label.
        own = [known[~as_text(known["label"]).str.contains("\n")] for known in own]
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


def _keys(part: _Part, values: type[Values[Any]], asked: Question) -> pd.DataFrame:
    """Who answered about what, and when, in the columns that `read_answers` takes."""
    layout, rows = part.layout, part.rows
    keys = {}
    pair: Sequence[str] = ()
    if values.on_pairs:
        sides = [side for name in ("left", "right") if (side := named(rows.columns, name))]
        key = [name for name in layout.item if name != POSITION]
        pair = find_all(list(rows.columns), asked.items or (), "items")
        pair = pair or next((each for each in (key, sides) if len(each) == 2), ())
        if not pair and (values.picks_a_side or len(key) > 2):
            raise InputError(
                f"a {values.kind} is about two things. Name them with --item LEFT,RIGHT."
            )
        keys = {side: rows[name] for side, name in zip(("left", "right"), pair, strict=False)}
    if not pair or (len(layout.item) == 1 and not asked.items):
        keys["item"] = key_of(rows, layout.item)
    facts = {name: fact for name, fact in layout.facts.items() if fact.notna().any()}
    return pd.DataFrame(keys | {"worker": rows[layout.worker]}, copy=False).assign(**facts)


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True)


def _item_table(layouts: Sequence[Layout]) -> pd.DataFrame:
    """The columns that are the same for all of an item's rows, and the parts of a long key."""
    columns = defaultdict(list)
    for layout in layouts:
        is_pair = list(map(plain, layout.item)) == ["left", "right"]
        parts = layout.item if len(layout.item) > 1 and not is_pair else ()
        names = [name for name in dict.fromkeys([*parts, *layout.data]) if name != POSITION]
        names = [name for name in names if name not in ("left", "right") or name in parts]
        if names:
            codes, items = pd.factorize(as_text(key_of(layout.table, layout.item)))
            for name in names:
                if (rows := shared_rows(layout.table[name], codes)) is not None and len(rows):
                    columns[name].append(layout.table[name].take(rows).set_axis(items[codes[rows]]))
    stacked = {name: pd.concat(parts) for name, parts in columns.items()}
    return pd.DataFrame({name: cells[~cells.index.duplicated()] for name, cells in stacked.items()})
