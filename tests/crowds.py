"""Small tables of answers for tests: written out, or drawn by hypothesis."""

import pandas as pd
from hypothesis import strategies as st

from aggregation_hub import read_answers


def table(**items):
    """`table(i1="ab-")`: w0 said a, w1 said b, and w2 did not answer."""
    rows = [
        (item, f"w{worker}", label)
        for item, labels in items.items()
        for worker, label in enumerate(labels)
        if label != "-"
    ]
    return pd.DataFrame(rows, columns=["item", "worker", "label"])


def gold(**labels):
    return pd.DataFrame({"item": list(labels), "label": list(labels.values())})


def answers(**items):
    return read_answers(table(**items))


def tables(labels="abc"):
    """Tables of up to 8 items and 6 workers, with gaps."""
    cell = st.tuples(st.integers(0, 7), st.integers(0, 5))
    return st.dictionaries(cell, st.sampled_from(labels), min_size=6, max_size=40).map(
        lambda cells: pd.DataFrame(
            [(f"i{item}", f"w{worker}", label) for (item, worker), label in cells.items()],
            columns=["item", "worker", "label"],
        )
    )
