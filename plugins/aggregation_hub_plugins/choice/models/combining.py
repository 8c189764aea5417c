"""The consensus of people and models: people decide first, and the models are fitted to that."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aggregation_hub import (
    Annotations,
    BoolArray,
    Choices,
    Consensus,
    FloatArray,
    IntArray,
    counted,
)
from aggregation_hub.provisional import MIN_TO_CHECK_A_MODEL
from aggregation_hub_plugins.choice.content.ridge import ridge_for
from aggregation_hub_plugins.choice.models.stacking import Inputs, Stack
from aggregation_hub_plugins.choice.posterior import vote_counts, with_gold
from aggregation_hub_plugins.choice.revision import normalised, probabilities_of

AskPeople = Callable[[Annotations[Choices]], Consensus[Choices]]

_FOLDS = 5
_SHARPNESS = 3
"""The models predict the people's majority, and not one person: 2 votes to 1 count 8 to 1."""
_CONTENT_COMPONENTS = 128
"""A few hundred labels cannot teach more of the content than its leading components."""
_NARROW_LEAD = 1.001
"""How far a label that must stand is put ahead of one that the models would prefer."""


class _People(NamedTuple):
    """What the people alone say. Arrays are by item of the whole question, but for `weights`."""

    votes: FloatArray
    probabilities: FloatArray
    """All labels are equally likely on an item that no person answered."""
    backed: BoolArray
    weights: FloatArray
    notes: tuple[str, ...]


class _Fit(NamedTuple):
    """The models, fitted to the people's labels on the items that both have labelled."""

    inputs: Inputs
    checked: IntArray
    targets: FloatArray
    stack: Stack
    held_out: FloatArray
    """Each checked item's prediction by a regression that has not seen its target."""
    has_content: bool = False

    @classmethod
    def of(cls, inputs: Inputs, checked: IntArray, targets: FloatArray) -> "_Fit":
        folds, held_out = np.arange(len(checked)) % _FOLDS, np.empty_like(targets)
        for fold in np.unique(folds):
            seen = folds != fold
            stack = Stack.fit(inputs.take(checked[seen]), targets[seen])
            held_out[~seen] = stack.predict(inputs.take(checked[~seen]))
        return cls(inputs, checked, targets, Stack.fit(inputs.take(checked), targets), held_out)


def with_models(
    annotations: Annotations[Choices], ask_people: AskPeople, embeddings: str | None = None
) -> Consensus[Choices]:
    """The consensus of all the answers. `ask_people` gives that of the people's alone."""
    people = _ask(annotations, ask_people)
    has_people, has_models = annotations.people_per_item > 0, annotations.models_per_item > 0
    checked = np.flatnonzero(annotations.is_checked & has_models)
    targets = normalised(with_gold(people.votes**_SHARPNESS, annotations)[checked])

    fit = _Fit.of(Inputs.of(annotations), checked, targets)
    usual = (targets.sum(axis=0) + 1) / (len(targets) + targets.shape[1])
    posterior = people.probabilities.copy()
    posterior[checked] = normalised(posterior[checked] * fit.held_out / usual)
    _keep_labels(posterior, people.probabilities.argmax(axis=1), _must_stand(annotations, people))

    if not has_people.all():
        fit = _with_content_if_better(fit, annotations, embeddings)
        posterior[~has_people] = fit.stack.predict(fit.inputs.take(np.flatnonzero(~has_people)))
    if not has_people.any() and not len(checked):
        # With nobody to fit them to, the models' record among themselves picks the labels.
        _keep_labels(posterior, ask_people(annotations).values.codes, ~has_people)

    weights = np.empty(annotations.worker_count)
    weights[~annotations.is_model] = people.weights
    weights[annotations.is_model] = fit.stack.weights
    consensus = Consensus.from_probabilities(annotations, posterior, weights)
    return replace(
        consensus,
        backed=people.backed | _has_checked_models(annotations),
        notes=(*people.notes, _explain(fit)),
    )


