"""Which columns of a wide table are workers'."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from aggregation_hub import KINDS, InputError, as_text, quoted
from aggregation_hub.provisional import TEXT_DTYPE
from aggregation_hub_adapters.formats.cells import MISSING
from aggregation_hub_adapters.formats.columns import is_aside, listed, with_role, words
from aggregation_hub_adapters.formats.labels import DEFAULT_KIND, is_plain_choice
from aggregation_hub_adapters.formats.layout import families
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.readers.long.lists import are_counts

_VERDICT = re.compile(
    r"\b(gold|truth|true|correct|majority|consensus|final|adjudicat\w+|(dis)?agree\w*|mean|median"
    r"|average|avg|total|sum)\b|^label$"
)
"""Matches the names of columns that sum the workers up, and so are no workers."""
POINT_ZERO = r"^(-?\d+)\.0$"
"""A whole number as pandas writes it in a column with gaps."""
_NUMBER = r"[+-]?[\d.,]+"
_SAMPLE = 200
_LONGEST_NAME = 12
"""A name is cut in two after at most this many words."""
_WORKER_SHARE = 0.5
"""A column is a worker's if at least this share of its cells look like answers."""
_STRAY_SHARE = 0.1
"""Up to this share, a column of notes may match by chance. Between the two, the user is asked."""


def worker_columns(
    table: pd.DataFrame, columns: Sequence[str], options: FileOptions, warn: Callable[[str], None]
) -> list[str]:
    """The workers' columns. Raises if the names or the cells leave a doubt."""
    _refuse_names_beside_answers(columns)
    cells = _candidate_cells(table, columns, options)
    _refuse_several_questions(list(cells))
    workers = _by_name_and_labels(cells, columns, options)
    _refuse_several_questions(workers)
    _refuse_counts(table, workers)
    _warn_of_odd_names(workers, warn)
    most = max((labels.nunique() for name, labels in cells.items() if name in workers), default=0)
    for name in (name for name in cells if name not in workers):
        if cells[name].nunique() <= most and not cells[name].is_unique:
            labels = listed(list(as_text(table[name])[cells[name].index].unique()))
            warn(
                f"The column {quoted(name)} has no vote, since nobody else uses its labels, "
                f"{labels}. If it is a worker's, translate them with --alias OLD=NEW."
            )
    return workers


def _refuse_counts(table: pd.DataFrame, workers: Sequence[str]) -> None:
    """Raises if the columns are classes, and the cells say how many workers picked each."""
    if are_counts(table[list(workers)].head(_SAMPLE).to_numpy().tolist()):
        raise InputError(
            f"the columns {listed(workers)} have the same sum in every row, so they look like "
            "counts by class, which do not say who gave which label. If they are workers, name "
            "them with --worker A,B,C."
        )


def _warn_of_odd_names(workers: Sequence[str], warn: Callable[[str], None]) -> None:
    """Warns of columns beside a numbered series such as A1, A2, A3, which may be no workers."""
    series = max(families(workers).values(), key=len, default={}).values()
    if (odd := [name for name in workers if name not in series]) and len(series) > len(odd):
        warn(
            f"Beside {listed(list(series))}, the cells of {listed(odd)} count as answers. If they "
            "are not, name the workers with --worker A,B,C."
        )


def _refuse_names_beside_answers(columns: Sequence[str]) -> None:
    """Raises if columns such as worker_1 hold workers' names, and label_1 their answers."""
    numbered = families(columns)
    workers, labels = with_role(numbered, "worker"), with_role(numbered, "label", slice(1))
    if workers and labels and numbered[workers[0]].keys() == numbered[labels[0]].keys():
        worker, label = (min(numbered[stems[0]].values()) for stems in (workers, labels))
        raise InputError(f"{quoted(worker)} says who gave {quoted(label)}. Drop --wide.")


def _refuse_several_questions(columns: Sequence[str]) -> None:
    """Raises if the names pair each of several workers with each of several questions."""
    parts = [words(name) for name in columns]
    longest = min(max(map(len, parts), default=0), _LONGEST_NAME)
    for cut in (*range(1, longest), *range(-1, -longest, -1)):
        pairs = {(" ".join(each[:cut]), " ".join(each[cut:])) for each in parts}
        heads, tails = (Counter(side) for side in zip(*pairs, strict=True))
        # People may share a first name or a last one, but hardly all of them both.
        if min(*heads.values(), *tails.values()) > 1:
            raise InputError(
                f"the columns {listed(columns)} look like several questions for each worker. "
                "Name the columns of one question with --worker A,B,C."
            )


def _by_name_and_labels(
    cells: Mapping[str, "pd.Series[str]"], columns: Sequence[str], options: FileOptions
) -> list[str]:
    """The workers' columns, told from texts and notes by their names and their shared labels."""
    values = KINDS[options.kind or DEFAULT_KIND]
    titled = [name for name in columns if with_role(words(name)[:1], "worker", slice(2))]
    titled = [name for name in titled if not is_aside(name)]
    if len(titled) > 1 and not is_plain_choice(values):
        return titled
    shares = _answer_shares(cells, numeric=values.numeric)
    workers = [
        name
        for name, share in shares.items()
        if share >= _WORKER_SHARE or (name in titled and share)
    ]
    # Two workers rarely give the very same text or regions, so a low share proves nothing there.
    shares_tell = values.numeric or is_plain_choice(values)
    doubtful = [
        name
        for name, share in shares.items()
        if name not in workers and (share > _STRAY_SHARE or not shares_tell)
    ]
    if len(titled) > 1:
        doubtful += [name for name in shares if (name in workers) != (name in titled)]
    if len(workers) < 2 or doubtful:
        raise InputError(
            f"cannot tell which of the columns {listed(columns)} are workers. "
            "Name them with --worker A,B,C."
        )
    return workers


def _candidate_cells(
    table: pd.DataFrame, columns: Sequence[str], options: FileOptions
) -> dict[str, "pd.Series[str]"]:
    """The filled cells, in lower case, of each column whose name does not rule out a worker."""
    # Counted as labels, R's NA would hide a worker who answered few items.
    blanks = ["", *map(str.casefold, MISSING)]
    cells = {}
    for name in columns:
        is_verdict = _VERDICT.search(" ".join(words(name))) and f"{name} (2)" not in table
        if not is_aside(name) and not is_verdict:
            texts = as_text(table[name]).replace(options.alias).str.casefold()
            texts = texts.str.replace(POINT_ZERO, r"\1", regex=True)
            if len(filled := texts[~texts.isin(blanks)]):
                cells[name] = filled
    return cells


def _answer_shares(cells: Mapping[str, "pd.Series[str]"], *, numeric: bool) -> dict[str, float]:
    """For each column, the share of cells that are numbers, or that another column has too."""
    if numeric:
        return {name: labels.str.fullmatch(_NUMBER).mean() for name, labels in cells.items()}
    users = Counter(label for labels in cells.values() for label in labels.unique())
    shared = pd.Index([label for label, count in users.items() if count > 1], dtype=TEXT_DTYPE)
    return {name: (shared.get_indexer(each) >= 0).mean() for name, each in cells.items()}
