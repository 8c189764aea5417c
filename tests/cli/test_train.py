import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import read_answers
from aggregation_hub.testing import simulate_exam
from aggregation_hub_plugins.choice.deepagg.panels import Panel

TRAIN = ["train", "answers.csv", "--gold", "gold.csv", "--out", "model.safetensors"]


def gold_of(crowd):
    return crowd.truth.rename_axis("item").reset_index(name="label")


def write_exam(**sizes):
    crowd = simulate_exam(**sizes)
    crowd.answers.to_csv("answers.csv", index=False)
    gold_of(crowd).to_csv("gold.csv", index=False)


@pytest.mark.slow
def test_a_trained_model_beats_the_majority_on_held_out_gold_and_a_spec_can_name_it(hub):
    write_exam(items=100, workers=60, coverage=0.9)
    result = hub(*TRAIN, "--set", "panels=80", "--set", "crowd_size=6")
    accuracy = dict(re.findall(r"  (this model|majority) +([\d.]+)%", result.stdout))
    assert float(accuracy["this model"]) > float(accuracy["majority"]) + 2
    assert "held-out 30 workers and 50 items" in result.stdout
    assert "Training" in result.stderr

    crowd = simulate_exam(items=500, workers=6, seed=2)
    crowd.answers.to_csv("new.csv", index=False)
    Path("specs").mkdir()
    Path("specs/graded.yaml").write_text(
        "source: {use: files, with: {paths: ../new.csv}}\n"
        "chain: [{use: deepagg, with: {model: ../model.safetensors, second_block: network}}]\n"
        "sinks: [{use: files, with: {folder: ../network}}]\n"
    )
    hub("run", "specs/graded.yaml")
    hub("aggregate", "new.csv", "--method", "majority", "--out", "majority")
    network, majority = (
        (pd.read_csv(f"{out}/consensus.csv", index_col="item")["label"] == crowd.truth).mean()
        for out in ("network", "majority")
    )
    assert network > majority + 0.02


def test_training_and_testing_share_no_worker_and_no_item_and_see_no_gold():
    crowd, random = simulate_exam(workers=20), np.random.default_rng(0)
    halves = Panel.of_gold(read_answers(crowd.answers, gold=gold_of(crowd))).halves(random)
    seen, unseen = (half.annotations for half in halves)
    assert not set(seen.item_ids) & set(unseen.item_ids)
    assert not set(seen.worker_ids) & set(unseen.worker_ids)
    drawn, truth = halves[0].draw(4, random)
    assert (drawn.worker_count, drawn.item_count, len(drawn.gold)) == (4, 19, 0)
    assert list(drawn.values.with_codes(truth)) == crowd.truth[drawn.item_ids].tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sizes", "more", "message"),
    [
        ({"items": 9}, [], "gold for at least 10 answered items"),
        ({"workers": 3}, [], "needs 4 workers"),
        ({}, ["--set", "crowd_size=8"], "or lower crowd_size"),
        ({}, ["--set", "panel=8"], 'Did you mean "panels"'),
        ({}, ["--method", "majority"], "nothing to train"),
        ({}, ["--out", "."], "is a folder"),
        ({}, ["--out", "nowhere/model"], "no such folder"),
        ({}, ["--out", "gold.csv"], "one of the inputs"),
    ],
)
def test_what_cannot_be_trained_is_refused_and_the_old_model_stays(hub, sizes, more, message):
    write_exam(**sizes)
    Path("model.safetensors").write_text("old")
    assert message in hub(*TRAIN, *more, status=2).stderr
    assert Path("model.safetensors").read_text() == "old"


def test_training_needs_gold(hub):
    write_exam()
    assert "--gold" in hub("train", "answers.csv", "--out", "model", status=2).stderr


def test_without_torch_deepagg_runs_and_training_says_what_to_install(hub, monkeypatch):
    write_exam()
    monkeypatch.setitem(sys.modules, "torch", None)
    hub("aggregate", "answers.csv", "--method", "deepagg", "--out", "out")
    assert "aggregation-hub[train]" in hub(*TRAIN, status=2).stderr


def test_a_plugins_own_training_gets_the_gold_the_options_and_the_seed(hub):
    write_exam()
    Path("mine.py").write_text(
        "from aggregation_hub import Aggregator, Choices, TrainedModel, hookimpl\n"
        "class Mine(Aggregator[Choices]):\n"
        "    name = 'mine'\n"
        "    word: str\n"
        "    def aggregate(self, annotations, context): ...\n"
        "    def train(self, annotations, context):\n"
        "        content = f'{len(annotations.gold)} {self.word} {context.seed}'.encode()\n"
        "        return TrainedModel(content, ('Learned it all.',))\n"
        "@hookimpl\n"
        "def register_aggregators(): return [Mine]\n"
    )
    result = hub(*TRAIN, "--plugin", "mine.py", "--method", "mine", "--set", "word=x", "--seed", 7)
    assert result.stdout.startswith("Learned it all.\n")
    assert Path("model.safetensors").read_text() == "46 x 7"
