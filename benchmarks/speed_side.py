"""One side of `benchmarks.speed`, in a process of its own. Prints the seconds of the method.

PYTHON speed_side.py hub|peer METHOD ANSWERS LABELS
"""

import sys
import time

import pandas as pd

STEPS = 20


def hub(name):
    from aggregation_hub import Choices, Context, read_answers
    from aggregation_hub.registry import installed

    options = {"max_iterations": STEPS, "tolerance": 0} if name == "dawid_skene" else {}
    method = installed().aggregator(name, Choices)(**options)

    def decide(answers):
        annotations = read_answers(answers)
        values = method.aggregate(annotations, Context()).values
        return pd.Series(pd.Index(values.labels)[values.codes], annotations.item_ids)

    return decide


def peer(name):
    from crowdkit.aggregation import DawidSkene, MajorityVote

    method = MajorityVote() if name == "majority" else DawidSkene(STEPS, tol=-float("inf"))
    return lambda answers: method.fit_predict(answers.rename(columns={"item": "task"}))


def main(side, name, path, out):
    decide = {"hub": hub, "peer": peer}[side](name)
    answers = pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
    start = time.perf_counter()
    labels = decide(answers)
    print(time.perf_counter() - start)
    labels.rename("label").to_csv(out, index_label="item")


if __name__ == "__main__":
    main(*sys.argv[1:])
