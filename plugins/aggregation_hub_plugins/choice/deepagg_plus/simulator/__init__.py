"""The simulated crowds that the shipped network learns from. No real answers are used.

Each crowd draws its own size, staffing and ways of going wrong, so that the network has to tell
from the answers alone what kind of crowd it faces. `jobs` draws who answers what, `honest` the
answers of workers who try, and `faults` what then goes wrong.

The numbers in these modules are the shares and ranges of those draws. They are chosen to be wide,
and are not estimates. Changing one, or the order of the draws, changes what pretraining gives.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator

from aggregation_hub import Annotations, Choices, Gold, IntArray
from aggregation_hub_plugins.choice.deepagg_plus.simulator.draws import Job, happens
from aggregation_hub_plugins.choice.deepagg_plus.simulator.faults import corrupt, dispute
from aggregation_hub_plugins.choice.deepagg_plus.simulator.honest import choose_model
from aggregation_hub_plugins.choice.deepagg_plus.simulator.jobs import (
    draw_classes,
    draw_staffing,
    draw_truth,
    mislead,
)


def simulate(random: Generator) -> tuple[Annotations[Choices], IntArray]:
    """A crowd that is better than chance, perhaps with some gold, and the truth of every item."""
    job, labels, truth = _draw_answers(random)
    while not _beats_guessing(labels, truth[job.items], job.classes):
        job, labels, truth = _draw_answers(random)
    if 2 < job.classes <= 8 and happens(random, 0.12):
        # As in a multiple-choice test, a label means something else on each item.
        options = random.permuted(np.tile(np.arange(job.classes), (len(truth), 1)), axis=1)
        labels, truth = options[job.items, labels], options[np.arange(len(truth)), truth]
    values = Choices(labels, tuple(map(str, range(job.classes))))
    gold_share = random.uniform(0.02, 0.4) if happens(random, 0.15) else 0.0
    # The last item is never gold, so that there is always something to grade.
    known = np.flatnonzero(random.random(len(truth) - 1) < gold_share)
    item_ids, worker_ids = pd.RangeIndex(job.item_count), pd.RangeIndex(job.worker_count)
    gold = Gold(known, values.with_codes(truth[known]))
    return Annotations("label", item_ids, worker_ids, job.items, job.workers, values, gold), truth  # type: ignore[arg-type]


def _draw_answers(random: Generator) -> tuple[Job, IntArray, IntArray]:
    """A job, the label of each answer, and the truth of each item."""
    classes = draw_classes(random)
    job = Job(classes, *draw_staffing(random, classes))
    truth = draw_truth(random, job)
    model = choose_model(random, classes)
    seen = mislead(random, truth)
    labels = model(random, job, seen)
    if happens(random, 0.3):
        labels = dispute(random, job, seen, labels)
    return job, corrupt(random, job, labels), truth


def _beats_guessing(labels: IntArray, truth: IntArray, classes: int) -> bool:
    """Whether the answers are, class by class, clearly better than guesses."""
    counts = np.bincount(truth, minlength=classes)
    recall = np.bincount(truth, labels == truth, classes)[counts > 0] / counts[counts > 0]
    return bool(min(recall.mean(), (labels == truth).mean()) > 0.07 + 0.95 / classes)
