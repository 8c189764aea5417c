"""Answers in files, specs that read them on either executor, and what it means to agree."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from aggregation_hub.testing import simulate, simulate_choices

WORDS = """
from typing import NamedTuple
from aggregation_hub import Values, hookimpl

class Bag(NamedTuple):
    words: tuple

class Words(Values[Bag]):
    kind = "words"
    expects = "words"
    needs_all_labels = False

    @classmethod
    def parse(cls, text):
        return Bag(tuple(sorted(text.split())))

    @classmethod
    def to_json(cls, label):
        return " ".join(label.words)

    @classmethod
    def pick_yardstick(cls, labels):
        return [max(labels, key=lambda bag: len(bag.words))] if labels else []

    def compare(self, one, other):
        return 1 - len({*one.words} ^ {*other.words}) / (2 * len(self.yardstick[0].words))

@hookimpl
def register_kinds():
    return [Words]
"""


def save(*tables):
    Path("answers").mkdir(exist_ok=True)
    for number, table in enumerate(tables):
        pd.DataFrame(table).to_parquet(f"answers/{number}.parquet", index=False)


def strew(answers):
    """Saves the answers so that those on one item lie in up to three files."""
    answers = answers.sample(frac=1, random_state=0)
    save(*(answers[start::3] for start in range(3)))


def save_crowd(items=300):
    """One label is given only once."""
    answers = simulate_choices(
        items=items, workers=12, answers_per_item=4, accuracy=(0.7, 0.95)
    ).answers
    answers.loc[7, ["worker", "label"]] = "visitor", "a rare label"
    strew(answers)


def save_troubled_crowd():
    """A worker for each flag, a reviewer, gold and decisions. Gives the spec's keys for them."""
    random, items = np.random.default_rng(0), np.arange(240)
    truth = random.integers(3, size=len(items))

    def labels(accuracy):
        is_right = random.random(len(items)) < accuracy
        return np.where(is_right, truth, random.integers(3, size=len(items)))

    given = {f"honest{n}": labels(0.8) for n in range(6)} | {"source": labels(0.55)}
    given |= {
        "copier": given["source"],
        "guesser": labels(0),
        "stuck": truth * 0,
        "hasty": labels(0.8),
        "tiring": labels(np.where(items < 120, 1, 0.1)),
        "lead": truth,
    }
    answers = pd.concat(
        pd.DataFrame(
            {
                "item": items,
                "worker": worker,
                "label": [f"c{code}" for code in codes],
                "seconds": random.uniform(1, 2, len(items)) * (1 if worker == "hasty" else 20),
                "timestamp": pd.Timestamp("2026-01-01") + pd.to_timedelta(items * 60 + turn, "s"),
                "text": [f"Text {item}" for item in items],
            }
        ).sample(frac=0.03 if worker == "lead" else 0.7, random_state=turn)
        for turn, (worker, codes) in enumerate(given.items())
    )
    strew(answers[(answers["item"] % 40 > 0) | (answers["worker"] == "honest0")])
    gold = pd.DataFrame({"item": [*items[3::9], 999]}).assign(
        label=[*(f"c{code}" for code in truth[3::9]), "c0"]
    )
    gold.loc[0, "label"] = "given by nobody"
    gold.to_csv("gold.csv", index=False)
    Path("decisions.csv").write_text("item,decision\n7,c1\n238,c2\n", encoding="utf-8")
    review = {"reviewers": ["lead"], "decisions": "decisions.csv", "audit": 0.1, "max_answers": 3}
    return {"reading": {"gold": "gold.csv"}, "review": review | {"target": 0.99}}


def save_crowd_of(kind, items=24):
    """Four workers, one who always says the same, an idler to drop, a reviewer, gold, decisions."""
    crowd = simulate(kind, items=items, workers=4, answers_per_item=4)
    answers, truth = crowd.answers, crowd.truth.rename_axis("item").rename("label").reset_index()
    other = simulate(kind, items=items, workers=1, answers_per_item=1, seed=1).answers
    stuck = truth.assign(worker="stuck", label=other["label"].iloc[0])
    strew(
        pd.concat(
            [answers, stuck, other[:6].assign(worker="idler"), truth[1:2].assign(worker="lead")]
        )
    )
    truth[::8].to_csv("gold.csv", index=False)
    truth[2::12].to_csv("decisions.csv", index=False)
    review = {"reviewers": ["lead"], "decisions": "decisions.csv"}
    return {"reading": {"kind": kind, "gold": "gold.csv"}, "review": review}


def here(*chain, reading=(), **keys):
    source = {"use": "files", "with": {"paths": ["answers"], **dict(reading)}}
    return {"source": source, "chain": list(chain or ["majority"]), **keys}


def there(address, *chain, size=500, **keys):
    options = {"address": address, "answers_per_partition": size, "timeout": 120}
    keys.setdefault("sinks", [{"use": "files", "with": {"folder": "out"}}])
    return here(*chain, executor={"use": "dask", "with": options}, **keys)


def assert_same(result, expected):
    """Every table has the same rows in the same order, and run.json the same figures."""
    assert list(result.tables) == list(expected.tables)
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(result.tables[name], table, rtol=0, atol=1e-7, obj=name)
    assert result.record["executor"] == "dask"
    assert sorted(result.warnings) == sorted(expected.warnings)
    for key in expected.record.keys() - {"source", "warnings"}:
        assert result.record[key] == expected.record[key]


def assert_written_as(expected):
    for name in ("consensus", "workers"):
        written = pd.read_parquet(f"out/{name}.parquet")
        pd.testing.assert_frame_equal(
            written, expected.tables[name], rtol=0, atol=1e-7, check_dtype=False
        )
    record = json.loads(Path("out/run.json").read_text(encoding="utf-8"))
    assert record["counts"] == expected.record["counts"]
