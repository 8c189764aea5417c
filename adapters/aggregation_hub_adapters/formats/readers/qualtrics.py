"""Qualtrics' responses, as CSV, TSV or Excel: a row per respondent, under two or three headers."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from aggregation_hub import KINDS, InputError, as_text
from aggregation_hub_adapters.formats.cells import parse_cell
from aggregation_hub_adapters.formats.columns import find_all, listed, named, plain, words
from aggregation_hub_adapters.formats.labels import (
    DEFAULT_KIND,
    is_plain_choice,
    rewritten,
    split_at_commas,
)
from aggregation_hub_adapters.formats.layout import Layout
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader
from aggregation_hub_adapters.formats.readers.answer_rows import Answer, layout_of
from aggregation_hub_adapters.formats.readers.long import read_long

_NAME = "Qualtrics responses"
_OWN = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|response(id|set)"
    r"|recipient\w+|external\w*reference|location(latitude|longitude|accuracy)|distributionchannel"
    r"|userlanguage|name|emailaddress|q(recaptcha|relevantid|ballotbox|url|totalduration)\w*"
)
"""Matches the `plain` names of the columns that Qualtrics puts beside the questions."""
_ABOUT_A_QUESTION = re.compile(
    r"_((first|last)[ _]click|page[ _]submit|click[ _]count|do(_.*)?|browser|version|resolution"
    r"|os|operating system|useragent|\d+_text)$",
    re.IGNORECASE,
)
"""Matches timers, the order of display, the browser, and the text box of an option "Other"."""
_ABOUT_THE_WORKER = re.compile(
    r"^(consent|gender|sex|age|education|attention)( check)?( \d+)?$"
    r"|\b(you|i|informed) consent\b|\bagree to (participate|take part)\b|^how old are you"
    r"|^(what is|please \w+) your (age|gender|sex|highest|native|first language|prolific|mturk)\b"
)
"""Matches the names and wordings of questions on the respondent. As numbers, their answers look
like any others."""
_LOOPED = re.compile(r"(\d+)_(.+)")
_REFUSALS = {
    "preview": ("survey preview", "survey test", "offline survey preview", "1", "2", "17"),
    "spam": ("spam", "survey preview spam", "imported spam", "8", "9", "12"),
}
"""The statuses that do not count, in words and as numbers."""


def _recognises(file: Loaded, options: FileOptions) -> bool:
    records = file.first_records[:2] if file.rows else []
    has_ids = any(map(_import_id, (cell for record in records for cell in record.values())))
    # Early releases name their own columns V1 and so on, and say in the second row what they are.
    rows = [row for first in records[:1] for row in (first, map(str, first.values()))]
    return has_ids or any({"responseid", "startdate"} <= set(map(plain, row)) for row in rows)


def _import_id(cell: object) -> str:
    """The id in a cell of the third header, such as QID3_1."""
    return str(cell.get("ImportId", "")) if isinstance(cell, dict) else ""


def _read(file: Loaded, options: FileOptions) -> Layout:
    table, wordings, import_ids = _below_headers(file.table)
    worker = find_all(list(table.columns), options.worker, "--worker")[:1]
    if not (worker := worker or [*filter(None, [named(table.columns, "ResponseId")])]):
        raise InputError('there is no column "ResponseId". Name the workers\' with --worker.')
    refused = _refusals(table)
    if options.item:
        # Each response is about one item, which a question or embedded data names.
        named_worker = options.model_copy(update={"worker": tuple(worker)})
        layout = read_long(table[refused == ""].reset_index(drop=True), named_worker)
        left_out = Counter(refused[refused != ""])
        return replace(layout, name=f"{_NAME}, as {layout.name}", dropped=left_out)
    columns = [name for name in _questions(table, import_ids) if name not in worker]
    about_items = [name for name in columns if options.label or not _is_personal(name, wordings)]
    asked = _asked(table, about_items, import_ids, options)
    if not asked:
        raise InputError("there are no answers: no column is a question's.")
    answers = _answers(table, asked, wordings, worker[0], refused, options)
    any_question = options.model_copy(update={"label": ()})
    layout = layout_of(_NAME, answers, any_question, item="item", worker=worker[0])
    unread = [name for name in columns if name not in asked and not options.label]
    warning = f"Left out {listed(unread)}, as unlike the other questions. Add them with --label."
    return replace(
        layout,
        warnings=[*layout.warnings, *([warning] if unread else [])],
        roles={"item": f"the columns {listed(list(asked))}"},
    )


def _is_personal(name: str, wordings: Mapping[str, str]) -> bool:
    texts = (name, wordings.get(name, ""))
    return any(_ABOUT_THE_WORKER.search(" ".join(words(text))) for text in texts)


def _below_headers(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str], dict[str, str]]:
    """The responses, and for each column its wording and its import id, if the file has them."""
    wordings: dict[str, str] = {}
    import_ids: dict[str, str] = {}
    headers = 0
    for row in table.head(2).to_dict("records"):
        cells = {str(name): cell.strip() for name, cell in row.items()}
        ids = {name: _import_id(parse_cell(cell)) for name, cell in cells.items()}
        if any(ids.values()):
            import_ids, headers = ids, headers + 1
        elif not headers and (
            {"responseid", "startdate"} & set(map(plain, cells.values()))
            or table.iloc[1:2].apply(lambda below: below.str.contains("ImportId")).any(axis=None)
        ):
            wordings, headers = cells, 1
    early = {name: wordings[name] for name in wordings if re.fullmatch(r"V\d+", name)}
    return table.iloc[headers:].rename(columns=early), wordings, import_ids


def _refusals(table: pd.DataFrame) -> "pd.Series[str]":
    """For each response, why it does not count, or ""."""
    reasons = pd.Series("", table.index)
    if status := named(table.columns, "Status"):
        for reason, statuses in _REFUSALS.items():
            reasons = reasons.mask(as_text(table[status]).str.lower().isin(statuses), reason)
    if channel := named(table.columns, "DistributionChannel"):
        reasons = reasons.mask(as_text(table[channel]).isin(["preview", "test"]), "preview")
    return reasons


def _questions(table: pd.DataFrame, import_ids: Mapping[str, str]) -> list[str]:
    """The columns that hold answers, and not Qualtrics' own records or embedded data."""
    return [
        name
        for name in table.columns
        if ("QID" in import_ids[name] if name in import_ids else not _OWN.fullmatch(plain(name)))
        and not _ABOUT_A_QUESTION.search(name)
        and as_text(table[name]).ne("").any()
    ]


