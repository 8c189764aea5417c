"""The two project settings that show our score without pre-filling anyone's answer."""

from functools import partial

from aggregation_hub import Change, quoted
from aggregation_hub_adapters.formats.label_studio import MODEL_VERSION
from aggregation_hub_adapters.platforms.label_studio.client import Json, Refused
from aggregation_hub_adapters.platforms.label_studio.push import earlier
from aggregation_hub_adapters.platforms.label_studio.push.target import Target

# These go in one request: turning pre-filling off by itself also clears the model.
_SETTINGS = {"model_version": MODEL_VERSION, "show_collab_predictions": False}


def describe(project: Json, *, requested: bool) -> str:
    """A sentence on what annotators are pre-filled with, and whether the score column works."""
    name, model = f"Project {project['id']}", prefilled_from(project)
    if current(project) == _SETTINGS:
        return f"{name} shows the consensus's confidence as its score, and pre-fills nothing."
    if model == MODEL_VERSION:
        now = f"{name} pre-fills the consensus for annotators, which sways their answers."
    elif model:
        now = f"{name} pre-fills annotators' answers from the model {quoted(model)}."
    else:
        now = f"{name} pre-fills nothing."
    who = "A run will" if requested else "Set `review: true` on the sink to"
    what = "turn that off" if model else 'show confidence as its score and add a "Needs review" tab'
    return f"{now} {who} {what}."


def prefills_consensus(project: Json) -> bool:
    return prefilled_from(project) == MODEL_VERSION


def plan(target: Target) -> list[Change]:
    if current(target.snapshot.project) == _SETTINGS:
        return []
    description = f"project {target.id}: settings that show the score and pre-fill nothing"
    return [Change(description, partial(_change, target))]


def plan_removal(target: Target) -> list[Change]:
    before = earlier.recall(target).get("settings")
    if before is None or current(target.snapshot.project) != _SETTINGS:
        return []
    description = f"project {target.id}: the hub's prediction settings, for the earlier ones"
    return [Change(description, partial(_restore, target, before))]


def current(project: Json) -> Json:
    """The two settings that decide what people see of predictions."""
    return {key: project[key] for key in _SETTINGS}


def prefilled_from(project: Json) -> str | None:
    """The model whose predictions annotators start from, if any."""
    return project["model_version"] if project["show_collab_predictions"] else None


def _change(target: Target) -> None:
    # Only the first note is of the team's own settings. Later ones would hold a part of ours.
    if "settings" not in earlier.recall(target):
        earlier.note(target, settings=current(target.snapshot.project))
    target.client.call("PATCH", f"projects/{target.id}/", _SETTINGS)


def _restore(target: Target, before: Json) -> None:
    restore = partial(target.client.call, "PATCH", f"projects/{target.id}/")
    try:
        restore(before | {"model_version": before["model_version"] or ""})
    except Refused:  # The earlier model has no predictions any more.
        restore(before | {"model_version": ""})
