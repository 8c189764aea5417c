"""The default for choices."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

from aggregation_hub import (
    Annotations,
    Blocks,
    BlockwiseAggregator,
    Choices,
    Consensus,
    Context,
    Shape,
)
from aggregation_hub_plugins.choice.deepagg_plus.layout import can_consult
from aggregation_hub_plugins.choice.deepagg_plus.network import FORMAT
from aggregation_hub_plugins.choice.deepagg_plus.prediction import SHIPPED, decide, infer
from aggregation_hub_plugins.choice.deepagg_plus.refinement import State
from aggregation_hub_plugins.choice.deepagg_plus.workers import WorkerModel
from aggregation_hub_plugins.choice.hedging import (
    Dependence,
    Design,
    caution,
    hedge,
    measure_dependence,
)
from aggregation_hub_plugins.choice.independence import Textbook, fit_textbook
from aggregation_hub_plugins.choice.informed import informed
from aggregation_hub_plugins.choice.majority import Majority

STOPS_EARLY_FROM = 500_000
"""In answers. On fewer, all the network's steps take only seconds."""
_FEW_DECISIONS = 0.01
"""On a smaller share of the items, decisions hardly move the tests of the crowd."""


class Auto(BlockwiseAggregator[Choices]):
    """Runs deepagg_plus, and hedges its result with the vote and with ebcc's second opinion.

    The more the workers err together, the less the network counts. The confidence is a probability.
    """

    name = "auto"

    embeddings: str | None = None
    """A sentence-transformers model, by name or folder, to read the items' text with."""

    def aggregate(self, annotations: Annotations[Choices], context: Context) -> Consensus[Choices]:
        plain = partial(super().aggregate, context=context)
        return informed(annotations, plain, self.embeddings, context)

    def aggregate_blocks(
        self, blocks: Blocks[Annotations[Choices]], context: Context
    ) -> Blocks[Consensus[Choices]]:
        if len(blocks.shape.labels) < 2:
            note = "auto had nothing to decide: every answer is the same."
            return Majority().aggregate_blocks(blocks, context).map(_with_note, note)
        opinions = Opinions.of(blocks)
        return opinions.combine(Design()).map(_with_note, _explain(blocks.shape, opinions))


class Opinions(NamedTuple):
    """All that `auto` fits to the answers, before it decides how far to believe each part."""

    states: Blocks[State]
    model: WorkerModel
    dependence: Dependence
    textbook: Textbook

    @classmethod
    def of(cls, blocks: Blocks[Annotations[Choices]]) -> Self:
        """Decided items teach about the workers, but do not say how far to trust each model.

        They were picked for being hard, so they would make any crowd look unlike the textbook's.
        """
        opinions = cls._fit(blocks)
        if blocks.sum(_count_decisions) < _FEW_DECISIONS * blocks.shape.item_count:
            return opinions
        undecided = cls._fit(blocks.map(_without_decisions))
        textbook = opinions.textbook._replace(credence=undecided.textbook.credence)
        return opinions._replace(dependence=undecided.dependence, textbook=textbook)

    @classmethod
    def _fit(cls, blocks: Blocks[Annotations[Choices]]) -> Self:
        states, model = infer(
            FORMAT.read(SHIPPED),
            blocks,
            consult=_consults(blocks.shape),
            seat_ties=True,
            stop_early=blocks.shape.answer_count >= STOPS_EARLY_FROM,
        )
        dependence = measure_dependence(states, model.correlation)
        return cls(states, model, dependence, fit_textbook(states, model.kappa))

    def combine(self, design: Design) -> Blocks[Consensus[Choices]]:
        hedged = hedge(self.states, self.dependence, self.textbook, self.model.kappa, design)
        return decide(hedged, self.model)


def _count_decisions(block: Annotations[Choices]) -> int:
    return len(block.decided) if block.decided else 0


def _without_decisions(block: Annotations[Choices]) -> Annotations[Choices]:
    return replace(block, decided=None)


def _consults(shape: Shape) -> bool:
    # Three workers' answers cannot tell a class's subtypes from the classes themselves.
    return shape.worker_count > 3 and can_consult(shape)


def _explain(shape: Shape, opinions: Opinions) -> str:
    if shape.answer_count == shape.item_count:
        return "auto kept each item's only answer. Without overlap, the confidence is a guess."
    if _consults(shape):
        ran = "auto ran deepagg_plus, with ebcc as its second opinion."
    else:
        ran = "auto ran deepagg_plus alone, as the crowd is too small for ebcc's second opinion."
    if opinions.textbook.credence > 1 / 2:
        return f"{ran} The workers seem to err independently."
    # On few items, chance alone gives some correlation, which is no reason to blame the workers.
    by_chance = max(opinions.textbook.checked_items, 1) ** -0.5
    beyond_chance = opinions.dependence.everywhere - by_chance
    if caution(opinions.dependence._replace(everywhere=beyond_chance), Design()) > 1 / 2:
        return f"{ran} Some workers err together, so the confidence may be too high."
    return ran


def _with_note(consensus: Consensus[Choices], note: str) -> Consensus[Choices]:
    return replace(consensus, notes=(note,))
