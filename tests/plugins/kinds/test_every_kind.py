from functools import cache

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import KINDS, aggregate, read_answers
from aggregation_hub.testing import simulate
from tests.plugins.kinds.deciding import METHODS, cell, decide, labels, similarities, written

SPAN = {"start": 0, "end": 4, "label": "a"}
BOX = {"x": 1.5, "y": 2.0, "width": 30.0, "height": 40.0, "label": "a"}
RIGHT_AND_WRONG = {
    "multilabel": (["a"], ["b"]),
    "taxonomy": ([["a", "x"]], [["a", "y"]]),
    "rating": (1, 5),
    "number": (10, 50),
    "spans": ([SPAN], [SPAN | {"label": "b"}]),
    "boxes": ([BOX], [BOX | {"label": "b"}]),
    "text": ("the red fox", "the bad fox"),
}
every_kind = pytest.mark.parametrize("kind", [*RIGHT_AND_WRONG, "preference"])
every_method = pytest.mark.parametrize("method", METHODS)


@cache
def solved(kind):
    crowd = simulate(kind, items=300, workers=8, answers_per_item=4)
    annotations = crowd.annotations()
    return crowd, annotations, decide(annotations)


@every_kind
def test_auto_removes_a_fifth_of_the_majoritys_errors(kind):
    crowd, annotations, auto = solved(kind)
    plain, learnt = (
        1 - similarities(crowd, annotations, consensus).mean()
        for consensus in (decide(annotations, "majority"), auto)
    )
    assert auto.converged
    assert learnt < 0.8 * plain


@every_kind
def test_weights_rise_with_the_planted_accuracy(kind):
    *_, auto = solved(kind)
    assert pd.Series(auto.weights).rank().corr(pd.Series(range(8))) > 0.85


@every_kind
def test_confidence_is_near_the_similarity_to_the_truth_and_marks_the_worse_items(kind):
    crowd, annotations, auto = solved(kind)
    right = similarities(crowd, annotations, auto)
    doubtful = auto.confidence < np.median(auto.confidence)
    assert -0.15 < auto.confidence.mean() - right.mean() < 0.02
    assert right[doubtful].mean() < right[~doubtful].mean()


@pytest.mark.parametrize("kind", RIGHT_AND_WRONG)
def test_a_lone_answer_is_less_sure_than_five_that_agree(kind):
    right, wrong = RIGHT_AND_WRONG[kind]
    disputed = [[right] * 4 + [wrong], [right] + [wrong] * 4] * 3
    confidence = decide(written(kind, [right], [right] * 5, *disputed)).confidence
    assert confidence[0] < confidence[1] - 0.02


@every_kind
@every_method
def test_row_order_and_names_change_nothing(kind, method):
    answers = simulate(kind, items=40, workers=6, answers_per_item=4, seed=1).answers
    random = np.random.default_rng(0)
    renamed = answers.sample(frac=1, random_state=0)
    names = {}
    for column in ("item", "worker"):
        ids = answers[column].unique()
        names[column] = dict(zip(ids, random.permutation(ids), strict=True))
        renamed[column] = renamed[column].map(names[column])
    before, after = (read_answers(table, kind=kind) for table in (answers, renamed))
    one = decide(before, method)
    other = decide(after, method).take(
        after.item_ids.get_indexer(before.item_ids.map(names["item"])),
        after.worker_ids.get_indexer(before.worker_ids.map(names["worker"])),
    )
    assert one.values.similarity(other.values) == pytest.approx(1)
    assert one.tied.tolist() == other.tied.tolist()
    assert one.confidence == pytest.approx(other.confidence, abs=1e-4)
    assert one.weights == pytest.approx(other.weights, abs=1e-3)


@pytest.mark.parametrize("kind", RIGHT_AND_WRONG)
@pytest.mark.parametrize("workers", [1, 3])
@every_method
def test_unanimous_answers_stand(kind, workers, method):
    both = list(RIGHT_AND_WRONG[kind])
    assert labels(written(kind, *([label] * workers for label in both)), method) == both


@pytest.mark.parametrize("kind", RIGHT_AND_WRONG)
def test_gold_shows_which_of_two_workers_to_trust_on_the_other_items(kind):
    one, other = RIGHT_AND_WRONG[kind]
    items = [[one, other], [other, one]] * 30
    for worker in (0, 1):
        annotations = written(kind, *items, gold={item: items[item][worker] for item in range(58)})
        consensus = decide(annotations)
        theirs = annotations.values.take(annotations.workers == worker)
        assert consensus.weights[worker] > consensus.weights[1 - worker]
        assert theirs.similarity(consensus.values)[-2:].min() > 0.85


@every_kind
def test_a_gold_item_gets_its_gold_label_against_every_worker(kind):
    text = list(map(cell, RIGHT_AND_WRONG.get(kind, ("left", "right"))))
    answers = pd.DataFrame({"item": list("aabb"), "worker": list("xyxy"), "label": text[1]})
    reading = {}
    if kind == "preference":
        answers = answers.assign(left=answers.pop("item"), right="z")
        reading = {"item": "left,right"}
    first = aggregate(answers, kind=kind, **reading).consensus["item"][0]
    gold = pd.DataFrame({"item": [first], "label": [text[0]]})
    (question,) = aggregate(answers, kind=kind, gold=gold, **reading).questions.values()
    assert list(map(KINDS[kind].to_text, question.consensus.values)) == text
    assert question.consensus.confidence[0] == 1


@pytest.mark.parametrize("kind", ["multilabel", "spans", "boxes"])
@every_method
def test_an_empty_answer_is_a_vote_and_a_missing_one_is_not(kind, method):
    thing, _ = RIGHT_AND_WRONG[kind]
    agreed = [[thing] * 5, [[]] * 5] * 10
    annotations = written(kind, [thing, [], [], [], []], [thing, None, None, None, None], *agreed)
    assert labels(annotations, method)[:2] == [[], thing]


@pytest.mark.parametrize("kind", ["multilabel", "spans", "boxes"])
@every_method
def test_nothing_but_empty_answers_gives_empty_labels(kind, method):
    assert labels(written(kind, [[], []], [[]]), method) == [[], []]


@pytest.mark.parametrize("kind", ["multilabel", "spans", "boxes"])
def test_the_majority_leaves_out_and_flags_what_exactly_half_chose(kind):
    thing, _ = RIGHT_AND_WRONG[kind]
    annotations = written(kind, [thing, []], [thing, thing, []])
    assert labels(annotations, "majority") == [[], thing]
    assert decide(annotations, "majority").tied.tolist() == [True, False]


@pytest.mark.parametrize("kind", ["spans", "boxes", "text"])
def test_auto_flags_a_tie_between_two_workers_who_cannot_be_told_apart(kind):
    assert decide(written(kind, RIGHT_AND_WRONG[kind])).tied.tolist() == [True]
