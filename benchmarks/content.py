"""What the items' content adds to auto, at one, two and three answers an item.

python -m benchmarks.content DATA [--embeddings MODEL] [--cleanlab PYTHON]
python -m benchmarks.content --texts 100000

DATA has a folder for each set, with labels.csv, truth.csv and items.csv, whose second column is
the content. PYTHON is that of an environment with cleanlab, whose search for label errors is then
compared with the review queue. With --texts, the time and memory for so many simulated texts.
"""

import argparse
import resource
import subprocess
import tempfile
import time
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import average_precision_score

from aggregation_hub import aggregate
from aggregation_hub_plugins.choice.content.features import features_of

DEPTHS = (1, 2, 3)
BINS = 10


def read_set(folder):
    """A set's answers, its items and its truth by item."""
    answers, items, truth = (
        pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)
        for name in ("labels", "items", "truth")
    )
    return answers, items, truth.set_index("item")["label"]


def hashes(first, second):
    pairs = np.broadcast(first, second)
    return [sha256(f"{one}|{other}".encode()).hexdigest() for one, other in pairs]


def thin(answers, depth):
    """Each item's first answers in a fixed random order."""
    order = np.argsort(hashes(answers["item"], answers["worker"]))
    return answers.iloc[order].groupby("item").head(depth)


def score(result, truth):
    """Accuracy in percent and calibration error, and the share settled with its accuracy."""
    table = result.consensus.set_index("item").loc[truth.index]
    right, settled = table["label"].astype(str) == truth, table["item_status"] == "settled"
    bins = np.minimum(table["confidence"] * BINS, BINS - 1).astype(int)
    return {
        "accuracy": 100 * right.mean(),
        "calibration": (right - table["confidence"]).groupby(bins).sum().abs().sum() / len(right),
        "settled": 100 * settled.mean(),
        "settled right": 100 * right[settled].mean(),
    }


def cleanlab_doubt(annotations, embeddings, python):
    """cleanlab's doubt in each lone answer, from the features that auto learns from."""
    features = features_of(annotations.content, annotations.item_ids, embeddings)
    with tempfile.TemporaryDirectory() as folder:
        sparse.save_npz(f"{folder}/features.npz", sparse.csr_matrix(features))
        np.save(f"{folder}/answers.npy", annotations.values.codes)
        subprocess.run([python, Path(__file__).with_name("content_peer.py"), folder], check=True)
        return pd.Series(np.load(f"{folder}/doubt.npy"), annotations.item_ids)


def search_for_errors(result, answers, truth, embeddings, python):
    """How well the review queue, and cleanlab, put the wrong answers first."""
    is_wrong = answers.set_index("item")["label"][truth.index] != truth
    (question,) = result.questions.values()
    rankings = {
        "queue": result.review.set_index("item")["doubt"].reindex(truth.index, fill_value=0),
        "cleanlab": cleanlab_doubt(question.annotations, embeddings, python)[truth.index],
    }
    figures = {("", "wrong"): is_wrong.mean()}
    for name, doubt in rankings.items():
        figures["average precision", name] = average_precision_score(is_wrong, doubt)
        figures["wrong of first 100", name] = is_wrong[doubt.nlargest(100).index].sum()
    return figures


def measure_accuracy(data, embeddings, cleanlab):
    scores, searches = {}, {}
    for folder in sorted(path.parent for path in data.glob("*/items.csv")):
        every_answer, items, truth = read_set(folder)
        content = {"items": items, "content": items.columns[1]}
        for depth in DEPTHS:
            answers = thin(every_answer, depth)
            plain = aggregate(answers, kind="choice")
            result = aggregate(
                answers, kind="choice", options={"embeddings": embeddings}, **content
            )
            scores["plain", folder.name, depth] = score(plain, truth)
            scores["content", folder.name, depth] = score(result, truth)
            if cleanlab and depth == 1:
                search = search_for_errors(result, answers, truth, embeddings, cleanlab)
                searches[folder.name] = search
    table = pd.DataFrame(scores).T.unstack(0)
    losses = table["accuracy", "plain"] - table["accuracy", "content"]
    print(table.round(3).to_string(), table.groupby(level=1).mean().round(3).to_string(), sep="\n")
    print(f"\nMeans\n{table.mean().unstack().round(3)}\nWorst loss: {losses.max():.2f} points")
    if searches:
        print(pd.DataFrame(searches).T.sort_index(axis=1).round(3).to_string())


def measure_cost(count, words=60, vocabulary=50_000):
    """Texts with Zipf's word frequencies, in which each of four labels favours its own words."""
    random = np.random.default_rng(0)
    truth = random.integers(4, size=count)
    frequencies = 1 / np.arange(1, vocabulary + 1)
    ranks = random.choice(vocabulary, (count, words), p=frequencies / frequencies.sum())
    telling = (random.random(ranks.shape) < 0.3) & (ranks > 50)
    ranks = np.where(telling, ranks // 4 * 4 + truth[:, None], ranks)
    texts = [" ".join(f"w{rank}" for rank in row.tolist()) for row in ranks]
    given = np.where(random.random(count) < 0.75, truth, random.integers(4, size=count))
    items = pd.DataFrame({"item": range(count), "text": texts})
    answers = items[["item"]].assign(worker=random.integers(50, size=count), label=given)
    start = time.process_time()
    table = aggregate(answers, kind="choice", items=items, content="text").consensus
    seconds = time.process_time() - start
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    right = table["label"].astype(int) == truth[table["item"].astype(int)]
    print(f"{count:,} texts: {seconds:.0f} s of CPU time, and {gigabytes:.2f} GB at the peak.")
    print(f"Answers are {np.mean(given == truth):.1%} right, and labels {right.mean():.1%}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--embeddings")
    parser.add_argument("--cleanlab")
    parser.add_argument("--texts", type=int)
    arguments = parser.parse_args()
    if arguments.texts:
        measure_cost(arguments.texts)
    else:
        measure_accuracy(arguments.data, arguments.embeddings, arguments.cleanlab)
