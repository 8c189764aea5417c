"""The default for spans."""

from collections.abc import Callable
from operator import attrgetter

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import Aggregator, Annotations, Consensus, Context, FloatArray, Span, Spans
from aggregation_hub_plugins.regions.confusions import weigh_labels
from aggregation_hub_plugins.regions.detection import detect, worth_keeping
from aggregation_hub_plugins.regions.marks import Proposals, encode
from aggregation_hub_plugins.regions.rivals import weigh_rivals
from aggregation_hub_plugins.spans.drawn import keep, propose
from aggregation_hub_plugins.spans.versions import Versions

_WRONG_ENDS = 4
"""Either end of a span can be too early or too late."""
_ends = attrgetter("start", "end")
_label = attrgetter("label")


class Auto(Aggregator[Spans]):
    """Asks whether something is there, then where it starts and ends, then what it is.

    Overlapping spans are versions of one thing, unless workers draw such spans together. Each
    worker has a miss rate, a rate of invention, an accuracy on ends, and labels that they confuse.
    Their weight is the product of their F1 at finding things and their accuracy on ends and labels.
    """

    name = "auto"

    max_iterations: PositiveInt = 500
    """The most steps to take."""

    def aggregate(self, annotations: Annotations[Spans], context: Context) -> Consensus[Spans]:
        spans = propose(annotations)
        versions = Versions.of(spans)
        things, thing_of = versions.things, versions.thing_of
        found = detect(
            things,
            encode([thing.label for thing in things.things]),
            _touches_gold(things),
            drawn_freely=True,
            max_iterations=self.max_iterations,
        )
        ends = weigh_rivals(
            thing_of[spans.marked],
            encode([_ends(span) for span in spans.things])[spans.marked],
            spans.workers,
            _known(spans, _ends),
            voter_count=annotations.worker_count,
            wrong_options=_WRONG_ENDS,
            max_iterations=self.max_iterations,
        )
        labels = weigh_labels(
            thing_of[spans.marked],
            encode([span.label for span in spans.things])[spans.marked],
            spans.workers,
            _known(spans, _label),
            worker_count=annotations.worker_count,
            max_iterations=self.max_iterations,
        )
        chances = found.real[thing_of] * spans.per_proposal(ends.chances * labels.chances)
        kept, tied = versions.choose(chances, worth_keeping(spans, chances))
        return keep(
            spans,
            kept,
            confidence=spans.confidence(chances, kept, found.missed),
            tied=tied,
            weights=found.weights * ends.accuracy * labels.accuracy,
            worker_columns=found.columns,
            converged=found.converged and ends.converged and labels.converged,
        )


def _touches_gold(spans: Proposals[Span]) -> FloatArray:
    """For each span, whether it overlaps a gold span, or NaN if its item has no gold."""
    overlap = spans.annotations.values.overlap
    return spans.known(lambda span, gold: any(overlap(span, true) for true in gold))


def _known(spans: Proposals[Span], part: Callable[[Span], object]) -> FloatArray:
    """For each mark that overlaps a gold span, whether it has this part right, and else NaN."""
    overlap = spans.annotations.values.overlap
    right = spans.known(
        lambda span, gold: any(overlap(span, true) and part(span) == part(true) for true in gold)
    )
    return np.where(_touches_gold(spans) == 1, right, np.nan)[spans.marked]
