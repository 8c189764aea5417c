"""Algorithm 1: from the majority's answer sheet to a fixed point."""

from scipy.special import expit

from aggregation_hub import Annotations, Choices, Consensus
from aggregation_hub_plugins.deepagg.features import answer_sheet, describe
from aggregation_hub_plugins.deepagg.networks import Networks, SecondBlock
from aggregation_hub_plugins.tally import Tally


def refine(
    annotations: Annotations[Choices], networks: Networks, block: SecondBlock, max_iterations: int
) -> Consensus[Choices]:
    """Applies both blocks in turn, until they give a sheet that they have been given before."""
    tally = Tally.of(annotations)
    sheet = answer_sheet(tally, tally.votes())
    seen: list[int] = []
    while len(seen) < max_iterations and hash(sheet.tobytes()) not in seen:
        seen.append(hash(sheet.tobytes()))
        success = networks.success(tally, describe(tally, sheet))
        chances = networks.chances(tally, success, block)
        sheet = answer_sheet(tally, chances.of_candidates)
    features = describe(tally, sheet)
    return chances.decide(
        annotations.sum_by_worker(expit(success)) / annotations.answers_per_worker,
        converged=hash(sheet.tobytes()) in seen,
        worker_columns={"ability": features.ability[:, 0]},
        item_columns={"difficulty": features.difficulty[:, 0]},
    )
