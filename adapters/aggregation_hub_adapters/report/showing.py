"""Labels and items as a reader wants to see them: short, and without JSON."""

from typing import Any

from aggregation_hub import Dataset, Values

_MAX_FIELDS = 3
_MAX_LABEL = 110
_MAX_LINK = 500


def shorten(text: object, limit: int = 60) -> str:
    """At most `limit` characters.

    >>> shorten("annotation", 5)
    'anno…'
    """
    whole = str(text)
    return whole if len(whole) <= limit else f"{whole[: limit - 1]}…"


def show_label(values: Values[Any], label: Any, texts: list[str]) -> str:
    """One label in words. It quotes the item's text if the kind can use just one of `texts`."""
    plain = values.describe(label)
    quoting = [words for text in texts if (words := values.describe(label, text)) != plain]
    return shorten(quoting[0] if len(quoting) == 1 else plain, _MAX_LABEL) or "(nothing)"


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
        if url.lower().startswith(("http://", "https://")) and len(url) <= _MAX_LINK
    }
