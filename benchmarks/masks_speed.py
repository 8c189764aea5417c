"""The time and memory that masks take, beside crowd-kit's SegmentationEM and on large images.

python -m benchmarks.masks_speed [--peer PYTHON] [--large]

PYTHON is that of an environment with `crowd-kit==1.4.2` and `scikit-learn<1.7`.
"""

import argparse
import csv
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from aggregation_hub import aggregate
from benchmarks.kinds_speed import PEER, children_seconds
from benchmarks.long_answers import painted
from benchmarks.processes import measure

WORKERS = 5
CORNERS = 40
RACE = {"images": 20, "width": 1024, "height": 768, "objects": 1}
"""crowd-kit has one label, and holds every pixel of every answer."""
LARGE = {"images": 1000, "width": 4000, "height": 3000, "objects": 3}


def save_crowd(path, form, images, width, height, objects):
    """Each worker outlines each object of an image, a little off in place and at each corner."""
    random = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    radius = min(width / objects, height) / 3
    centres = [((place + 0.5) * width / objects, height / 2) for place in range(objects)]
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["item", "worker", "label"])
        for image in range(images):
            truths = random.normal(1, 0.1, (objects, CORNERS, 1))
            for worker in range(WORKERS):
                outlines = radius * random.normal(truths, 0.03) * circle
                outlines += random.normal(centres, radius / 30)[:, None]
                masks = [as_json(corners, form, width, height) for corners in outlines]
                rows.writerow([f"i{image}", f"w{worker}", json.dumps(masks)])


def as_json(corners, form, width, height):
    if form == "polygons":
        return {"label": "thing", "points": corners.round(1).tolist()}
    return {"label": "thing"} | painted(corners, width, height)


def race(peer, path):
    """crowd-kit starts from decoded masks. The hub starts from their JSON, and does statistics."""
    save_crowd(path, "pixels", **RACE)
    theirs = float(measure([peer, PEER, "SegmentationEM", path]).output)
    print("| Form | Seconds | SegmentationEM | Times faster |", "|---" * 4 + "|", sep="\n")
    for form in ("pixels", "polygons"):
        save_crowd(path, form, **RACE)
        table = pd.read_csv(path)
        for rows in (table[:10], table):
            start = time.process_time()
            aggregate(rows, kind="masks")
            ours = time.process_time() - start
        print(f"| {form} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |", flush=True)


def large_jobs(path):
    """The whole command, from a CSV file to every table and the report."""
    print("| Form | File, MB | CPU seconds | Peak GB |", "|---" * 4 + "|", sep="\n")
    for form in ("pixels", "polygons"):
        save_crowd(path, form, **LARGE)
        start = children_seconds()
        command = ["-m", "aggregation_hub", "aggregate", path, "--out", path.with_name(form)]
        run = measure([sys.executable, *command])
        megabytes, seconds = path.stat().st_size / 1e6, children_seconds() - start
        print(f"| {form} | {megabytes:.0f} | {seconds:.0f} | {run.gigabytes:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer")
    parser.add_argument("--large", action="store_true")
    given = parser.parse_args()
    if not (given.peer or given.large):
        parser.error("give --peer, --large or both")
    with tempfile.TemporaryDirectory() as folder:
        if given.peer:
            race(given.peer, Path(folder, "answers.csv"))
        if given.large:
            large_jobs(Path(folder, "answers.csv"))


if __name__ == "__main__":
    main()
