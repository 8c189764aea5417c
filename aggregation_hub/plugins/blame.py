"""Holds plugins to their contracts, and names the one that breaks them."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub.errors import HubError, RunError
from aggregation_hub.model import Annotations, Consensus
from aggregation_hub.plugins.redaction import redact
from aggregation_hub.plugins.roles import Plugin


@contextmanager
def blaming(plugin: Plugin, redact_others: Callable[[str], str] = str) -> Iterator[None]:
    """Turns whatever a plugin raises into an error that names it and holds none of its secrets."""

    def clean(text: str) -> str:
        return redact(redact_others(text), [plugin])

    try:
        yield
    except Exception as error:
        whole = "".join(traceback.format_exception(error))
        cause = error if clean(whole) == whole else None
        if isinstance(error, HubError):
            if cause:
                raise
            raise type(error)(clean(str(error))) from None
        frame = traceback.extract_tb(error.__traceback__)[-1]
        problem = f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})"
        raise RunError(clean(f'the {plugin.role} "{plugin.name}" failed: {problem}')) from cause


def require(plugin: Plugin, holds: object, wanted: str) -> None:
    """Raises unless what `plugin` returned is as wanted."""
    if not holds:
        raise RunError(f'the {plugin.role} "{plugin.name}" is faulty: it must return {wanted}.')


def verify_array(plugin: Plugin, array: object, length: int, dtypes: str, wanted: str) -> None:
    """Requires a flat array of one of numpy's `dtypes`, such as "iu" for integers."""
    holds = (
        isinstance(array, np.ndarray) and array.shape == (length,) and array.dtype.kind in dtypes
    )
    require(plugin, holds, wanted)


def verify_consensus(plugin: Plugin, consensus: object, annotations: Annotations[Any]) -> None:
    """Requires a well-formed consensus for exactly these annotations."""
    require(plugin, isinstance(consensus, Consensus), "a Consensus")
    assert isinstance(consensus, Consensus)
    items, workers, values = annotations.item_count, annotations.worker_count, consensus.values
    require(
        plugin, type(values) is type(annotations.values), f"values of the kind {annotations.kind}"
    )
    verify_array(plugin, values.codes, items, "i", "one label per item")
    known = (values.codes >= 0) & (values.codes < len(values.labels))
    require(plugin, known.all(), "codes that are positions in its labels")
    verify_array(plugin, consensus.confidence, items, "f", "one confidence per item")
    in_range = (consensus.confidence >= 0) & (consensus.confidence <= 1 + 1e-6)
    require(plugin, in_range.all(), "confidences from 0 to 1")
    verify_array(plugin, consensus.tied, items, "b", "one tie flag per item")
    if consensus.contested is not None:
        verify_array(plugin, consensus.contested, items, "b", "one contested flag per item")
    verify_array(plugin, consensus.weights, workers, "f", "one weight per worker")
    require(plugin, np.isfinite(consensus.weights).all(), "finite weights")
    if (probabilities := consensus.probabilities) is not None:
        shaped = np.shape(probabilities) == (items, len(values.labels))
        require(plugin, shaped, "probabilities with a row per item and a column per label")
        totals = probabilities @ np.ones(len(values.labels), probabilities.dtype)
        sound = probabilities.min() >= 0 and np.abs(totals - 1).max() < 1e-3
        require(plugin, sound, "probabilities that add up to 1 for each item")
    for columns, length in ((consensus.item_columns, items), (consensus.worker_columns, workers)):
        for name, column in columns.items():
            require(
                plugin, np.shape(column) == (length,), f'{length} values in the column "{name}"'
            )
    notes = consensus.notes
    sentences = isinstance(notes, tuple | list) and all(isinstance(note, str) for note in notes)
    require(plugin, sentences, "a tuple of sentences as its notes")
    for name, table in consensus.tables.items():
        usable = name.isidentifier() and name not in ("consensus", "workers")
        require(plugin, usable, f'tables under plain names of their own, unlike "{name}"')
        require(plugin, isinstance(table, pd.DataFrame), f'a DataFrame as the table "{name}"')
