"""Weighs the content against the answers, after Raykar et al., "Learning from crowds" (2010).

The content gives each item a prior, and each worker has a confusion matrix. Neither is learned
from the item that it is used on. The regression learns from the answers, and never from its own
predictions, since that would let it talk itself into anything.
"""

from dataclasses import replace

import numpy as np

from aggregation_hub import Annotations, Choices, Consensus, FloatArray, IntArray, quoted
from aggregation_hub_plugins.choice.content.ridge import Ridge, Scores, ridge_for
from aggregation_hub_plugins.choice.posterior import softmax, vote_shares, with_gold
from aggregation_hub_plugins.choice.revision import normalised, probabilities_of, revised

_MIN_ITEMS = 30
"""The test of the content relies on the normal distribution, which takes about so many."""
_MIN_Z = 3
"""Content that means nothing passes this about once in a few hundred times."""
_ROUNDS = 5
_USUAL_ACCURACY = 0.8
"""Lone answers cannot show how often they are wrong. This is taken unless they prove better."""
_SUREST_SHARE = 0.1
"""Answers are at least as accurate as they agree with the content where it is surest."""
_PRIOR_ANSWERS = 10
"""A worker's accuracy starts from this many answers like the crowd's."""
_PRIOR_CONFUSIONS = 20
"""A row of confusions starts from this many answers that follow from the accuracy alone."""
_BIAS_PRECISION = 10
"""Draws the labels' biases to 0, or a rare label would be explained away as workers' errors."""
_MAX_SLOPE = 20
_TEMPER = 0.8
"""Content and people are misled by the same hard items, so their evidence does not fully add up."""


def with_content(
    annotations: Annotations[Choices], plain: Consensus[Choices], embeddings: str | None
) -> Consensus[Choices]:
    """The consensus with the content's evidence, or the plain one if the content has none."""
    content = annotations.content
    assert content is not None
    subject = f"The content of {quoted(content.field)}"
    has_content = annotations.item_ids.isin(content.cells.index)
    plain = replace(plain, backed=np.zeros_like(has_content))
    if has_content.sum() < _MIN_ITEMS:
        note = f"{subject} was not used: it takes {_MIN_ITEMS} items with content and a label."
        return replace(plain, notes=(*plain.notes, note))

    ridge = ridge_for(content, annotations.item_ids, embeddings)
    from_answers, is_lone = probabilities_of(plain, annotations), annotations.answers_per_item == 1
    targets = np.where(is_lone[:, None], vote_shares(annotations), from_answers)
    scores = ridge.held_out_scores(with_gold(targets, annotations))
    if scores.z < _MIN_Z:
        note = f"{subject} was not used: it predicts held-out labels no better than chance."
        return replace(plain, notes=(*plain.notes, note))

    guesses = _prior(scores, targets).argmax(axis=1)
    note = (
        f"{subject} predicts the labels: alone, it matches the answers on "
        f"{targets[np.arange(len(targets)), guesses].mean():.0%} of held-out items, where the "
        f"commonest label matches {targets.mean(axis=0).max():.0%}. auto used it."
    )
    if missing := np.count_nonzero(~has_content):
        note += f" It is empty for {missing:,} of the items."
    start = np.where(is_lone[:, None], _lone_posterior(annotations, scores, targets), from_answers)
    joint = _joint_posterior(annotations, ridge, scores, with_gold(start, annotations))
    # Where answers overlap, plain auto knows things about the crowd that the joint model does not.
    likelihood = from_answers / from_answers.mean(axis=0)
    blend = (joint + normalised(likelihood * _prior(scores, likelihood))) / 2
    posterior = normalised(np.where(is_lone[:, None], joint, blend) ** _TEMPER)
    notes = (note,) if is_lone.all() else (*plain.notes, note)
    return replace(revised(plain, annotations, posterior), backed=has_content, notes=notes)


