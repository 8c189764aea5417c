"""How the cost of the whole command grows with the size of an answer, the workers and the items.

python -m benchmarks.growth parts|crowded|items [KIND...]

parts    Ten times the words in a text, or the regions on an item.
crowded  Fifty workers on every image of 300 boxes, beside five.
items    Ten times the items.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.kinds_speed import KINDS, children_seconds, item_columns, save_crowd
from benchmarks.long_answers import REGION_KINDS, long_regions, long_texts
from benchmarks.processes import measure

TEXTS, WORDS = 50, 200
IMAGES, REGIONS = 20, 30
FEW_REGIONS = 3
CROWD = 50
MORE_KINDS = ("masks", "rle", "points", "segments", "tracks", "ranking", "similarity")
KIND_OF = {"rle": "masks"}
"""`masks` are polygons, and `rle` the same as run lengths."""


class Cost(NamedTuple):
    cpu_seconds: float
    gigabytes: float


def cost_of(path, kind):
    """The whole command, from a CSV file to every table and the report."""
    with tempfile.TemporaryDirectory() as out:
        options = ["--kind", KIND_OF.get(kind, kind), "--item", item_columns(kind), "--out", out]
        start = children_seconds()
        run = measure([sys.executable, "-m", "aggregation_hub", "aggregate", path, *options])
        return Cost(children_seconds() - start, run.gigabytes)


def save_parts(kind, times, path, given):
    if kind == "text":
        long_texts(TEXTS, WORDS * times).to_csv(path, index=False)
    else:
        long_regions(kind, IMAGES, REGIONS * times).to_csv(path, index=False)


def save_crowded(kind, times, path, given):
    long_regions(kind, IMAGES, 10 * REGIONS, CROWD * times // 10).to_csv(path, index=False)


def save_items(kind, times, path, given):
    if kind == "rle":
        long_regions(kind, given.items * times, FEW_REGIONS).to_csv(path, index=False)
    else:
        save_crowd(kind, 5 * given.items * times, path)


SERIES = {
    "parts": (save_parts, ("text", *REGION_KINDS)),
    "crowded": (save_crowded, ("boxes",)),
    "items": (save_items, (*KINDS, *MORE_KINDS)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", choices=SERIES)
    parser.add_argument("kinds", nargs="*")
    parser.add_argument("--items", type=int, default=2000, help="in the smaller job of `items`")
    given = parser.parse_args()
    save, kinds = SERIES[given.series]
    print("| Kind | CPU seconds | Times the time | Peak GB | Times the memory |")
    print("|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "answers.csv")
        for kind in given.kinds or kinds:
            costs = []
            for times in (1, 10):
                save(kind, times, path, given)
                costs.append(cost_of(path, kind))
            (seconds, more_seconds), (memory, more_memory) = zip(*costs, strict=True)
            cells = (
                f"{seconds:.1f} to {more_seconds:.1f} | {more_seconds / seconds:.1f}",
                f"{memory:.2f} to {more_memory:.2f} | {more_memory / memory:.1f}",
            )
            print(f"| `{kind}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
