"""A note of how a project was before the first sync, for what `unsync` cannot tell from it."""

from functools import partial

from aggregation_hub import Change
from aggregation_hub_adapters.platforms.label_studio import state
from aggregation_hub_adapters.platforms.label_studio.client import Json
from aggregation_hub_adapters.platforms.label_studio.push.target import Target


def recall(target: Target) -> Json:
    kept = state.recall(f"before-{target.id}", target.context) or {}
    return kept if kept.get("created_at") == target.snapshot.project["created_at"] else {}


def note(target: Target, **facts: object) -> None:
    identity = {"created_at": target.snapshot.project["created_at"]}
    state.keep(f"before-{target.id}", recall(target) | identity | facts, target.context)


def plan_removal(target: Target) -> list[Change]:
    """A later sync must start from how the project is by then."""
    forget = partial(state.forget, f"before-{target.id}", target.context)
    description = f"project {target.id}: the hub's note of how it was"
    return [Change(description, forget)] if recall(target) else []
