import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from aggregation_hub import InputError, aggregate
from aggregation_hub.testing import simulate_pairs
from aggregation_hub_plugins.grouping import linkage as clustering

LINKAGES = ["average", "complete", "single"]


def run(table, **options):
    return aggregate(
        table,
        kind="similarity",
        item=["left", "right"],
        method="majority",
        grouper="hierarchical",
        grouper_options=options,
    )


@pytest.mark.parametrize(
    ("options", "groups"),
    [
        ({"threshold": 0.3}, [1, 2, 3, 4]),
        ({"threshold": 0.5, "linkage": "single"}, [1, 1, 1, 1]),
        ({"threshold": 0.74}, [1, 1, 2, 2]),
        ({}, [1, 1, 1, 1]),
        ({"linkage": "complete"}, [1, 1, 2, 2]),
    ],
)
def test_a_path_of_four_is_cut_as_worked_out_on_paper(options, groups):
    # Distances: ab and cd 1/3, bc 1/2, ac and bd 3/4, ad 1. From ab to cd they average 3/4.
    table = pd.DataFrame({"left": [*"abc"], "right": [*"bcd"], "worker": "w", "label": "same"})
    assert run(table, **options).groups["group"].tolist() == groups


@pytest.mark.parametrize(("coverage", "warned"), [(0.02, True), (0.5, False)])
def test_it_warns_only_when_few_pairs_were_judged(coverage, warned):
    warnings = run(simulate_pairs(members=30, coverage=coverage).answers).warnings
    assert any("Too few pairs" in warning for warning in warnings) == warned


@pytest.fixture
def sets():
    """Large sets of unequal sizes, so that no two distances are equal."""
    random = np.random.default_rng(0)
    cores = random.random((8, 3000)) < 0.1
    kept = random.random((90, 3000)) < random.uniform(0.3, 0.9, (90, 1))
    return cores[random.integers(8, size=90)] & kept


@pytest.mark.parametrize("dense_up_to", [0, 4000], ids=["sparsely", "in batches"])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_the_ways_for_large_jobs_give_scipys_groups(sets, linkage, dense_up_to, monkeypatch):
    monkeypatch.setattr(clustering, "_BATCH", 10)
    monkeypatch.setattr(clustering, "_MAX_DENSE", dense_up_to)
    found = clustering.agglomerate(sparse.csr_array(sets.astype(np.int32)), linkage, 0.6)
    wanted = hierarchy.fcluster(hierarchy.linkage(pdist(sets, "jaccard"), linkage), 0.6, "distance")
    assert 8 < wanted.max() < 60
    assert pd.factorize(found)[0].tolist() == pd.factorize(wanted)[0].tolist()


def test_more_links_than_fit_are_refused(sets, monkeypatch):
    monkeypatch.setattr(clustering, "_BATCH", 10)
    monkeypatch.setattr(clustering, "MAX_LINKS", 50)
    with pytest.raises(InputError, match='Use the grouper "correlation"'):
        clustering.agglomerate(sparse.csr_array(sets.astype(np.int32)), "average", 0.75)
