from dataclasses import replace

import numpy as np
import pytest
import torch

from aggregation_hub import Context, InputError, Threads, read_answers
from aggregation_hub.testing import simulate_choices
from aggregation_hub_plugins.choice import DeepAggPlus
from aggregation_hub_plugins.choice.deepagg_plus import network
from aggregation_hub_plugins.choice.deepagg_plus.features import Features
from aggregation_hub_plugins.choice.deepagg_plus.layout import lay_out
from aggregation_hub_plugins.choice.deepagg_plus.prediction import SHIPPED
from aggregation_hub_plugins.choice.deepagg_plus.pretraining import pretrain
from aggregation_hub_plugins.choice.deepagg_plus.refinement import in_numpy, refine


def with_gold(crowd, items):
    return read_answers(
        crowd.answers, gold=crowd.truth[:items].rename_axis("item").reset_index(name="label")
    )


def test_the_shipped_weights_are_under_a_megabyte():
    assert SHIPPED.stat().st_size < 1_000_000


def test_torch_and_numpy_run_the_same_network():
    annotations, weights = simulate_choices().annotations(), network.FORMAT.read(SHIPPED)
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    of_item = torch.eye(annotations.item_count, dtype=torch.float64)[annotations.items.tolist()]
    gaps = []

    def both(layout, features):
        posterior = in_numpy(weights, layout, features)
        other = network.forward(
            tensors, Features(*map(torch.tensor, features)), lambda table: table @ of_item, torch
        )
        gaps.append(np.abs(other.exp().numpy() - posterior).max())
        return posterior

    refine(*lay_out(Threads(1).split(annotations), np.float64, consult=True), both, np.float64)
    assert max(gaps) < 1e-9


def test_pretraining_is_seeded():
    one, other = (network.FORMAT.write(pretrain(2)) for _ in range(2))
    assert one == other != network.FORMAT.write(pretrain(1))


def test_the_names_of_the_labels_change_no_probability():
    crowd = simulate_choices()
    renamed = crowd.answers.replace({"label": {"c0": "c3"}})
    before, after = (
        DeepAggPlus().aggregate(read_answers(each), Context()).probabilities
        for each in (crowd.answers, renamed)
    )
    assert after == pytest.approx(before[:, [1, 2, 0]])


def test_fine_tuning_makes_the_confidence_fit_the_users_crowd(tmp_path):
    crowd = simulate_choices(items=1200, accuracy=(0.6, 0.9))
    # On a third of the items, all the workers are misled alike.
    truth = crowd.truth.mask(np.arange(1200) % 3 == 0, crowd.truth.shift(1, fill_value="c0"))
    crowd = replace(crowd, truth=truth)
    trained = DeepAggPlus(updates=20).train(with_gold(crowd, 1000), Context())
    (path := tmp_path / "model.safetensors").write_bytes(trained.content)
    annotations, gaps = crowd.annotations(), []
    for method in (DeepAggPlus(), DeepAggPlus(model=path)):
        consensus = method.aggregate(annotations, Context())
        gaps.append(abs(consensus.confidence.mean() - crowd.score(annotations, consensus)))
    assert gaps[1] < gaps[0] - 0.03
    assert "250 held-out items" in trained.summary[1]


def test_too_little_gold_is_refused():
    with pytest.raises(InputError, match=r"at least 40 .* there are 39"):
        DeepAggPlus().train(with_gold(simulate_choices(), 39), Context())
