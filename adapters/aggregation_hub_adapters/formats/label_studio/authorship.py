"""Whose answer an annotation is, if it is anyone's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from aggregation_hub_adapters.formats.label_studio.marks import (
    BOT_EMAIL,
    BOT_ID_PREFIX,
    RESULT_ID_PREFIX,
    has_own_results,
)

REMOVED_MEMBER = "Deleted"
"""What the server gives as the email of everyone who has left the organization."""

_QUICKEST_EDIT = timedelta(seconds=0.5)
"""A new annotation's two times are taken one after the other, so they differ a little."""


class Credit(NamedTuple):
    """Whom an annotation counts for."""

    worker: str
    is_decision: bool = False
    is_takeover: bool = False
    """Whether it was another person's, until this one changed it."""


@dataclass
class Authors:
    """Names the users of one project, and credits each annotation to whoever last changed it."""

    emails: Mapping[int, str]
    learnt: dict[str, str] = field(default_factory=dict)
    """Emails by user id, from an export that spells out authors but gives editors by id alone."""

    def credit(self, annotation: Mapping[str, Any], prefill: Any) -> Credit | str:
        """The credit for an annotation, or the reason why it is nobody's answer.

        `prefill` is the results that it started from, or None if they are not known.
        """
        author, editor = annotation.get("completed_by"), annotation.get("updated_by")
        name = self._name(author)
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            return "skipped"
        if _is_rejected(annotation):
            return "rejected"
        if name == BOT_EMAIL or str(annotation.get("unique_id")).startswith(BOT_ID_PREFIX):
            if not is_corrected(annotation):
                return "written by the hub"
            return Credit(self._name(editor or author), is_decision=True)
        if not annotation.get("lead_time"):
            if has_own_results(annotation):
                return "written by the hub"
            if annotation.get("parent_prediction") and prefill in (None, annotation["result"]):
                return "copied from a prediction in bulk"
        if editor and author and _id(editor) != _id(author) and _was_changed(annotation):
            return Credit(self._name(editor), is_takeover=True)
        return Credit(name)

    def _name(self, user: Any) -> str:
        if user is None:
            return "annotator"  # Releases before 1.0 had no accounts.
        email = user.get("email") if isinstance(user, Mapping) else None
        if email and email != REMOVED_MEMBER:
            self.learnt[str(_id(user))] = email
            return str(email)
        return self.emails.get(_id(user), str(_id(user)))


def is_corrected(annotation: Mapping[str, Any]) -> bool:
    """Whether a person has edited an annotation of the bot's.

    The editor adds a lead time, and a script brings results of its own.
    """
    ids = [str(result.get("id")) for result in annotation.get("result") or ()]
    was_replaced = ids and not any(each.startswith(RESULT_ID_PREFIX) for each in ids)
    return bool(annotation.get("lead_time") or (was_replaced and _was_changed(annotation)))


def age(annotation: Mapping[str, Any]) -> int:
    """Ids rise with time, which settles a repeat where the timestamps do not."""
    return number if isinstance(number := annotation.get("id"), int) else 0


def _id(user: Any) -> Any:
    return user.get("id", user.get("email")) if isinstance(user, Mapping) else user


def _was_changed(annotation: Mapping[str, Any]) -> bool:
    """`updated_by` is no proof: it also names whoever posted an annotation on another's behalf."""
    try:
        made = datetime.fromisoformat(annotation["created_at"])
        changed = datetime.fromisoformat(annotation["updated_at"])
    except (KeyError, TypeError, ValueError):
        return False
    return changed - made > _QUICKEST_EDIT


def _is_rejected(annotation: Mapping[str, Any]) -> bool:
    """Only the Enterprise edition has reviews."""
    if action := annotation.get("last_action"):
        return bool(action == "rejected")
    reviews = annotation.get("reviews")
    return bool(reviews) and max(reviews or (), key=age).get("accepted") is False
