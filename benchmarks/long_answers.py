"""Simulated crowds whose answers are long: many words in a text, or many regions on an item."""

import json

import numpy as np
import pandas as pd

from aggregation_hub_plugins.masks import runs

WORKERS = 5
VOCABULARY = 5000
LABELS = ("a", "b", "c")
SLIP = 0.1
"""The share of words or regions that a worker misses, and half as many are changed or invented."""
SIDE = 2000
ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)


def long_texts(items, words, workers=WORKERS):
    """Words are as frequent as Zipf's law has them."""
    random = np.random.default_rng(0)
    letters = list("abcdefghijklmnopqrstuvwxyz")
    spellings = ["".join(random.choice(letters, random.integers(2, 9))) for _ in range(VOCABULARY)]
    frequency = 1 / np.arange(1, VOCABULARY + 1)
    rows = []
    for item in range(items):
        truth = random.choice(spellings, words, p=frequency / frequency.sum())
        for worker in range(workers):
            typed = np.where(
                random.random(words) < SLIP / 2, random.choice(spellings, words), truth
            )
            rows.append((f"i{item}", f"w{worker}", " ".join(typed[random.random(words) > SLIP])))
    return pd.DataFrame(rows, columns=["item", "worker", "label"])


def long_regions(kind, items, regions, workers=WORKERS):
    """Things of 30 to 80 pixels lie anywhere on 2,000 by 2,000, so some overlap.

    On a timeline or in a text, they follow each other. `rle` stands for masks as run lengths.
    """
    random = np.random.default_rng(0)

    def things(count):
        measures = random.uniform([0, 0, 30, 30], [SIDE, SIDE, 80, 80], (count, 4))
        if kind in ("segments", "spans"):
            measures[:, 0] = 100 * random.permutation(regions)[:count] + 20
        return measures, random.choice(LABELS, count)

    rows = []
    for item in range(items):
        truth, true_labels = things(regions)
        for worker in range(workers):
            seen = random.random(regions) > SLIP
            invented, invented_labels = things(random.binomial(regions, SLIP / 2))
            measures = np.vstack([random.normal(truth[seen], 3), invented]).round(1)
            labels = np.concatenate([true_labels[seen], invented_labels])
            drawn = [
                REGION_KINDS[kind](*row) | {"label": label}
                for row, label in zip(measures.tolist(), labels.tolist(), strict=True)
            ]
            rows.append((f"i{item}", f"w{worker}", json.dumps(drawn)))
    return pd.DataFrame(rows, columns=["item", "worker", "label"])


def box(x, y, width, height):
    return {"x": x, "y": y, "width": width, "height": height}


def polygon(x, y, width, height):
    corners = np.column_stack([x + width / 2 * np.cos(ANGLES), y + height / 2 * np.sin(ANGLES)])
    return {"points": corners.round(1).tolist()}


def run_lengths(x, y, width, height):
    return painted(np.array(polygon(x, y, width, height)["points"]), SIDE, SIDE)


def painted(corners, width, height):
    """A polygon as run lengths on an image of this size."""
    (edges,) = runs.from_polygons(corners, np.zeros(len(corners), int), width, height)
    return {"rle": {"size": [height, width], "counts": runs.to_counts(edges, width * height)}}


def point(x, y, width, height):
    return {"x": x, "y": y}


def segment(x, y, width, height):
    return {"start": x, "end": round(x + width, 1)}


def span(x, y, width, height):
    return {"start": round(x / 10), "end": round((x + width) / 10)}


def track(x, y, width, height):
    moves = ((1, 0), (50, 20), (100, 60))
    return {"keyframes": [{"frame": at} | box(x + by, y, width, height) for at, by in moves]}


REGION_KINDS = {
    "boxes": box,
    "spans": span,
    "masks": polygon,
    "rle": run_lengths,
    "points": point,
    "segments": segment,
    "tracks": track,
}
