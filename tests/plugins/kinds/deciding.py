"""Runs a built-in method on answers that are written out or simulated."""

import json

import numpy as np
import pandas as pd

from aggregation_hub import KINDS, Context, read_answers
from aggregation_hub.registry import installed
from aggregation_hub.testing import Crowd
from benchmarks.kind_scores import MEASURES

METHODS = ("majority", "auto")


def decide(annotations, method="auto", **context):
    plugin = installed().aggregator(method, KINDS[annotations.kind])
    return plugin().aggregate(annotations, Context(**context))


def cell(label):
    return label if isinstance(label, str) else json.dumps(label)


def written(kind, *items, gold=None):
    """Each item is a list of labels, from w0 on, with None for no answer."""
    rows = [
        (f"i{item:04}", f"w{worker}", cell(label))
        for item, labels in enumerate(items)
        for worker, label in enumerate(labels)
        if label is not None
    ]
    known = [(f"i{item:04}", cell(label)) for item, label in (gold or {}).items()]
    return read_answers(
        pd.DataFrame(rows, columns=["item", "worker", "label"]),
        kind=kind,
        gold=pd.DataFrame(known, columns=["item", "label"]),
    )


def labels(annotations, method="auto"):
    """The consensus as it is written to files."""
    values = decide(annotations, method).values
    return list(map(values.to_json, values))


def planted(kind, truths, answer, workers=5):
    """Every worker answers every item, with `answer(truth, worker)`."""
    annotations = written(kind, *([answer(truth, w) for w in range(workers)] for truth in truths))
    return Crowd(annotations.to_frame(), pd.Series(map(cell, truths), annotations.item_ids), kind)


def truths(crowd, annotations):
    return [annotations.values.parse(text) for text in crowd.truth[annotations.item_ids]]


def score(crowd, method="auto"):
    """The kind's usual measure."""
    annotations = crowd.annotations()
    values = decide(annotations, method).values
    return MEASURES[crowd.kind](list(values), truths(crowd, annotations))


def similarities(crowd, annotations, consensus):
    compare = annotations.values.compare
    return np.array(list(map(compare, consensus.values, truths(crowd, annotations))))
