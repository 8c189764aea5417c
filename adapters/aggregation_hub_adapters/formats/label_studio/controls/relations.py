"""Relations: arrows from one region to another. They have a result each, but no control."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aggregation_hub_adapters.formats.label_studio.codec import Result, as_list


def is_relation(result: Result) -> bool:
    """Whether a result is an arrow between two others."""
    return result.get("type") == "relation"


def add_relations(
    regions: Sequence[dict[str, Any]], position_of: Mapping[Any, int], results: Sequence[Result]
) -> None:
    """Puts each relation between two of these regions on the one that it starts from."""
    for result in filter(is_relation, results):
        start, end = (position_of.get(result.get(side)) for side in ("from_id", "to_id"))
        if start is None or end is None:
            continue
        if result.get("direction") == "left":
            start, end = end, start
        arrow = {"to": end} | ({"both_ways": True} if result.get("direction") == "bi" else {})
        labelled = [arrow | {"label": name} for name in as_list(result.get("labels"))]
        regions[start].setdefault("relations", []).extend(labelled or [arrow])


def write_relations(
    regions: Sequence[Mapping[str, Any]], ids: Sequence[str]
) -> Iterator[dict[str, Any]]:
    """A result for each arrow, with all its labels. `ids` are those of the regions' results."""
    labels: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for region, start in zip(regions, ids, strict=True):
        for relation in region.get("relations", ()):
            direction = "bi" if relation.get("both_ways") else "right"
            labels[start, ids[relation["to"]], direction] += as_list(relation.get("label"))
    for (start, end, direction), names in labels.items():
        arrow = {"type": "relation", "from_id": start, "to_id": end, "direction": direction}
        yield arrow | ({"labels": names} if names else {})