def _asked(
    table: pd.DataFrame, columns: Sequence[str], import_ids: Mapping[str, str], options: FileOptions
) -> dict[str, tuple[str, str]]:
    """For each column that is read, its question and its item."""
    loops = {name: (m[2], m[1]) for name in columns if (m := _LOOPED.fullmatch(name))}
    if options.label:
        return _named_columns(columns, loops, options.label)
    if loops:
        return loops
    if is_plain_choice(KINDS[options.kind or DEFAULT_KIND]):
        columns = _sharing_labels(table, columns) or columns
    elif options.kind not in ("number", "text"):
        columns = [name for name in columns if not import_ids.get(name, "").endswith("_TEXT")]
    return {name: ("label", name) for name in columns}


def _named_columns(
    columns: Sequence[str], loops: Mapping[str, tuple[str, str]], labels: Sequence[str]
) -> dict[str, tuple[str, str]]:
    """A loop's question, a matrix such as Q5 for Q5_1 and Q5_2, or columns by their names."""
    asked: dict[str, tuple[str, str]] = {}
    for label in labels:
        looped = {name: place for name, place in loops.items() if place[0] == label}
        rows = [name for name in columns if name.startswith(f"{label}_")]
        matrix = {name: (label, name.removeprefix(f"{label}_")) for name in rows}
        asked |= (
            looped
            or matrix
            or {name: ("label", name) for name in find_all(columns, [label], "--label")}
        )
    return asked


def _sharing_labels(table: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """The columns that have a label in common with another, which consent or age have not."""
    labels = {
        name: set(re.split(r",(?! )", ",".join(as_text(table[name]).unique()))) for name in columns
    }
    uses = Counter(label for own in labels.values() for label in own if label)
    return [name for name in columns if any(uses[label] > 1 for label in labels[name])]


def _answers(
    table: pd.DataFrame,
    asked: Mapping[str, tuple[str, str]],
    wordings: Mapping[str, str],
    worker: str,
    refused: "pd.Series[str]",
    options: FileOptions,
) -> Iterator[Answer]:
    """The filled cells. Most surveys show each respondent only some of the items."""
    recorded = named(table.columns, "RecordedDate", "EndDate")
    times = table[recorded] if recorded else [None] * len(table)
    for name, (question, item) in asked.items():
        cells = as_text(table[name])
        cells = cells if options.kind else rewritten(cells, split_at_commas)
        data = {"item": item} | ({"text": wordings[name]} if name in wordings else {})
        for label, who, reason, when in zip(cells, table[worker], refused, times, strict=True):
            # Qualtrics can write -99 for a question that was seen but not answered.
            if label not in ("", "-99"):
                yield Answer(data | {worker: who}, question, label, refused=reason, timestamp=when)


READER = TableReader(_recognises, _read)
