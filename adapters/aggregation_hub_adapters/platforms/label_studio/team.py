"""The people on a server, and which of them can be expected to answer a project's tasks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

from aggregation_hub import Context, IntArray, quoted, suggest
from aggregation_hub.provisional import TEXT_DTYPE, ReviewPolicy, Roster
from aggregation_hub_adapters.formats.label_studio import BOT_EMAIL, REMOVED_MEMBER
from aggregation_hub_adapters.platforms.label_studio import state
from aggregation_hub_adapters.platforms.label_studio.client import Client, Json
from aggregation_hub_adapters.platforms.label_studio.pull import Snapshot

ABSENT_AFTER = timedelta(days=7)
"""The longest that a task waits for someone who has stopped working."""
_OFFERS_PER_ANSWER = 2
"""A task that people keep skipping, or leaving blank, does not go round the whole team."""


@dataclass(frozen=True)
class Members:
    """The users of a server's organization, by id."""

    emails: Mapping[int, str]
    """Also of those who have left, if an earlier run saw them. Their decisions must stand."""
    present: Mapping[int, str]
    """The emails of the people who have not left."""
    active: Sequence[int]
    """Those of them who have joined, logged in or changed anything lately."""


def read_members(client: Client, context: Context) -> Members:
    users = [user for user in client.get("users/") if user["email"] != REMOVED_MEMBER]
    kept = state.recall("members", context) or {}
    earlier = kept.get(client.url, {})
    emails = earlier | {str(user["id"]): user["email"] for user in users}
    if emails != earlier:
        state.keep("members", kept | {client.url: emails}, context)
    people = [user for user in users if user["email"] != BOT_EMAIL]
    return Members(
        emails={int(number): email for number, email in emails.items()},
        present={user["id"]: user["email"] for user in people},
        active=sorted(user["id"] for user in people if _is_recent(user.get("last_activity"))),
    )


@dataclass(frozen=True, eq=False)
class Team(Roster):
    """Every member may take any task, but a task is kept open only for those likely to come."""

    regulars: Collection[str] = ()
    """Those who have worked on the project lately."""
    reserves: Collection[str] = ()
    """Other active members. They count only while the regulars are too few for an extra answer."""
    overlap: int = 1

    def workers_left(self, items: "pd.Index[str]", policy: ReviewPolicy) -> IntArray:
        regulars = pd.Index(sorted(self.regulars), dtype=TEXT_DTYPE)
        are_enough = (~policy.are_reviewers(regulars)).sum() > self.overlap
        expected = {*self.regulars, *(() if are_enough else self.reserves)}
        left = Roster(expected, self.served).workers_left(items, policy)
        offers = self.served["item"].value_counts().reindex(items, fill_value=0)
        return np.where(offers < _OFFERS_PER_ANSWER * policy.max_answers, left, 0)


def team_of(
    snapshots: Sequence[Snapshot],
    origins: pd.DataFrame,
    members: Members,
    named: Sequence[str],
    context: Context,
) -> Team:
    """Who has seen which item, and who is expected to go on: the `named`, if there are any."""
    item_of = dict(zip(origins["task"], origins.index, strict=True))
    served: set[tuple[str, str]] = set()
    latest: dict[int, str] = {}
    for task in (task for each in snapshots for task in each.tasks if task["id"] in item_of):
        # The stream offers nobody a task that has an annotation of theirs, whatever became of it.
        for annotation in task["annotations"]:
            if (user := annotation["completed_by"]) in members.present:
                served.add((item_of[task["id"]], members.present[user]))
                latest[user] = max(latest.get(user, ""), annotation["created_at"])
    regulars = [members.present[user] for user, when in latest.items() if _is_recent(when)]
    creators = {_creator(each.project) for each in snapshots}
    reserves = [members.present[user] for user in members.active if user not in creators]
    return Team(
        workers=list(members.present.values()),
        served=pd.DataFrame(sorted(served), columns=["item", "worker"], dtype=TEXT_DTYPE),
        regulars=_members_among(named, members, context) if named else regulars,
        reserves=() if named else reserves,
        overlap=max(each.project["maximum_annotations"] for each in snapshots),
    )


def _members_among(named: Sequence[str], members: Members, context: Context) -> set[str]:
    emails = {email.lower(): email for email in members.present.values()}
    for name in named:
        if name.lower() not in emails:
            context.warn(f"The annotator {quoted(name)} is no member. {suggest(name, emails)}")
    return {emails[name.lower()] for name in named if name.lower() in emails}


def _creator(project: Json) -> int | None:
    return (project.get("created_by") or {}).get("id")


def _is_recent(when: str | None) -> bool:
    return when is not None and datetime.now(UTC) - datetime.fromisoformat(when) < ABSENT_AFTER
