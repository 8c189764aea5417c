"""From files of tables to a dataset."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from aggregation_hub import Annotations, Dataset, InputError, Question, as_text, quoted
from aggregation_hub_adapters.formats.columns import find_all, listed, question_key, with_role
from aggregation_hub_adapters.formats.from_tables.question import Part, read_question, stated_kind
from aggregation_hub_adapters.formats.gold import read_gold
from aggregation_hub_adapters.formats.item_data import item_table
from aggregation_hub_adapters.formats.layout import OWN, POSITION, ROW, Layout
from aggregation_hub_adapters.formats.loading import Loaded, blamed_on
from aggregation_hub_adapters.formats.misreadings import (
    free_text_problem,
    json_problem,
    warn_of_kinds,
    warn_of_nothing,
)
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader, Warn
from aggregation_hub_adapters.formats.uploads import without_upload_prefix

MAX_QUESTIONS = 200
"""A column that names more questions than this is more likely a part of the item's key."""

_OWNER = f"{OWN}owner"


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
    parts: dict[str, list[Part]] = defaultdict(list)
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
    if sum(ROW in layout.item for layout in layouts) > 1:
        warn("The files have no ids, so their rows are matched by number. Or name ids with --item.")
    with blamed_on(place):
        found = list(_read_questions(parts, questions, gold, options, warn))
    names = " and ".join(dict.fromkeys(layout.name for layout in layouts))
    return Dataset(
        f"{place}, {names}",
        found,
        items=item_table(layouts, warn),
        dropped=dict(+dropped),
        roles=_roles(layouts[0], options),
    )


def _read_questions(
    parts: Mapping[str, Sequence[Part]],
    questions: Mapping[str, Question],
    gold: Mapping[str, pd.DataFrame],
    options: FileOptions,
    warn: Warn,
) -> Iterator[Annotations[Any]]:
    """Each question's answers. Among several, one that cannot be classes is skipped."""
    for name, its_parts in parts.items():
        asked = questions.get(name, Question())
        asked = Question(asked.kind or options.kind, asked.items, asked.alike or options.alike)
        annotations = read_question(name, its_parts, asked, gold.get(name), options, warn)
        if not (asked.kind or stated_kind(name, its_parts)):
            if problem := json_problem(annotations) or free_text_problem(annotations):
                if options.label or len(parts) == 1:
                    raise InputError(problem)
                warn(f"Skipped a question: {problem}")
                continue
            warn_of_kinds(annotations, warn)
        warn_of_nothing(annotations, warn, unseen=its_parts[0].layout.lists_unseen)
        yield annotations


def _roles(layout: Layout, options: FileOptions) -> dict[str, str]:
    """Where in the file each part of an answer was found, in words."""
    columns = {
        "item": layout.item,
        "worker": [layout.worker or ""],
        "question": [layout.question or ""],
        "label": list(layout.labels.values()),
    }
    roles = {}
    for role, names in columns.items():
        in_file = [name for name in names if name and not name.startswith(OWN)]
        is_overridden = role in ("item", "worker") and getattr(options, role) and in_file
        roles[role] = listed(in_file) if is_overridden else layout.roles.get(role, listed(in_file))
    if options.worker_from_file:
        roles["worker"] = "the file's name"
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


def _parts(layout: Layout) -> Iterator[tuple[str, Part]]:
    for name, column in layout.labels.items():
        if layout.question is None:
            yield name, Part(layout, layout.table, column, layout.gold.get(name))
            continue
        asked = as_text(layout.table[layout.question]).replace("", name)
        if asked.nunique() > MAX_QUESTIONS and not layout.question.startswith(OWN):
            raise InputError(
                f"the column {quoted(layout.question)} names over {MAX_QUESTIONS} questions. If it "
                f"is part of the item, add --item {','.join([*layout.item, layout.question])}."
            )
        for question, rows in layout.table.groupby(asked):
            yield str(question), Part(layout, rows, column, layout.gold.get(name))
