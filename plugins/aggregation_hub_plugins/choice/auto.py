"""The default for choices."""

from dataclasses import replace
from functools import partial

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
from aggregation_hub_plugins.choice.hedging import caution, hedge
from aggregation_hub_plugins.choice.independence import fit_textbook
from aggregation_hub_plugins.choice.informed import informed
from aggregation_hub_plugins.choice.majority import Majority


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
        return _aggregate(blocks, context).map(_with_note, _explain(blocks.shape))


def _aggregate(
    blocks: Blocks[Annotations[Choices]], context: Context
) -> Blocks[Consensus[Choices]]:
    if len(blocks.shape.labels) < 2:
        return Majority().aggregate_blocks(blocks, context)
    states, model = infer(FORMAT.read(SHIPPED), blocks, consult=_consults(blocks.shape))
    hedged = states.map(hedge, caution(states, model.correlation))
    textbook = fit_textbook(states)
    return decide(hedged.zip(textbook.states).map(_blend, textbook.credence), model)


def _blend(both: tuple[State, State], credence: float) -> State:
    (layout, hedged), (_, textbook) = both
    return State(layout, (1 - credence) * hedged + credence * textbook)


def _consults(shape: Shape) -> bool:
    # Three workers' answers cannot tell a class's subtypes from the classes themselves.
    return shape.worker_count > 3 and can_consult(shape)


def _explain(shape: Shape) -> str:
    if len(shape.labels) < 2:
        return "auto had nothing to decide: every answer is the same."
    if shape.answer_count == shape.item_count:
        return "auto kept each item's only answer. Without overlap, the confidence is a guess."
    if _consults(shape):
        return "auto ran deepagg_plus, with ebcc as its second opinion."
    return "auto ran deepagg_plus alone, as the crowd is too small for ebcc's second opinion."


def _with_note(consensus: Consensus[Choices], note: str) -> Consensus[Choices]:
    return replace(consensus, notes=(note,))
