"""Whether settled labels are as often right as the target says, with and without an audit.

python -m benchmarks.settling DATA/choice [METHOD]

On each set with 500 or more truths, about 100 of the items that have one are audited, and the truth
stands in for the reviewer. "Of hindsight" is the number of settled items over the most that the
same ranking allows at the target, knowing which labels are right. The last column is the change in
settled items once the top fifth of the queue is decided, without an audit.
"""

import sys

import numpy as np
import pandas as pd

from aggregation_hub import aggregate
from benchmarks.reliability import read_sets

TARGET, AUDITED, MIN_TRUTHS, DRAWS = 0.9, 100, 500, 3


def decide(items, truth):
    return truth.filter(items).rename("decision").rename_axis("item").reset_index()


def score(result, truth):
    """The accuracy of the settled labels, and their number as a share of hindsight's."""
    table = result.consensus.set_index("item").filter(truth.index, axis=0)
    table = table[table["item_status"] != "decided"].sort_values("confidence", ascending=False)
    right, settled = table["label"] == truth[table.index], table["item_status"] == "settled"
    running = right.cumsum().to_numpy() / np.arange(1, len(right) + 1)
    hindsight = np.flatnonzero(running >= TARGET).max(initial=-1) + 1
    return 100 * right[settled].mean(), 100 * settled.sum() / max(hindsight, 1)


def with_audit(answers, truth, method, draw):
    # The audit goes by a fixed hash of the ids, so other ids give another draw.
    answers = answers.assign(item=f"{draw}-" + answers["item"])
    truth = truth.set_axis(f"{draw}-" + truth.index)
    settings = {"method": method, "target": TARGET, "audit": AUDITED / len(truth)}
    queue = aggregate(answers, **settings | {"method": "majority"}).review
    decisions = decide(queue["item"][queue["reason"] == "audit"], truth)
    return score(aggregate(answers, decisions=decisions, **settings), truth)


def measure(answers, truth, method):
    truth = truth.filter(answers["item"].unique())
    first = aggregate(answers, method=method, target=TARGET)
    top = first.review["item"].head(len(first.review) // 5 + 1)
    second = aggregate(answers, method=method, target=TARGET, decisions=decide(top, truth))
    before, after = (each.record["progress"]["settled"] for each in (first, second))
    audited = np.array([with_audit(answers, truth, method, draw) for draw in range(DRAWS)])
    return {
        "right, no audit": score(first, truth)[0],
        "right, audited": audited[:, 0].mean(),
        "worst draw": audited[:, 0].min(),
        "of hindsight": audited[:, 1].mean(),
        "lowest draw": audited[:, 1].min(),
        "after deciding": 100 * (after / max(before, 1) - 1),
    }


def main(folder, method="auto"):
    sets = [each for each in read_sets(folder) if len(each[2]) >= MIN_TRUTHS]
    rows = {name: measure(answers, truth, method) for name, answers, truth in sets}
    print(pd.DataFrame(rows).T.round(1).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
