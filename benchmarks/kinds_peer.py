"""crowd-kit's side of the speed benchmarks. Prints the CPU seconds that one method takes.

PYTHON benchmarks/kinds_peer.py METHOD ANSWERS.csv [RESULTS.csv]
"""

import json
import sys

import numpy as np
import pandas as pd
from crowdkit.aggregation import (
    ROVER,
    BinaryRelevance,
    BradleyTerry,
    DawidSkene,
    MajorityVote,
    NoisyBradleyTerry,
    SegmentationEM,
)
from timing import least_cpu_seconds

METHODS = {
    "BinaryRelevance(MajorityVote)": BinaryRelevance(MajorityVote()),
    "BinaryRelevance(DawidSkene)": BinaryRelevance(DawidSkene(n_iter=100)),
    "ROVER": ROVER(str.split, " ".join),
    "BradleyTerry": BradleyTerry(n_iter=100),
    "NoisyBradleyTerry": NoisyBradleyTerry(n_iter=100),
    "SegmentationEM": SegmentationEM(),
}


def pixels(label):
    ((size, counts),) = (mask["rle"].values() for mask in json.loads(label))
    return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(size, order="F").copy()


def main(method, path, results_path=None):
    answers = pd.read_csv(path, dtype=str, na_filter=False).rename(columns={"item": "task"})
    if method == "ROVER":
        answers = answers.rename(columns={"label": "text"})
    elif method == "SegmentationEM":
        answers["segmentation"] = answers.pop("label").map(pixels)
    elif "left" not in answers:
        answers["label"] = answers["label"].map(json.loads)
    seconds, results = least_cpu_seconds(METHODS[method].fit_predict, answers)
    print(seconds)
    if results_path:
        results.to_csv(results_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
