"""The default for spans."""

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    TIE_TOLERANCE,
    Aggregator,
    Annotations,
    Consensus,
    Context,
    IntArray,
    Spans,
)
from aggregation_hub_plugins.proposals.detection import detect, worth_keeping
from aggregation_hub_plugins.proposals.marks import Proposals, encode
from aggregation_hub_plugins.proposals.rivals import weigh_rivals
from aggregation_hub_plugins.spans.drawn import Bare, decide, propose

_WRONG_ENDS = 4
"""Either end of a span can be too early or too late."""


class Auto(Aggregator[Spans]):
    """Asks whether something is there, then where it starts and ends, then what it is.

    Overlapping spans are versions of one thing, unless a worker drew both. Each worker has a miss
    rate, a rate of invention, and an accuracy on ends and on labels. Their weight is the product
    of those accuracies and of their F1 at finding things.
    """

    name = "auto"

    max_iterations: PositiveInt = 500
    """The most steps to take."""

    def aggregate(self, annotations: Annotations[Spans], context: Context) -> Consensus[Spans]:
        spans = propose(annotations)
        things, thing_of = _gather(spans)
        found = detect(
            things,
            encode([label for _, _, label in things.things]),
            things.known(lambda thing, gold: any(_overlap(thing, span[:3]) for span in gold)),
            drawn_freely=True,
            max_iterations=self.max_iterations,
        )
        chances, weights, converged = found.real[thing_of], found.weights, found.converged
        labels = encode([span[2] for span in spans.things])
        for part, options, wrong_options in (
            (slice(0, 2), encode([span[:2] for span in spans.things]), _WRONG_ENDS),
            (slice(2, 3), labels, int(labels.max(initial=0))),
        ):
            known = spans.known(
                lambda span, gold, part=part: any(  # type: ignore[misc]
                    _overlap(span, true[:3]) and span[part] == true[part] for true in gold
                )
            )
            verdict = weigh_rivals(
                thing_of[spans.marked],
                options[spans.marked],
                spans.workers,
                np.where(found.real[thing_of] > 0, known, np.nan)[spans.marked],
                voter_count=annotations.worker_count,
                wrong_options=wrong_options,
                max_iterations=self.max_iterations,
            )
            chances = chances * spans.per_proposal(verdict.chances)
            weights, converged = weights * verdict.accuracy, converged and verdict.converged
        best = np.zeros(len(things))
        np.maximum.at(best, thing_of, chances)
        leads = worth_keeping(spans, chances) & (chances >= best[thing_of] - TIE_TOLERANCE)
        _, first = np.unique(thing_of[leads], return_index=True)
        kept = spans.shares == 1
        kept[np.flatnonzero(leads)[first]] = True
        return decide(
            spans,
            chances,
            kept,
            leads & ~kept,
            weights,
            worker_columns=found.columns,
            converged=converged,
        )


def _gather(spans: Proposals[Bare]) -> tuple[Proposals[Bare], IntArray]:
    """The things that spans are versions of, each named by its most drawn, and each span's thing."""
    votes = spans.votes().astype(int)
    drawn_by = [set(answers.tolist()) for answers in np.split(spans.answers, np.cumsum(votes)[:-1])]
    seeds: list[int] = []
    thing_of = np.zeros(len(spans), dtype=np.int64)
    for item in spans.by_item(votes > 0):
        for run in _overlapping_runs(spans, item):
            first = len(seeds)
            for index in sorted(run, key=lambda index: -votes[index]):
                for seed in seeds[first:]:
                    if _overlap(spans.things[index], spans.things[seed]) and drawn_by[
                        index
                    ].isdisjoint(drawn_by[seed]):
                        thing_of[index] = thing_of[seed]
                        break
                else:
                    thing_of[index] = len(seeds)
                    seeds.append(index)
    size = len(spans.annotations)
    marked, answers = np.divmod(np.unique(thing_of[spans.marked] * size + spans.answers), size)
    names = [spans.things[seed] for seed in seeds]
    return Proposals(spans.annotations, names, spans.items[seeds], answers, marked), thing_of


def _overlapping_runs(spans: Proposals[Bare], item: list[int]) -> list[list[int]]:
    """An item's spans, cut wherever none reaches across, so that long texts stay fast."""
    runs: list[list[int]] = []
    reach = -1
    for index in item:
        start, end, _ = spans.things[index]
        if start >= reach:
            runs.append([])
        runs[-1].append(index)
        reach = max(reach, end)
    return runs


def _overlap(one: Bare, other: Bare) -> bool:
    return one[0] < other[1] and other[0] < one[1]
