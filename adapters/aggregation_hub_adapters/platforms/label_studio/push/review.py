"""The project settings that show our score without pre-filling, and the "Needs review" tab."""

from functools import partial

from aggregation_hub import Change, quoted
from aggregation_hub_adapters.formats.label_studio import MODEL_VERSION
from aggregation_hub_adapters.platforms.label_studio import state
from aggregation_hub_adapters.platforms.label_studio.client import Client, Json, Refused
from aggregation_hub_adapters.platforms.label_studio.push import tabs
from aggregation_hub_adapters.platforms.label_studio.push.target import Target

TITLE = "Needs review"
DOUBTFUL_BELOW = 0.9

# These go in one request: turning pre-filling off by itself also clears the model.
_SETTINGS = {"model_version": MODEL_VERSION, "show_collab_predictions": False}
_BY_US = {
    "filter": "filter:tasks:predictions_model_versions",
    "operator": "contains",
    "type": "List",
    "value": [MODEL_VERSION],
}
_DOUBTFUL = {
    "filter": "filter:tasks:predictions_score",
    "operator": "less",
    "type": "Number",
    "value": DOUBTFUL_BELOW,
}


def describe(project: Json, *, requested: bool) -> str:
    """A sentence on what annotators are pre-filled with, and whether the score column works."""
    name, model = f"Project {project['id']}", _prefilled_from(project)
    if settings(project) == _SETTINGS:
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
    return _prefilled_from(project) == MODEL_VERSION


def plan(target: Target) -> list[Change]:
    changes = []
    if settings(target.snapshot.project) != _SETTINGS:
        description = f"project {target.id}: settings that show the score and pre-fill nothing"
        changes.append(Change(description, partial(_change_settings, target)))
    present = tabs.read(target.client, target.id)
    # Label Studio makes a project's first tab when someone opens it, unless ours is there by then.
    if not present:
        changes.append(
            Change(f'project {target.id}: the tab "Default"', partial(_add_default, target))
        )
    # The team may adjust the tab, so one that exists is left alone.
    if not any(map(_is_ours, present)):
        changes.append(Change(f'project {target.id}: the tab "{TITLE}"', partial(_add_tab, target)))
    return changes


def plan_removal(target: Target) -> list[Change]:
    before = _before(target)
    changes = [
        Change(
            f"project {target.id}: the tab {quoted(tab['data'].get('title', ''))}",
            partial(target.client.delete, f"dm/views/{tab['id']}/"),
        )
        for tab in tabs.read(target.client, target.id)
        if _is_ours(tab) or (tab["id"] == before.get("default_tab") and _is_plain(tab))
    ]
    if "settings" in before and settings(target.snapshot.project) == _SETTINGS:
        description = f"project {target.id}: the hub's prediction settings, for the earlier ones"
        changes.append(Change(description, partial(_restore, target, before["settings"])))
    return changes


def has_tab(client: Client, number: int) -> bool:
    return any(map(_is_ours, tabs.read(client, number)))


def settings(project: Json) -> Json:
    """The two settings that decide what people see of predictions."""
    return {key: project[key] for key in _SETTINGS}


def _prefilled_from(project: Json) -> str | None:
    return project["model_version"] if project["show_collab_predictions"] else None


def _is_ours(tab: Json) -> bool:
    """The editor drops keys that it does not know from a tab, so a filter has to be the mark."""
    return tab["data"].get("title") == TITLE and any(
        (each["filter"], each["value"]) == (_BY_US["filter"], _BY_US["value"])
        for each in tabs.filters(tab)
    )


def _is_plain(tab: Json) -> bool:
    return tab["data"].get("title") == "Default" and not tabs.filters(tab)


def _change_settings(target: Target) -> None:
    _note(target, settings=settings(target.snapshot.project))
    target.client.call("PATCH", f"projects/{target.id}/", _SETTINGS)


def _restore(target: Target, earlier: Json) -> None:
    restore = partial(target.client.call, "PATCH", f"projects/{target.id}/")
    try:
        restore(earlier | {"model_version": earlier["model_version"] or ""})
    except Refused:  # The earlier model has no predictions any more.
        restore(earlier | {"model_version": ""})


def _add_default(target: Target) -> None:
    _note(target, default_tab=tabs.add(target.client, target.id, "Default"))


def _add_tab(target: Target) -> None:
    tabs.add(
        target.client,
        target.id,
        TITLE,
        shown=("id", "total_annotations", "annotators", "predictions_score"),
        filters={"conjunction": "and", "items": [_BY_US, _DOUBTFUL]},
        ordering=["tasks:predictions_score"],
    )


def _before(target: Target) -> Json:
    """What `unsync` cannot tell from the project itself."""
    kept = state.recall(f"before-{target.id}", target.context) or {}
    return kept if kept.get("created_at") == target.snapshot.project["created_at"] else {}


def _note(target: Target, **facts: object) -> None:
    identity = {"created_at": target.snapshot.project["created_at"]}
    state.keep(f"before-{target.id}", _before(target) | identity | facts, target.context)
