"""From each item's text or vector to a row of numbers in which like items lie close together."""

import json
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from aggregation_hub import FloatArray, InputError, quoted
from aggregation_hub.provisional import Content

MAX_SIDE = 4096
"""A table of features has at most this many rows or columns, since the lesser is cubed in time."""
MAX_CELLS = 100_000_000
"""A dense table of items by features takes at most 400 MB."""

_MAX_CHARACTERS = 2000
"""Only so much of a text is read, which bounds the memory that an item takes."""
_TOKEN = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|[^\w\s]"
"""A Chinese or Japanese character, a word in any other script, or a sign such as ? or an emoji."""
_VOCABULARY_SAMPLE = 10_000
"""So many texts are enough to find the commonest few thousand terms."""
_LANDMARKS = 1000
"""Vectors are described by their likeness to this many of them (Williams and Seeger, 2001)."""
_FURTHEST = 5
"""In standard deviations. One wild number must not make an item unlike all others."""
_CHUNK = 5000


def features_of(content: Content, items: "pd.Index[str]", embeddings: str | None) -> Any:
    """A dense or sparse table with a row for each of `items`."""
    _require("sklearn", extra="content")
    cells = content.cells.reindex(items, fill_value="")
    if _holds_vectors(cells):
        return _likenesses(_parse_vectors(cells, content.field))
    texts = cells.str.slice(stop=_MAX_CHARACTERS).tolist()
    return _likenesses(_embed(texts, embeddings)) if embeddings else _term_weights(texts)


def _require(module: str, *, extra: str) -> None:
    if find_spec(module) is None:
        raise InputError(f'{extra} needs an extra: pip install "aggregation-hub[{extra}]".')


def _holds_vectors(cells: "pd.Series[str]") -> bool:
    """Whether most cells look like lists of numbers. A text may start with a bracket too."""
    starts = cells[cells != ""].head(_CHUNK).str.slice(stop=_MAX_CHARACTERS)
    return bool(starts.str.fullmatch(r"\[[-+\d\s.,eE]+\]?").mean() > 1 / 2)


def _parse_vectors(cells: "pd.Series[str]", field: str) -> FloatArray:
    """A row for each item. One without a vector gets the mean of the others."""
    is_given = (cells != "").to_numpy()
    rows = [_parse_vector(cell, str(item), field) for item, cell in cells[is_given].items()]
    for item, row in zip(cells.index[is_given], rows, strict=True):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{quoted(field)} has {len(row):,} numbers for the item {quoted(item)}, but "
                f"{len(rows[0]):,} for the first. Give every item a vector of one length."
            )
    vectors = np.empty((len(cells), len(rows[0])), dtype=np.float32)
    vectors[is_given] = rows
    vectors[~is_given] = vectors[is_given].mean(axis=0)
    return vectors


def _parse_vector(cell: str, item: str, field: str) -> FloatArray:
    try:
        with np.errstate(over="raise"):
            vector = np.array(json.loads(cell), dtype=np.float32)
        if vector.ndim == 1 and len(vector) and np.isfinite(vector).all():
            return vector
    except (ValueError, TypeError, ArithmeticError, RecursionError):
        pass
    raise InputError(
        f"{quoted(field)} of the item {quoted(item)} is not a JSON list of finite numbers, "
        f"such as [0.2, 1.5]. It is {quoted(cell)}."
    )


def _embed(texts: Sequence[str], model: str) -> FloatArray:
    _require("sentence_transformers", extra="embeddings")
    from sentence_transformers import SentenceTransformer

    try:
        encoder = SentenceTransformer(model)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"cannot load the embeddings {quoted(model)}: {reason}") from None
    return np.asarray(encoder.encode(texts, normalize_embeddings=True, show_progress_bar=False))


def _likenesses(vectors: FloatArray) -> FloatArray:
    """Features whose products approximate a Gaussian kernel on the standardised vectors."""
    from sklearn.kernel_approximation import Nystroem
    from sklearn.preprocessing import StandardScaler

    scaled = StandardScaler(copy=False).fit_transform(vectors)
    scaled.clip(-_FURTHEST, _FURTHEST, out=scaled)
    count, width = scaled.shape
    landmarks = min(count, _LANDMARKS, MAX_CELLS // count)
    # Two unrelated vectors are 2 x width apart, squared, and then have a likeness of 1/e.
    kernel = Nystroem(gamma=1 / (2 * width), n_components=landmarks, random_state=0)
    kernel.fit(scaled)
    features = np.empty((count, landmarks), dtype=np.float32)
    for start in range(0, count, _CHUNK):
        features[start : start + _CHUNK] = kernel.transform(scaled[start : start + _CHUNK])
    return features


def _term_weights(texts: Sequence[str]) -> Any:
    """TF-IDF of words and pairs of words.

    A few texts share too few words, and get their runs of characters too. Many texts get only
    the commonest terms.
    """
    from scipy import sparse
    from sklearn.feature_extraction.text import TfidfVectorizer

    settings = {"sublinear_tf": True, "dtype": np.float32}
    words = TfidfVectorizer(token_pattern=_TOKEN, ngram_range=(1, 2), **settings)
    if len(texts) > MAX_SIDE:
        written = [text for text in texts if text]
        sample = written[:: -(-len(written) // _VOCABULARY_SAMPLE)]
        return words.set_params(max_features=MAX_SIDE).fit(sample).transform(texts)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **settings)
    return sparse.hstack([words.fit_transform(texts), characters.fit_transform(texts)], "csr")
