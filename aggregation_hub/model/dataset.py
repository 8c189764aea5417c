"""What a source reads."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from aggregation_hub.model.annotations import Annotations
from aggregation_hub.model.form import Condition, Display
from aggregation_hub.model.review import Roster


@dataclass(frozen=True, eq=False)
class Dataset:
    """The answers to each question, and what sinks need to know beside them."""

    description: str
    """What was read, to follow "from" in the summary: "batch.csv, a long table"."""
    questions: Sequence[Annotations[Any]]
    items: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The item table: each item's own data, such as its text, indexed by item id."""
    origins: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Where items came from, indexed by item id: `project`, `task` and, if known, a `url`.

    An item that was joined from several projects has a row for each.
    """
    workers: pd.DataFrame = field(default_factory=pd.DataFrame)
    """More columns for the workers table, such as a pseudonym, indexed by worker id."""
    predictions: Sequence[Annotations[Any]] = ()
    """Answers by models, which are scored against the consensus and have no vote in it."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Rows left out before they were split into questions, by reason."""
    details: object = None
    """Anything that the source wants to hand to a sink of its own. The host does not read it."""
    roster: Roster | None = None
    """Who is left to answer each item. Without it, someone is always taken to be."""
    displays: Mapping[str, Display] = field(default_factory=dict)
    """How workers saw each question, where that is known."""
    conditions: Mapping[str, Sequence[Condition]] = field(default_factory=dict)
    """For each question that is not always asked, what must all hold for it to be.

    It gets a consensus only on the items where the other questions' consensus meets them.
    """
    comments: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["item", "worker", "question", "text"])
    )
    """Free text that workers left beside their answers. `question` names the box that held it."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """Where the source found the `item`, `worker`, `question` and `label`, in words for people."""
    fetch_media: Callable[[str, int], bytes | None] | None = None
    """Fetches a file that the items' data links to, and stops reading after so many bytes.

    It gives None for an address that is not the source's own, and raises `OSError` on a failure.
    """
