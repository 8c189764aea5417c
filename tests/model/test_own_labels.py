"""Blocks that keep only their own labels, and the joining of their consensus."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

import aggregation_hub as hub
from aggregation_hub.model.own_labels import with_own_labels


class Lengths(hub.Texts):
    needs_all_labels = False

    @classmethod
    def pick_yardstick(cls, labels: Sequence[str]) -> list[str]:
        return [max(labels, key=len)] if labels else []


def consensus_of(values, **more):
    return hub.Consensus(values, np.ones(len(values)), np.zeros(len(values)), np.ones(1), **more)


def test_a_block_keeps_only_the_labels_of_its_answers_and_its_gold():
    table = pd.DataFrame({"item": [1, 2, 2, 3], "worker": list("aaba"), "label": list("zyxw")})
    gold = pd.DataFrame({"item": [1, 2], "label": ["u", "v"]})
    block = with_own_labels(hub.read_answers(table, kind="text", gold=gold).block(1, 2))
    assert block.values.labels == block.gold.values.labels == ("v", "x", "y")
    assert (list(block.values), list(block.gold.values)) == (["y", "x"], ["v"])


def first_block_of(kind):
    table = pd.DataFrame({"item": [1, 2], "worker": "a", "label": ["a", "the longest"]})
    texts = hub.read_answers(table, kind="text")
    values = kind.of(texts.values)
    whole = replace(texts, values=values, gold=replace(texts.gold, values=values.take(slice(0))))
    return with_own_labels(whole.block(0, 1))


def test_a_block_keeps_the_yardstick_of_the_whole_question():
    block = first_block_of(Lengths)
    assert (block.values.labels, block.values.yardstick) == (("a",), ("the longest",))


def test_a_subclass_of_a_built_in_kind_keeps_all_its_labels_unless_it_says_otherwise():
    class Titles(hub.Texts):
        pass

    assert first_block_of(Titles).values.labels == ("a", "the longest")


def test_blocks_with_different_labels_are_joined_with_all_their_fields():
    one = consensus_of(
        hub.Ratings.of([3.0, 1.0]), probabilities=[[0.2, 0.8], [0.9, 0.1]], notes=("One.",)
    )
    other = consensus_of(
        hub.Ratings.of([2.0]), probabilities=[[1.0]], contested=np.array([True]), converged=False
    )
    joined = hub.Consensus.concatenate([one, other])
    assert list(joined.values) == [3, 1, 2]
    assert joined.probabilities.tolist() == [[0.2, 0, 0.8], [0.9, 0, 0.1], [0, 1, 0]]
    assert joined.contested.tolist() == [False, False, True]
    assert (joined.notes, joined.converged) == (("One.",), False)
