"""What `auto` adds to a consensus of the answers: the items' content, and care with models."""

from dataclasses import replace

import numpy as np

from aggregation_hub import Annotations, Choices, Consensus, Context, quoted
from aggregation_hub_plugins.choice.content.joint import with_content
from aggregation_hub_plugins.choice.models.combining import AskPeople, with_models
from aggregation_hub_plugins.choice.support import MAX_PROBABILITIES


def informed(
    annotations: Annotations[Choices], plain: AskPeople, embeddings: str | None, context: Context
) -> Consensus[Choices]:
    """The consensus of all the evidence. `plain` gives that of people's answers alone."""
    has_models, label_count = annotations.is_model.any(), len(annotations.values.labels)
    if embeddings and annotations.content is None:
        context.warn("The option `embeddings` does nothing without --content.")
    if annotations.content is None and not has_models:
        return plain(annotations)
    if label_count < 2:
        return replace(plain(annotations), backed=np.zeros(annotations.item_count, dtype=bool))
    if len(annotations) * label_count > MAX_PROBABILITIES:
        context.warn(
            f"{quoted(annotations.question)} is too large for content and models: its answers "
            f"times its labels are over {MAX_PROBABILITIES:,}. Run it in parts."
        )
        return plain(annotations)

    def ask_people(answers: Annotations[Choices]) -> Consensus[Choices]:
        consensus = plain(answers)
        return with_content(answers, consensus, embeddings) if answers.content else consensus

    if has_models:
        return with_models(annotations, ask_people, embeddings)
    return ask_people(annotations)
