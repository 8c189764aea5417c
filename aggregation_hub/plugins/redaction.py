"""Keeps the secrets in plugins' options out of messages."""

from collections.abc import Iterable, Iterator, Mapping

from pydantic import BaseModel, SecretStr

from aggregation_hub.plugins.roles import Plugin

_SHORTEST_SECRET = 4
"""A shorter one would blank out parts of ordinary words, and so give itself away."""


def redact(text: str, plugins: Iterable[Plugin]) -> str:
    """Blanks out every `SecretStr` in the plugins' options, however deep it lies."""
    # The longest goes first, since one secret may begin with another.
    for secret in sorted(_secrets(list(plugins)), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text


def _secrets(option: object) -> Iterator[str]:
    if isinstance(option, SecretStr):
        yield option.get_secret_value().strip()
    elif isinstance(option, BaseModel):
        yield from _secrets(vars(option))
    elif isinstance(option, Mapping):
        yield from _secrets(list(option.values()))
    elif isinstance(option, list | tuple | set | frozenset):
        for member in option:
            yield from _secrets(member)
