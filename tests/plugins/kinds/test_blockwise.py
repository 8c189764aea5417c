"""Methods give the same results however the items are cut into blocks, wherever those lie."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest

from aggregation_hub import KINDS, Context, Numbers, read_answers
from aggregation_hub.execution import Threads
from aggregation_hub.kinds import number
from aggregation_hub.registry import installed
from aggregation_hub.testing import simulate
from aggregation_hub_plugins import fallback
from aggregation_hub_plugins.numerics import sampling
from tests.plugins.kinds.deciding import METHODS, decide, planted, score


@dataclass(frozen=True)
class Travelling:
    """Blocks to which every step, and all that it is given, goes through pickle."""

    blocks: object

    @property
    def shape(self):
        return self.blocks.shape

    def map(self, *call):
        return Travelling(self.blocks.map(*_copied(call)).map(_copied))

    def sum(self, *call):
        return _copied(self.blocks.sum(*_copied(call)))

    def zip(self, other):
        return Travelling(self.blocks.zip(other.blocks))

    def collect(self):
        return self.blocks.collect()


def _copied(anything):
    return pickle.loads(pickle.dumps(anything))


class SmallBlocks:
    def split(self, annotations):
        blocks = Threads(count=1, answers_per_block=1).split(annotations)
        assert len(blocks.collect()) > 2
        return Travelling(blocks)


def uneven_crowd_with_gold(kind):
    crowd = simulate(kind, items=90, workers=6, answers_per_item=3)
    answers = crowd.answers.sample(frac=0.8, random_state=0)
    gold = crowd.truth[answers["item"].unique()[::9]].rename("label").rename_axis("item")
    return read_answers(answers, kind=kind, gold=gold.reset_index())


def assert_same_in_small_blocks(method, annotations):
    whole = method.aggregate(annotations, Context())
    cut = method.aggregate(annotations, Context(executor=SmallBlocks()))
    assert list(cut.values) == list(whole.values)
    assert cut.tied.tolist() == whole.tied.tolist()
    assert cut.confidence == pytest.approx(whole.confidence, abs=1e-9)
    assert cut.weights == pytest.approx(whole.weights, abs=1e-9)


@pytest.mark.parametrize("kind", ["number", "rating", "text", "ranking"])
def test_auto_does_not_depend_on_the_blocks(kind):
    auto = installed().aggregator("auto", KINDS[kind])()
    assert_same_in_small_blocks(auto, uneven_crowd_with_gold(kind))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["number", "multilabel"])
def test_the_methods_for_any_kind_do_not_depend_on_the_blocks(kind, method):
    assert_same_in_small_blocks(getattr(fallback, method.title())(), uneven_crowd_with_gold(kind))


def test_a_sample_of_the_items_shows_heavy_tails_whatever_the_blocks(monkeypatch):
    random = np.random.default_rng(0)
    truths = random.integers(100, 300, 300).tolist()
    crowd = planted("number", truths, lambda truth, _: truth * np.exp(0.5 * random.standard_t(2)))
    annotations = crowd.annotations()
    from_all, error = decide(annotations).weights, score(crowd)
    monkeypatch.setattr(sampling, "SAMPLED_ANSWERS", 500)
    assert decide(annotations).weights.tolist() != from_all.tolist()
    assert score(crowd) < 1.05 * error
    assert_same_in_small_blocks(installed().aggregator("auto", Numbers)(), annotations)


def test_the_scale_of_many_numbers_is_the_same_from_parts_as_from_all(monkeypatch):
    monkeypatch.setattr(number, "_YARDSTICK_SIZE", 500)
    numbers = np.arange(4000.0).tolist()
    picks = [*Numbers.pick_yardstick(numbers[:2500]), *Numbers.pick_yardstick(numbers[1500:])]
    whole = Numbers.of(numbers)
    assert len(whole.yardstick) == 500
    assert sorted(Numbers.pick_yardstick(picks)) == list(whole.yardstick)
    assert whole.scale == pytest.approx(4000, rel=0.1)