def _lone_posterior(
    annotations: Annotations[Choices], scores: Scores, targets: FloatArray
) -> FloatArray:
    """Where to start for an item with one answer: that answer, at the crowd's likely accuracy."""
    prior = _prior(scores, targets)
    count = max(_MIN_ITEMS, int(_SUREST_SHARE * len(prior)))
    surest = np.argsort(-prior.max(axis=1), kind="stable")[:count]
    shares = vote_shares(annotations)
    agreeing = shares[surest, prior[surest].argmax(axis=1)].sum()
    # The content errs too, so the agreement is taken at the top of its standard error.
    agreement = (agreeing + 1) / (count + 2)
    accuracy = max(_USUAL_ACCURACY, agreement + np.sqrt(agreement * (1 - agreement) / (count + 2)))
    return np.asarray(accuracy * shares + (1 - accuracy) * (1 - shares) / (shares.shape[1] - 1))


def _joint_posterior(
    annotations: Annotations[Choices], ridge: Ridge, scores: Scores, posterior: FloatArray
) -> FloatArray:
    """Alternates between the workers' confusions and the content's prior."""
    for round in range(1, _ROUNDS + 1):
        likelihood = with_gold(_likelihood(annotations, posterior), annotations)
        prior = _prior(scores, likelihood)
        posterior = normalised(prior * likelihood)
        if round < _ROUNDS:
            scores = ridge.held_out_scores(normalised(likelihood * prior.mean(axis=0)))
    return posterior


def _prior(scores: Scores, likelihood: FloatArray) -> FloatArray:
    """A softmax of the scores, with the slope and the biases that make the answers likeliest."""
    from scipy.optimize import minimize

    by_label, width = scores.by_label, likelihood.shape[1]

    def loss_and_gradient(parameters: FloatArray) -> tuple[float, FloatArray]:
        slope, biases = parameters[0], parameters[1:]
        prior = softmax(slope * by_label, biases)
        evidence = (prior * likelihood).sum(axis=1, keepdims=True)
        excess = prior - prior * likelihood / evidence
        loss = _BIAS_PRECISION * (biases @ biases) / 2 - np.log(evidence).sum()
        by_bias = excess.sum(axis=0) + _BIAS_PRECISION * biases
        return loss, np.append((excess * by_label).sum(), by_bias)

    bounds = [(0, _MAX_SLOPE), *[(-np.inf, np.inf)] * width]
    best = minimize(loss_and_gradient, np.zeros(1 + width), jac=True, bounds=bounds).x
    return softmax(best[0] * by_label, best[1:])


def _likelihood(annotations: Annotations[Choices], posterior: FloatArray) -> FloatArray:
    """For each item and true label, the chance of its answers, scaled to a sum of 1."""
    workers, given, width = annotations.workers, annotations.values.codes, posterior.shape[1]
    truths = posterior[annotations.items]
    right = truths[np.arange(len(given)), given]
    crowd = (right.sum() + _PRIOR_ANSWERS * _USUAL_ACCURACY) / (len(right) + _PRIOR_ANSWERS)
    accuracy = (annotations.sum_by_worker(right)[workers] - right + _PRIOR_ANSWERS * crowd) / (
        annotations.answers_per_worker[workers] - 1 + _PRIOR_ANSWERS
    )
    expected = (1 - accuracy[:, None]) * _crowd_errors(given, truths)[given]
    expected[np.arange(len(given)), given] = accuracy
    alike = _sum_of_others(truths, workers * width + given) + _PRIOR_CONFUSIONS * expected
    chances = alike / (_sum_of_others(truths, workers) + _PRIOR_CONFUSIONS)
    return softmax(np.add.reduceat(np.log(chances), annotations.offsets[:-1]))


def _crowd_errors(given: IntArray, truths: FloatArray) -> FloatArray:
    """Given labels by true labels: how the whole crowd's errors on each true label are spread."""
    width = truths.shape[1]
    counts = np.full((width, width), _PRIOR_CONFUSIONS / (width - 1))
    np.add.at(counts, given, truths)
    np.fill_diagonal(counts, 0)
    return np.asarray(counts / counts.sum(axis=0))


def _sum_of_others(rows: FloatArray, groups: IntArray) -> FloatArray:
    """For each row, the sum of the other rows of its group."""
    distinct, group_of_row = np.unique(groups, return_inverse=True)
    sums = np.zeros((len(distinct), rows.shape[1]))
    np.add.at(sums, group_of_row, rows)
    return np.asarray(sums[group_of_row] - rows)
