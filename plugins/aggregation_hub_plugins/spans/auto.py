"""The default for spans."""

from collections.abc import Callable
from itertools import chain
from operator import attrgetter

import numpy as np
from pydantic import PositiveInt

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Consensus,
    Context,
    FloatArray,
    Span,
    Spans,
)
from aggregation_hub.provisional import expand, overlaps_between
from aggregation_hub_plugins.regions.blockwise import combine, encode
from aggregation_hub_plugins.regions.conclusion import Draft, conclude
from aggregation_hub_plugins.regions.confusions import Labelling, weigh_labels
from aggregation_hub_plugins.regions.cutoff import best_cutoff, worth_keeping
from aggregation_hub_plugins.regions.detection import Found, detect
from aggregation_hub_plugins.regions.marks import Proposals
from aggregation_hub_plugins.regions.rivals import Votes, weigh_rivals
from aggregation_hub_plugins.regions.survey import Candidates
from aggregation_hub_plugins.spans.drawn import keep, propose
from aggregation_hub_plugins.spans.versions import Versions, gather_versions

_WRONG_ENDS = 4
"""Either end of a span can be too early or too late."""
_ends = attrgetter("start", "end")
_label = attrgetter("label")


class Auto(BlockwiseAggregator[Spans]):
    """Asks whether something is there, then where it starts and ends, then what it is.

    Overlapping spans are versions of one thing, unless workers draw such spans together. Each
    worker has a miss rate, a rate of invention, an accuracy on ends, and labels that they confuse.
    Their weight is the product of their F1 at finding things and their accuracy on ends and labels.
    """

    name = "auto"
    needs_all_labels = False

    max_iterations: PositiveInt = 500
    """The most steps to take."""

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Spans]], context: Context
    ) -> Blocks[Consensus[Spans]]:
        versions, steps = gather_versions(blocks.map(propose)), self.max_iterations
        detection = detect(versions.map(_candidates), drawn_freely=True, max_iterations=steps)
        ends = weigh_rivals(
            versions.map(_votes_on_ends),
            voter_count=blocks.shape.worker_count,
            max_iterations=steps,
        )
        labels = weigh_labels(versions.map(_labelling), max_iterations=steps)
        chances = combine(_chances, versions, detection.found, ends.chances, labels.chances)
        weights = detection.weights * ends.accuracy * labels.accuracy
        drafts = combine(
            _draft, versions, detection.found, chances, cutoff=best_cutoff(chances), weights=weights
        )
        return conclude(
            drafts,
            weights,
            worker_columns=detection.columns,
            converged=detection.converged and ends.converged and labels.converged,
        )


def _candidates(versions: Versions) -> Candidates:
    things = versions.things
    return Candidates(things, [thing.label for thing in things.things], _touches_gold(things))


def _votes_on_ends(versions: Versions) -> Votes:
    spans = versions.spans
    ends = encode([_ends(span) for span in spans.things])[spans.marked]
    things = versions.thing_of[spans.marked]
    return Votes(things, ends, spans.workers, _known(spans, _ends), _WRONG_ENDS)


def _labelling(versions: Versions) -> Labelling:
    spans = versions.spans
    labels = [spans.things[index].label for index in spans.marked.tolist()]
    return Labelling(versions.thing_of[spans.marked], labels, spans.workers, _known(spans, _label))


def _chances(versions: Versions, found: Found, ends: FloatArray, labels: FloatArray) -> FloatArray:
    """For each span, the chance that its thing is real and has its ends and its label."""
    return found.real[versions.thing_of] * versions.spans.per_proposal(ends * labels)


def _draft(
    versions: Versions, found: Found, chances: FloatArray, cutoff: float, weights: FloatArray
) -> Draft:
    kept, tied = versions.choose(chances, worth_keeping(versions.spans, chances, cutoff))
    return keep(versions.spans, kept, tied, weights)._replace(chances=chances, missed=found.missed)


def _touches_gold(spans: Proposals[Span]) -> FloatArray:
    """For each span, whether it overlaps a gold span, or NaN if its item has no gold."""
    touches = np.where(np.isin(spans.items, spans.annotations.known.items), 0.0, np.nan)
    touches[[index for index, _ in _with_gold(spans)]] = 1
    return touches


def _known(spans: Proposals[Span], part: Callable[[Span], object]) -> FloatArray:
    """For each mark that overlaps a gold span, whether it has this part right, and else NaN."""
    right = np.full(len(spans), np.nan)
    for index, true in _with_gold(spans):
        right[index] = right[index] == 1 or part(spans.things[index]) == part(true)
    return right[spans.marked]


def _with_gold(spans: Proposals[Span]) -> list[tuple[int, Span]]:
    """Each span's position, with each gold span that it overlaps."""
    gold, offsets = spans.annotations.known, spans.offsets
    groups = [spans.things[offsets[item] : offsets[item + 1]] for item in gold.items.tolist()]
    found = overlaps_between(spans.annotations.values, groups, list(gold.values))
    indices, true = expand(offsets, gold.items)[1], list(chain.from_iterable(gold.values))
    return list(zip(indices[found.one].tolist(), map(true.__getitem__, found.other), strict=True))
