"""From files of tables to a dataset."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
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
    counted,
    quoted,
    read_answers,
)
from aggregation_hub_adapters.formats import labels
from aggregation_hub_adapters.formats.columns import (
    find_all,
    listed,
    named,
    plain,
    question_key,
    with_role,
)
from aggregation_hub_adapters.formats.gold import read_gold
from aggregation_hub_adapters.formats.item_data import item_table
from aggregation_hub_adapters.formats.label_studio import without_upload_prefix
from aggregation_hub_adapters.formats.layout import POSITION, Layout, key_of
from aggregation_hub_adapters.formats.loading import Loaded, blamed_on
from aggregation_hub_adapters.formats.misreadings import (
    free_text_problem,
    warn_of_kinds,
    warn_of_nothing,
)
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader, Warn
from aggregation_hub_adapters.formats.spans import fitted_spans, text_column

MAX_QUESTIONS = 200
"""A column that names more questions than this is more likely a part of the item's key."""

_VERDICTS = ("yes", "no", "true", "false", "same", "different")
"""Labels that judge a pair, and so are not the names of groups into which things were sorted."""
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
            layout = _layout(file, reader, _with_item_named(options, questions))
            for warning in layout.warnings:
                warn(f"{file.place}: {warning}")
            dropped.update(layout.dropped)
            if not layout.labels or _is_idle(layout, file, dropped, warn):
                continue
            layouts.append(layout := _counted_rows(layout, file, options, dropped))
            for name, part in _parts(layout):
                parts[_known_as(name, parts, layouts)].append(part)
    if not layouts:
        return Dataset(f"{place}, in which nothing is labelled yet", [], dropped=dict(+dropped))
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
            is_guessed = not (asked.kind or _stated_kind(name, its_parts))
            if is_guessed and (problem := free_text_problem(annotations)):
                if options.label or len(parts) == 1:
                    raise InputError(problem)
                warn(f"Skipped a question: {problem}")
                continue
            if is_guessed:
                warn_of_kinds(annotations, warn)
            warn_of_nothing(annotations, warn, unseen=its_parts[0].layout.lists_unseen)
            found.append(annotations)
    names = " and ".join(dict.fromkeys(layout.name for layout in layouts))
    return Dataset(
        f"{place}, {names}",
        found,
        items=item_table(layouts, warn),
        dropped=dict(+dropped),
        roles=_roles(layouts[0], options),
    )


def _roles(layout: Layout, options: FileOptions) -> dict[str, str]:
    """Where in the file each part of an answer was found, in words."""
    columns = {
        "item": layout.item,
        "worker": [layout.worker or ""],
        "question": [layout.question or ""],
        "label": list(layout.labels.values()),
    }
    # The columns that readers add for their own use are not in the file.
    shown = {role: [n for n in names if n and n[0] != "\0"] for role, names in columns.items()}
    roles = {role: listed(names) for role, names in shown.items()}
    roles |= {
        role: place
        for role, place in layout.roles.items()
        if not getattr(options, role) or options.wide
    }
    roles |= {"worker": "the file's name"} if options.worker_from_file else {}
    return {role: place for role, place in roles.items() if place}


def _is_idle(layout: Layout, file: Loaded, dropped: Counter[str], warn: Warn) -> bool:
    """Whether a file lists the items for a member who labelled none. They count in `dropped`."""
    cells = (layout.table[column] for column in layout.labels.values())
    if not layout.lists_unseen or not all(each.isin(["", "[]"]).all() for each in cells):
        return False
    dropped["no answer"] += len(layout.table)
    warn(f"{file.place}: It has no label at all, so {quoted(file.owner)} is not a worker.")
    return True


def _known_as(name: str, questions: Collection[str], layouts: Sequence[Layout]) -> str:
    """The name that earlier files gave this question, or else `name` itself.

    Files may spell it differently, or call their only question "label" and "answer".
    """
    same = [question for question in questions if question_key(question) == question_key(name)]
    one_each = all(len(layout.labels) == 1 and layout.question is None for layout in layouts)
    if one_each and with_role([name], "label", slice(1)):
        same += with_role(questions, "label", slice(1))
    return same[0] if same else name


def _with_item_named(options: FileOptions, questions: Mapping[str, Question]) -> FileOptions:
    """The options, with `item` set by the field to join on or by the spec's one pair of columns."""
    pairs = {question.items for question in questions.values() if question.items}
    if options.join_on:
        return options.model_copy(update={"item": (options.join_on,)})
    if len(pairs) == 1 and not options.item:
        return options.model_copy(update={"item": pairs.pop()})
    return options


def _layout(file: Loaded, reader: TableReader, options: FileOptions) -> Layout:
    """A file's layout, with the columns that the options name in place of the reader's choice."""
    if file.is_empty:
        raise InputError("there are no answers: the table has no rows.")
    layout = reader.read(file, options)
    if options.wide or not layout.labels:
        return layout
    columns = list(layout.table.columns)
    item = (
        find_all(columns, options.item, "--join-on" if options.join_on else "--item") or layout.item
    )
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
        if asked.nunique() > MAX_QUESTIONS and layout.question[0] != "\0":
            raise InputError(
                f"the column {quoted(layout.question)} names over {MAX_QUESTIONS} questions. If it "
                f"is part of the item, add --item {','.join([*layout.item, layout.question])}."
            )
        for question, rows in layout.table.groupby(asked):
            yield str(question), _Part(layout, rows, column, layout.gold.get(name))


def _read_question(
    name: str,
    parts: Sequence[_Part],
    asked: Question,
    gold: pd.DataFrame | None,
    options: FileOptions,
    warn: Warn,
) -> Annotations[Any]:
    cells = _stacked([part.rows[[part.label]].set_axis(["label"], axis=1) for part in parts])[
        "label"
    ]
    kind = asked.kind or _stated_kind(name, parts)
    is_picked = any(name in part.layout.picks for part in parts)
    if is_picked and not (kind and KINDS[kind].is_list):
        cells = labels.rewritten(cells, labels.only_picks)
    values = KINDS[kind := kind or _infer_kind(cells, parts[0].layout, options)]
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


def _stated_kind(name: str, parts: Sequence[_Part]) -> str | None:
    return next(filter(None, (part.layout.kinds.get(name) for part in parts)), None)


def _texts(parts: Sequence[_Part]) -> "pd.Series[Any] | None":
    """The item's text for each answer, if every file has it."""
    columns = [text_column([*part.layout.item, *part.layout.data]) for part in parts]
    texts = [part.rows[name] for part, name in zip(parts, columns, strict=True) if name]
    return pd.concat(texts, ignore_index=True) if len(texts) == len(parts) else None


def _with_own_gold(
    gold: pd.DataFrame | None,
    parts: Sequence[_Part],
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
        is_verdict = as_text(rows[part.label]).str.lower().isin(["", *_VERDICTS]).all()
        if not pair and (values.picks_a_side or len(key) > 2 or is_verdict):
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
