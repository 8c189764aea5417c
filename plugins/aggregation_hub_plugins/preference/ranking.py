"""The table of scores, and the warning for scores that cannot be compared."""

import numpy as np
import pandas as pd

from aggregation_hub import Annotations, Context, FloatArray, Preferences, counted, quoted


def ranking(
    annotations: Annotations[Preferences], scores: FloatArray, context: Context
) -> dict[str, pd.DataFrame]:
    """The table `ranking`, best first.

    Members share a `component` if a chain of comparisons joins them. Component 1 is the largest.
    """
    from scipy.sparse import coo_array, csgraph

    pairs = annotations.pairs
    assert pairs is not None
    size = len(pairs.member_ids)
    graph = coo_array((np.ones(len(pairs.left)), (pairs.left, pairs.right)), (size, size))
    _, joined = csgraph.connected_components(graph, directed=False)
    sizes = np.bincount(joined)
    # A filter can leave a member in no pair, and then nothing is known about it.
    compared = sizes[joined] > 1
    rank_by_size = np.argsort(np.argsort(-sizes, kind="stable"))
    components = rank_by_size[joined]
    if len(apart := pairs.member_ids[compared & (components > 0)]):
        context.warn(
            f'In "{annotations.question}", {counted(len(apart), "item")}, such as '
            f"{quoted(apart[0])}, were never compared with the rest, even through others. "
            "Scores in the ranking can be compared only within one component."
        )
    scores = scores.round(6) + 0.0
    rows = np.flatnonzero(compared)[np.argsort(-scores[compared], kind="stable")]
    columns = {
        "item": pairs.member_ids[rows],
        "score": scores[rows],
        "component": components[rows] + 1,
    }
    return {"ranking": pd.DataFrame(columns)}
