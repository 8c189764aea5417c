"""Labels and items as a reader wants to see them: short, and without JSON."""

from collections import Counter
from typing import Any

from aggregation_hub import Dataset, Values

_MAX_FIELDS = 3


def shorten(text: object, limit: int = 60) -> str:
    """At most `limit` characters.

    >>> shorten("annotation", 5)
    'anno…'
    """
    whole = str(text)
    return whole if len(whole) <= limit else f"{whole[: limit - 1]}…"


def show_label(values: Values[Any], label: Any, texts: list[str]) -> str:
    """One label. A span shows its own words if the item has just one text that can hold it."""
    match values.kind:
        case "multilabel":
            parts = list(label)
        case "taxonomy":
            parts = [" > ".join(path) for path in label]
        case "boxes":
            counts = Counter(box.label for box in label)
            parts = [f"{count} {name}" for name, count in sorted(counts.items())]
        case "spans":
            fits = [text for text in texts if all(span.end <= len(text) for span in label)]
            parts = [
                f"{fits[0][start:end] if len(fits) == 1 else f'{start}-{end}'} [{name}]"
                for start, end, name, _ in label
            ]
        case "number" | "rating":
            parts = [f"{label:.6g}"]
        case _:
            parts = [label]
    return shorten(", ".join(parts), 110) or "(nothing)"


def item_fields(dataset: Dataset, items: list[str]) -> dict[str, dict[str, str]]:
    """Each item's longest few fields, which are the likeliest to be what the workers saw."""
    fields: dict[str, dict[str, str]] = {item: {} for item in items}
    if dataset.items.empty:
        return fields
    for item, row in dataset.items[dataset.items.index.isin(items)].iterrows():
        texts = {str(name): str(cell) for name, cell in row.dropna().items() if str(cell)}
        longest = sorted(texts, key=lambda name: -len(texts[name]))[:_MAX_FIELDS]
        fields[str(item)] = {name: text for name, text in texts.items() if name in longest}
    return fields


def task_links(dataset: Dataset, items: list[str]) -> dict[str, str]:
    """Each item's address on the web. Any other scheme, such as javascript:, is not a link."""
    if "url" not in dataset.origins:
        return {}
    urls = dataset.origins["url"].dropna()
    return {
        str(item): url
        for item, url in urls[urls.index.isin(items)].iloc[::-1].items()
        if url.lower().startswith(("http://", "https://")) and len(url) <= 500
    }
