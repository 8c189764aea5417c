"""The key `review` of the first spec that `init` writes, whatever its source."""

import json
from collections.abc import Sequence

from aggregation_hub.model.review import DEFAULT_TARGET, suggested_audit

_NOBODY = "reviewers: []"


def draft_review(item_count: int, *lines: str) -> str:
    """The YAML of a review loop with an audit of a fitting size, and any more `lines` under it."""
    audit = f"audit: {suggested_audit(item_count)}"
    keys = [
        f"{_NOBODY:<26} # their latest answer on an item is final",
        f"{f'target: {DEFAULT_TARGET}':<26} # how often the settled labels are to be right",
        f"{audit:<26} # this share of all items goes to a reviewer, as a random check",
        *lines,
    ]
    return "\n  ".join(["review:", *keys])


def with_reviewers(spec: str, reviewers: Sequence[str]) -> str:
    """A source's draft with these reviewers in it. One that has no review loop is given one."""
    if f"\n  {_NOBODY}" not in spec:
        spec = f"{spec.rstrip()}\n{draft_review(item_count=0)}\n"
    names = json.dumps(list(reviewers), ensure_ascii=False).replace("${", "$${")
    return spec.replace(f"\n  {_NOBODY:<26}", f"\n  {f'reviewers: {names}':<26}", 1)
