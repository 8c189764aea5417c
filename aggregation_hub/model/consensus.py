"""What an aggregator decides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aggregation_hub.arrays import BoolArray, FloatArray, Rows, freeze
from aggregation_hub.model.annotations import Annotations, Gold, V

TIE_TOLERANCE = 1e-9
"""Shares or probabilities this close are tied: the order of a sum must not pick a winner."""


@dataclass(frozen=True, eq=False)
class Consensus(Generic[V]):
    """One label per item and one weight per worker, in the order of the annotations' ids."""

    values: V
    confidence: FloatArray
    """For each item, from 0 to 1, how sure the method is of its label."""
    tied: BoolArray
    """For each item, whether another label did just as well."""
    weights: FloatArray
    """For each worker, the method's own measure of trust. Its meaning differs by method."""
    probabilities: FloatArray | None = None
    """Items by `values.labels`, from methods that model the chance of each label."""
    converged: bool = True
    item_columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """More columns for the consensus table, such as difficulty."""
    worker_columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """More columns for the workers table, such as ability."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Whole tables, such as a ranking, which sinks write under these names."""
    notes: tuple[str, ...] = ()
    """Sentences on what the method did, for the summary and `run.json`."""
    contested: BoolArray | None = None
    """For labels with several parts: for each item, whether the workers are split on any part.

    One disputed region hardly lowers the confidence in ten agreed ones. Such an item never settles.
    """
    backed: BoolArray | None = None
    """For each item, whether its confidence draws on content or models that people have checked.

    Such an item may settle without two people's answers. None from a method that heeds neither.
    """

    def __post_init__(self) -> None:
        for name, dtype in (("confidence", float), ("tied", bool), ("weights", float)):
            object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=dtype))
        if self.probabilities is not None:
            object.__setattr__(self, "probabilities", np.asarray(self.probabilities))
        for name in ("item_columns", "worker_columns"):
            columns = {title: np.asarray(column) for title, column in getattr(self, name).items()}
            object.__setattr__(self, name, columns)
        freeze(self.confidence, self.tied, self.weights)

    @classmethod
    def from_probabilities(
        cls,
        annotations: Annotations[V],
        probabilities: FloatArray,
        weights: FloatArray,
        **more: Any,
    ) -> "Consensus[V]":
        """Picks each item's likeliest label. A tie is flagged, and goes to the first label."""
        by_label = np.ascontiguousarray(probabilities.T)
        best = by_label.max(axis=0)
        leads = by_label >= best - TIE_TOLERANCE
        return cls(
            values=annotations.values.with_codes(leads.argmax(axis=0)),
            confidence=np.minimum(best, 1.0),
            tied=leads.sum(axis=0) > 1,
            weights=weights,
            probabilities=probabilities,
            **more,
        )

    @classmethod
    def concatenate(cls, blocks: Sequence[Self]) -> Self:
        """Joins the consensus of consecutive blocks of items, which share their workers.

        Each block may have labels of its own. The weights, the workers' columns and the tables
        are those of the first.
        """
        first = blocks[0]
        if len(blocks) == 1:
            return first
        values, probabilities = _joined_labels(blocks)
        return replace(
            first,
            values=values,
            confidence=np.concatenate([block.confidence for block in blocks]),
            tied=np.concatenate([block.tied for block in blocks]),
            probabilities=probabilities,
            converged=all(block.converged for block in blocks),
            notes=tuple(dict.fromkeys(note for block in blocks for note in block.notes)),
            contested=_joined_flags(blocks, [block.contested for block in blocks]),
            backed=_joined_flags(blocks, [block.backed for block in blocks]),
            item_columns={
                name: np.concatenate([block.item_columns[name] for block in blocks])
                for name in first.item_columns
            },
        )

    def take(self, items: Rows, workers: Rows = slice(None)) -> Self:
        """The consensus of some items, with the weights of some workers."""
        return replace(
            self,
            values=self.values.take(items),
            confidence=self.confidence[items],
            tied=self.tied[items],
            weights=self.weights[workers],
            probabilities=None if self.probabilities is None else self.probabilities[items],
            contested=None if self.contested is None else self.contested[items],
            backed=None if self.backed is None else self.backed[items],
            item_columns={name: column[items] for name, column in self.item_columns.items()},
            worker_columns={name: column[workers] for name, column in self.worker_columns.items()},
        )


def _joined_labels(blocks: Sequence[Consensus[V]]) -> tuple[V, FloatArray | None]:
    """The blocks' labels in one column, and their probabilities if each block has those."""
    first, columns = blocks[0].values, [block.values for block in blocks]
    tables = [block.probabilities for block in blocks if block.probabilities is not None]
    if len(tables) < len(blocks):
        return first.concatenate(columns), None
    if all(column.labels == first.labels for column in columns):
        return first.concatenate(columns), np.concatenate(tables)
    every = first.of(label for column in columns for label in column.labels)
    places = np.split(every.codes, np.cumsum([len(column.labels) for column in columns])[:-1])
    codes, widened = [], []
    for column, table, place in zip(columns, tables, places, strict=True):
        codes.append(place[column.codes])
        widened.append(np.zeros((len(table), len(every.labels)), table.dtype))
        widened[-1][:, place] = table
    return every.with_codes(np.concatenate(codes)), np.concatenate(widened)


def _joined_flags(
    blocks: Sequence[Consensus[V]], flags: Sequence[BoolArray | None]
) -> BoolArray | None:
    """A flag for each item, if any block has them. It is off in the blocks that do not."""
    if all(each is None for each in flags):
        return None
    return np.concatenate(
        [
            np.zeros_like(block.tied) if each is None else each
            for block, each in zip(blocks, flags, strict=True)
        ]
    )


def pin(consensus: Consensus[V], known: Gold[V]) -> Consensus[V]:
    """The consensus with each known label in its item's place, at full confidence."""
    if not len(known):
        return consensus
    both = consensus.values.concatenate([consensus.values, known.values])
    codes = both.codes[: -len(known)].copy()
    codes[known.items] = both.codes[-len(known) :]
    confidence, tied = consensus.confidence.copy(), consensus.tied.copy()
    confidence[known.items], tied[known.items] = 1.0, False
    probabilities = None
    if consensus.probabilities is not None and both.labels == consensus.values.labels:
        probabilities = consensus.probabilities.copy()
        probabilities[known.items] = 0.0
        probabilities[known.items, codes[known.items]] = 1.0
    return replace(
        consensus,
        values=both.with_codes(codes),
        confidence=confidence,
        tied=tied,
        probabilities=probabilities,
    )
