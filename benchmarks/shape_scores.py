"""The usual measures for masks, points, segments and rankings, on labels in their JSON forms.

They share no code with the hub. Each takes the predicted labels, the true ones and the items' data.
"""

from itertools import combinations

import numpy as np


def pixels(mask, width, height):
    """The pixels of one mask. A polygon has those whose centres are inside by the even-odd rule."""
    if "rle" in mask:
        counts = mask["rle"]["counts"]
        return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(width, height).T
    inside = np.zeros((height, width), dtype=bool)
    x, y = np.arange(width) + 0.5, np.arange(height) + 0.5
    for (x1, y1), (x2, y2) in zip(mask["points"], np.roll(mask["points"], 1, axis=0), strict=True):
        rows = np.flatnonzero((y1 > y) != (y2 > y))
        if len(rows):
            inside[rows] ^= x < (x1 + (y[rows] - y1) * (x2 - x1) / (y2 - y1))[:, None]
    return inside


def mean_iou(predicted, true, items):
    """The IoU of all that has one label, averaged over an item's labels and then over the items."""
    scores = []
    for *both, width, height in zip(predicted, true, items["width"], items["height"], strict=True):
        ious = []
        for label in {mask["label"] for masks in both for mask in masks}:
            one, other = np.zeros((2, height, width), dtype=bool)
            for union, masks in zip((one, other), both, strict=True):
                for mask in masks:
                    if mask["label"] == label:
                        union |= pixels(mask, width, height)
            ious.append((one & other).sum() / max((one | other).sum(), 1))
        scores.append(np.mean(ious) if ious else 1.0)
    return float(np.mean(scores))


def greedy_matches(regions, others, closeness):
    """How many regions of one label match one to one, closest first. Below 0, two do not match."""
    pairs = [
        (closeness(region, other), row, column)
        for row, region in enumerate(regions)
        for column, other in enumerate(others)
        if region["label"] == other["label"]
    ]
    rows, columns = set(), set()
    for _, row, column in sorted((pair for pair in pairs if pair[0] >= 0), reverse=True):
        if row not in rows and column not in columns:
            rows.add(row)
            columns.add(column)
    return len(rows)


def point_f1(predicted, true, items):
    """Points match within the item's `radius`, which the methods are not told."""

    def within(radius):
        return lambda a, b: radius - ((a["x"] - b["x"]) ** 2 + (a["y"] - b["y"]) ** 2) ** 0.5

    matches = sum(map(greedy_matches, predicted, true, map(within, items["radius"])))
    return 2 * matches / sum(map(len, [*predicted, *true]))


def event_f1(predicted, true, items):
    """Segments match at an IoU of 0.5."""

    def closeness(a, b):
        shared = min(a["end"], b["end"]) - max(a["start"], b["start"])
        covered = max(a["end"], b["end"]) - min(a["start"], b["start"])
        return (shared / covered if covered else 1) - 0.5

    matches = sum(greedy_matches(*both, closeness) for both in zip(predicted, true, strict=True))
    return 2 * matches / sum(map(len, [*predicted, *true]))


def kendalls_tau(predicted, true, items):
    """Names that were left out tie for last place."""
    taus = []
    for names, order in zip(predicted, true, strict=True):
        places = [names.index(name) if name in names else len(names) for name in order]
        taus.append(np.mean([np.sign(later - first) for first, later in combinations(places, 2)]))
    return float(np.mean(taus))


MEASURES = {"masks": mean_iou, "points": point_f1, "segments": event_f1, "ranking": kendalls_tau}
