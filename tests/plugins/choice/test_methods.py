import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from aggregation_hub import Choices, Context, InputError, aggregate, read_answers
from aggregation_hub.registry import installed
from aggregation_hub.testing import simulate_choices
from tests.crowds import answers, gold, table, tables
from tests.plugins.choice import naive

METHODS = ["majority", "dwmv", "dawid_skene", "bwa", "ebcc", "deepagg_plus", "auto"]


def decide(name, annotations, **options):
    return installed().aggregator(name, Choices)(**options).aggregate(annotations, Context())


@given(tables("abcdefghijklmnop") | tables())
def test_majority_matches_counting_by_hand(votes):
    items, workers, _ = naive.nested(votes)
    leaders = [naive.leaders(each, dict.fromkeys(workers, 1)) for each in items.values()]
    consensus = decide("majority", read_answers(votes))
    assert list(consensus.values) == [labels[0] for labels in leaders]
    assert list(consensus.tied) == [len(labels) > 1 for labels in leaders]


@given(tables("01"), st.sampled_from(["accuracy", "dice"]))
def test_dwmv_is_algorithm_1_on_binary_answers(votes, similarity):
    items, workers, labels = naive.nested(votes)
    assume(len(labels) == 2)
    expected = naive.algorithm_1(items, workers, getattr(naive, similarity))
    consensus = decide("dwmv", read_answers(votes), similarity=similarity)
    assert consensus.converged == (expected is not None)
    if expected:
        assert list(consensus.values) == list(expected[0].values())
        assert consensus.weights == pytest.approx(list(map(float, expected[1].values())))


@given(tables())
def test_dwmv_lets_tied_labels_share_an_item_among_three_classes(votes):
    items, workers, labels = naive.nested(votes)
    expected = naive.dwmv_with_shared_ties(items, workers)
    assume(len(labels) == 3 and expected)
    consensus = decide("dwmv", read_answers(votes))
    assert list(consensus.values) == [tied[0] for tied in expected[0].values()]
    assert consensus.weights == pytest.approx(list(map(float, expected[1].values())))


@given(tables("01") | tables(["Yes", "no"]))
def test_dwmv_takes_any_function_as_its_similarity(votes):
    def dice(voted, said):
        return 2 * (voted & said).sum() / size if (size := voted.sum() + said.sum()) else 1

    assume(votes["label"].nunique() == 2)
    mine, built_in = (
        decide("dwmv", read_answers(votes), similarity=each) for each in (dice, "dice")
    )
    assert mine.weights == pytest.approx(built_in.weights)


def test_dice_on_three_classes_is_the_mean_over_the_classes_in_play():
    weights = decide("dwmv", answers(i="aaa", j="bba", k="ccc"), similarity="dice").weights
    assert weights == pytest.approx([1, 1, (2 / 3 + 0 + 1) / 3])


def test_half_the_weight_gives_the_positive_label_and_is_flagged():
    consensus = decide("dwmv", answers(i="01", j="10"))
    assert (list(consensus.values), list(consensus.tied)) == (["1", "1"], [True, True])
    assert list(decide("dwmv", answers(i="01", j="10"), positive="0").values) == ["0", "0"]


def test_dwmv_falls_back_on_the_plain_vote_when_all_weights_reach_zero():
    consensus = decide("dwmv", answers(i="001", j="110"), similarity=lambda voted, said: 0)
    assert list(consensus.values) == ["0", "1"]


def test_dwmv_stops_on_a_cycle_and_says_so():
    consensus = decide(
        "dwmv", answers(i="001"), similarity=lambda voted, said: (voted != said).mean()
    )
    assert not consensus.converged


def test_a_negative_similarity_is_refused():
    with pytest.raises(InputError, match="0 or more"):
        decide("dwmv", answers(i="01"), similarity=lambda voted, said: -1)


@pytest.mark.parametrize(
    ("name", "options", "plain", "steps"),
    [
        ("dawid_skene", {"smoothing": 1}, naive.dawid_skene, 4),
        ("bwa", {}, naive.bwa, 3),
        ("ebcc", {"subtypes": 1}, naive.ebcc_with_one_subtype, 3),
    ],
)
@given(tables())
def test_a_fast_model_gives_the_probabilities_of_its_plain_version(
    name, options, plain, steps, votes
):
    assume(votes["label"].nunique() > 1)
    consensus = decide(name, read_answers(votes), max_iterations=3, tolerance=0, **options)
    expected = [list(row.values()) for row in plain(*naive.nested(votes), steps).values()]
    assert consensus.probabilities == pytest.approx(np.array(expected), abs=1e-6)


@pytest.mark.parametrize("name", METHODS)
@given(tables(), st.permutations(range(6)))
def test_row_order_and_worker_names_change_nothing(name, votes, order):
    names = {f"w{old}": f"v{new}" for old, new in enumerate(order)}
    before = read_answers(votes)
    after = read_answers(votes[::-1].assign(worker=votes["worker"].map(names)))
    one, other = decide(name, before), decide(name, after)
    assert (list(one.values), list(one.tied)) == (list(other.values), list(other.tied))
    assert one.confidence == pytest.approx(other.confidence, abs=1e-7)
    renamed = after.worker_ids.get_indexer(before.worker_ids.map(names))
    assert one.weights == pytest.approx(other.weights[renamed], rel=1e-6)


@pytest.mark.parametrize("name", METHODS[1:])
def test_careful_workers_outweigh_careless_ones(name):
    crowd = simulate_choices(items=600, workers=7, classes=4, accuracy=(0.25, 0.95))
    annotations = crowd.annotations()
    consensus = decide(name, annotations)
    assert consensus.weights[0] < consensus.weights[3] < consensus.weights[6]
    assert (
        crowd.score(annotations, consensus)
        > crowd.score(annotations, decide("majority", annotations)) + 0.03
    )


@pytest.mark.parametrize("name", METHODS)
def test_a_thousand_classes_work(name):
    crowd = simulate_choices(items=1500, workers=30, classes=1000, accuracy=(0.5, 0.9))
    annotations = crowd.annotations()
    assert crowd.score(annotations, decide(name, annotations)) > 0.96


@pytest.mark.parametrize("name", METHODS[1:])
def test_gold_shows_which_of_two_workers_to_believe(name):
    votes = table(**{f"i{n}": "abc"[n % 3] + "abc"[(n + 1) % 3] for n in range(60)})
    known = gold(**{f"i{n}": "abc"[(n + 1) % 3] for n in range(30)})
    consensus = decide(name, read_answers(votes, gold=known))
    assert list(consensus.values)[30:] == ["abc"[(n + 1) % 3] for n in range(30, 60)]


@pytest.mark.parametrize("name", [*METHODS, "deepagg", "ability_difficulty"])
def test_no_method_is_certain_when_only_one_label_was_ever_given(name):
    consensus = aggregate(table(i="aaa", j="a--", k="aaa"), method=name, gold=gold(k="a")).consensus
    assert list(consensus["confidence"]) == pytest.approx([4 / 5, 2 / 3, 1])