def _ask(annotations: Annotations[Choices], ask_people: AskPeople) -> _People:
    shape = annotations.item_count, len(annotations.values.labels)
    by_person, answered = (
        ~annotations.is_model[annotations.workers],
        annotations.people_per_item > 0,
    )
    votes = vote_counts(annotations, by_person.astype(float))
    probabilities, backed = np.full(shape, 1 / shape[1]), np.zeros_like(answered)
    if not by_person.any():
        return _People(votes, probabilities, backed, np.empty(0), ())
    answers = annotations.keep(by_person, "by a model")
    consensus = ask_people(answers)
    probabilities[answered] = probabilities_of(consensus, answers)
    if consensus.backed is not None:
        backed[answered] = consensus.backed
    return _People(votes, probabilities, backed, consensus.weights, consensus.notes)


def _with_content_if_better(
    fit: _Fit, annotations: Annotations[Choices], embeddings: str | None
) -> _Fit:
    """The fit with the content too, if that makes held-out labels likelier by a standard error."""
    content, checked = annotations.content, fit.checked
    if content is None or len(checked) < MIN_TO_CHECK_A_MODEL:
        return fit
    if not annotations.item_ids[checked].isin(content.cells.index).any():
        return fit
    coordinates = ridge_for(content, annotations.item_ids, embeddings).leading(_CONTENT_COMPONENTS)
    wider = _Fit.of(Inputs.of(annotations, coordinates), checked, fit.targets)
    gains = (fit.targets * np.log(wider.held_out / fit.held_out)).sum(axis=1)
    is_better = gains.mean() > gains.std() / np.sqrt(len(gains))
    return wider._replace(has_content=True) if is_better else fit


def _must_stand(annotations: Annotations[Choices], people: _People) -> BoolArray:
    """For each item, whether the models may lower the confidence in its label, but not change it.

    That holds where most of its people agree. It holds for one person too, unless enough of the
    people's answers have a second opinion to show how often a person errs.
    """
    counts = annotations.people_per_item
    backers = people.votes[np.arange(len(counts)), people.probabilities.argmax(axis=1)]
    opinions = counts.copy()
    opinions[annotations.known.items] += 1
    knows_errors = np.count_nonzero(opinions > 1) >= MIN_TO_CHECK_A_MODEL
    return np.asarray(np.where(counts == 1, not knows_errors, backers > counts / 2))


def _keep_labels(posterior: FloatArray, labels: IntArray, must_stand: BoolArray) -> None:
    """Puts each label that must stand back in the lead, in place."""
    items = np.flatnonzero(must_stand & (posterior.argmax(axis=1) != labels))
    posterior[items, labels[items]] = _NARROW_LEAD * posterior[items].max(axis=1)
    posterior[items] = normalised(posterior[items])


def _has_checked_models(annotations: Annotations[Choices]) -> BoolArray:
    """For each item, whether it has models, and people have checked each of them often enough."""
    checks = annotations.sum_by_worker(annotations.is_checked[annotations.items])
    is_new = annotations.is_model & (checks < MIN_TO_CHECK_A_MODEL)
    has_new = annotations.sum_by_item(is_new[annotations.workers]) > 0
    return np.asarray((annotations.models_per_item > 0) & ~has_new)


def _explain(fit: _Fit) -> str:
    models, count = counted(len(fit.stack.weights), "model"), len(fit.checked)
    if not count:
        return f"auto counted {models} as one worker. Without people, the confidence is unchecked."
    matches = fit.targets[np.arange(count), fit.held_out.argmax(axis=1)].mean()
    return (
        f"auto fitted {models}{' and the content' if fit.has_content else ''} to the people's "
        f"labels of {counted(count, 'item')}. On held-out items, the fit matches the people "
        f"{matches:.0%} of the time."
    )
