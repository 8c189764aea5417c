"""The methods that weigh proposals give the same however the items are cut into blocks."""

import json

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import Context, read_answers
from aggregation_hub.execution import Threads
from aggregation_hub.registry import installed
from aggregation_hub.testing import simulate
from aggregation_hub_plugins.points.median import median
from aggregation_hub_plugins.regions.cutoff import best_cutoff
from aggregation_hub_plugins.segments import pace
from aggregation_hub_plugins.segments.kind import Segment, Segments
from tests.plugins.kinds.test_blockwise import SmallBlocks

KINDS = ["multilabel", "taxonomy", "spans", "boxes", "masks", "points", "segments", "tracks"]


def assert_same_in_small_blocks(annotations, method):
    aggregator = installed().aggregator(method, type(annotations.values))()
    whole = aggregator.aggregate(annotations, Context())
    cut = aggregator.aggregate(annotations, Context(executor=SmallBlocks()))
    assert cut.values.similarity(whole.values).min() == 1
    assert cut.confidence == pytest.approx(whole.confidence, abs=1e-9)
    assert cut.weights == pytest.approx(whole.weights, abs=1e-9)
    for name, column in whole.worker_columns.items():
        assert cut.worker_columns[name] == pytest.approx(column, abs=1e-9)
    assert cut.tied.tolist() == whole.tied.tolist()
    assert cut.contested.tolist() == whole.contested.tolist()
    assert (cut.notes, cut.converged) == (whole.notes, whole.converged)


@pytest.mark.parametrize("method", ["auto", "majority"])
@pytest.mark.parametrize("kind", KINDS)
def test_small_blocks_give_what_one_block_gives(kind, method):
    crowd = simulate(kind, items=45, workers=5, answers_per_item=4)
    gold = crowd.truth[:8].rename_axis("item").reset_index(name="label")
    answers = crowd.answers.sample(frac=0.85, random_state=0)
    assert_same_in_small_blocks(read_answers(answers, kind=kind, gold=gold), method)


@pytest.mark.parametrize("kind", ["multilabel", "spans", "boxes", "points", "segments"])
def test_a_block_in_which_nobody_marked_anything_does_no_harm(kind):
    answers = simulate(kind, items=45, workers=4, answers_per_item=4).answers
    answers = answers.assign(label=answers.label.where(answers.item > "i3", "[]"))
    assert_same_in_small_blocks(read_answers(answers, kind=kind), "auto")


def test_instants_last_as_long_in_every_block():
    rows = [
        (f"i{item:02}", f"w{worker}", json.dumps([{"start": at, "end": at, "label": "a"}]))
        for item in range(40)
        for worker in range(3)
        for at in [item**2 + 20.5 * worker]
    ]
    answers = pd.DataFrame(rows, columns=["item", "worker", "label"])
    assert_same_in_small_blocks(read_answers(answers, kind="segments"), "auto")


def test_a_sample_of_samples_of_segments_is_the_sample_of_all(monkeypatch):
    monkeypatch.setattr(pace, "_SAMPLED_LABELS", 5)
    labels = [(Segment(start, start + start % 7, "a"),) for start in range(60)]
    picks = [*Segments.pick_yardstick(labels[:25]), *Segments.pick_yardstick(labels[25:])]
    of_all = set(Segments.pick_yardstick(labels))
    assert set(Segments.pick_yardstick(picks)) == of_all
    assert {labels[0], labels[59]} <= of_all
    assert len(of_all) <= 7


def in_blocks(numbers):
    """Each of `numbers` belongs to an item, of which a block has twelve."""
    table = pd.DataFrame({"item": range(len(numbers)), "worker": "w", "label": "a"})
    blocks = Threads(count=1, answers_per_block=1).split(read_answers(table))
    return blocks.map(lambda block: numbers[block.first_item :][: block.item_count])


@pytest.mark.parametrize("count", [1, 2, 61, 100])
def test_the_median_of_blocks_is_exact(count):
    distances = np.random.default_rng(count).exponential(3, count).round(1)
    assert median(in_blocks(distances)) == np.median(distances)


def test_the_cutoff_is_half_of_the_best_f1_of_any_number_of_proposals():
    chances = np.random.default_rng(0).beta(0.5, 0.5, 100)
    best_first = np.sort(chances)[::-1]
    f1 = 2 * np.cumsum(best_first) / (np.arange(1, 101) + chances.sum())
    assert best_cutoff(in_blocks(chances)) == pytest.approx(f1.max() / 2)
