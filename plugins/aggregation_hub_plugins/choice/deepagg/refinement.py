"""Algorithm 1: from the majority's answer sheet to a fixed point."""

import numpy as np
import scipy

from aggregation_hub import Annotations, Choices, Consensus, FloatArray
from aggregation_hub_plugins.choice.deepagg.features import answer_sheet, describe
from aggregation_hub_plugins.choice.deepagg.networks import Networks, SecondBlock, wrong_labels
from aggregation_hub_plugins.choice.tally import Tally

_CLEAR_VOTE = 1.0
"""From this weight on, in log-odds against a guess, a vote counts just as the network says."""
_MANY_VOTES = 0.1
"""When more of the votes count against their own label, the refinement can turn a sheet over."""


def refine(
    annotations: Annotations[Choices], networks: Networks, block: SecondBlock, max_iterations: int
) -> Consensus[Choices]:
    """Applies both blocks in turn, until they give a sheet that they have been given before."""
    tally = Tally.of(annotations)
    sheet, wrong = answer_sheet(tally, tally.votes()), wrong_labels(tally)
    # A network that was trained for this kind of crowd is left as it is, unless it plainly fails.
    is_bent = networks.is_general or _inverts(
        networks.success(tally, describe(tally, sheet)), wrong
    )

    def step(sheet: FloatArray) -> tuple[FloatArray, FloatArray]:
        success = networks.success(tally, describe(tally, sheet))
        success = above_chance(success, wrong) if is_bent else success
        return success, answer_sheet(tally, networks.chances(tally, success, block).of_candidates)

    seen: list[int] = []
    while len(seen) < max_iterations and hash(sheet.tobytes()) not in seen:
        seen.append(hash(sheet.tobytes()))
        success, sheet = step(sheet)
    last = hash(sheet.tobytes())
    period = len(seen) - seen.index(last) if last in seen else 0
    # Where there is no fixed point, each sheet of the cycle has the same claim.
    for _ in range(period - 1):
        more, sheet = step(sheet)
        success += more
    success /= max(period, 1)

    chances = networks.chances(tally, success, block)
    features = describe(tally, answer_sheet(tally, chances.of_candidates))
    cycle = f"deepagg went round {period} answer sheets in turn, and took their mean."
    return chances.decide(
        annotations.sum_by_worker(scipy.special.expit(success)) / annotations.answers_per_worker,
        converged=period > 0,
        worker_columns={"ability": features.ability[:, 0]},
        item_columns={"difficulty": features.difficulty[:, 0]},
        notes=(cycle,) if period > 1 else (),
    )


def _inverts(success: FloatArray, wrong_labels: int) -> bool:
    """Whether the first block rates many of the answers below a guess."""
    return bool(np.mean(success < -np.log(wrong_labels)) > _MANY_VOTES)


def above_chance(success: FloatArray, wrong_labels: int) -> FloatArray:
    """The first block's log-odds, bent so that they near those of a guess but never reach them.

    The network is not told how many labels there are. It may give every answer a chance of 0.4,
    which is good among eight labels. Between two, each vote would count against its own label.

    >>> above_chance(np.array([-2.0, 0.0, 1.0, 3.0]), wrong_labels=1).round(2).tolist()
    [0.05, 0.37, 1.0, 3.0]
    """
    of_guess = -np.log(wrong_labels)
    vote = (success - of_guess) / _CLEAR_VOTE
    return np.where(vote < 1, of_guess + _CLEAR_VOTE * np.exp(np.minimum(vote, 1) - 1), success)
