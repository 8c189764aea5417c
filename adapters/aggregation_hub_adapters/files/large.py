"""Lets a cluster read one large file in pieces, each of which is understood as the first one is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from aggregation_hub import Dataset, Question, as_text
from aggregation_hub.provisional import AnyPath
from aggregation_hub_adapters.formats.columns import named
from aggregation_hub_adapters.formats.labels import DEFAULT_KIND, infer_kind
from aggregation_hub_adapters.formats.layout import POSITION, ROW, Layout, is_constant, key_of
from aggregation_hub_adapters.formats.loading import Loaded, blamed_on
from aggregation_hub_adapters.formats.loading.pieces import Piece, cut
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.readers import long, reader_for
from aggregation_hub_adapters.formats.reading import read_files


@dataclass(frozen=True)
class PieceReader:
    """Reads a piece of a long table."""

    piece: Piece
    options: FileOptions
    question: str | None
    """The column that names each row's question."""
    kinds: Mapping[str, str]
    """What the first piece's cells show each question to be."""

    def __call__(self, questions: Mapping[str, Question], warn: Callable[[str], None]) -> Dataset:
        if (file := self.piece.load()).is_empty:
            return Dataset(file.place, ())
        reader = replace(long.READER, read=self._layout)
        return read_files([file], file.place, self.options, questions, warn, reader)

    def _layout(self, file: Loaded, options: FileOptions) -> Layout:
        layout = _with_question(long.read_long(file.table, options), self.question)
        # Cells that show nothing, such as lists with one member and no brackets, follow the first.
        plain = [name for name, kind in _kinds(layout).items() if kind == DEFAULT_KIND]
        shown = {name: kind for name, kind in self.kinds.items() if kind != DEFAULT_KIND}
        return replace(layout, kinds={name: shown[name] for name in plain if name in shown})


def piece_readers(path: AnyPath, options: FileOptions, largest: int) -> list[PieceReader]:
    """A reader for each piece, or none unless this is UTF-8 text with a row for each answer."""
    if options.worker_from_file:
        return []
    if options.encoding not in ("utf-8", "utf-8-sig") or not (pieces := list(cut(path, largest))):
        return []
    first = pieces[0].load()
    if reader_for(first, options) is not long.READER:
        return []
    keyed = options.model_copy(update={"item": (options.join_on,)}) if options.join_on else options
    with blamed_on(first.place):
        layout = long.read_long(first.table, keyed)
    if ROW in layout.table or POSITION in layout.table:
        return []
    layout = _with_question(layout, layout.question or _later_question(layout, pieces[1:]))
    columns = {"item": layout.item, "worker": [layout.worker], "label": layout.labels.values()}
    settled = options.model_copy(update={role: tuple(names) for role, names in columns.items()})
    kinds = _kinds(layout)
    # The first piece works the columns out again, and so gives the warnings about that choice.
    return [
        PieceReader(piece, options if piece.is_first else settled, layout.question, kinds)
        for piece in pieces
    ]


def _later_question(first: Layout, others: Sequence[Piece]) -> str | None:
    """A column of questions that looks like the items' text at first, as in a file sorted by it."""
    column = named(list(first.data), *long.QUESTION)
    if column is None or len(first.labels) > 1:
        return None
    known = first.table[[*first.item, column]].drop_duplicates()
    for piece in others:
        rows = pd.concat([known, piece.load().table[known.columns]], ignore_index=True)
        if not is_constant(rows[column], key_of(rows, first.item)):
            return column
    return None


def _with_question(layout: Layout, column: str | None) -> Layout:
    if column is None:
        return layout
    return replace(layout, question=column, data=[name for name in layout.data if name != column])


def _kinds(layout: Layout) -> dict[str, str]:
    """The kind that each question's cells show."""
    table = layout.table
    if layout.question is None:
        return {name: infer_kind(table[column], None) for name, column in layout.labels.items()}
    ((name, column),) = layout.labels.items()
    by_question = table[column].groupby(as_text(table[layout.question]).replace("", name))
    return {str(question): infer_kind(cells, None) for question, cells in by_question}
