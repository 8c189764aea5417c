"""The templates, and the filters that word figures for them."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from aggregation_hub import counted

if TYPE_CHECKING:
    import jinja2

GENERATOR = '<meta name="generator" content="Aggregation Hub">'
"""Near the top of every page, so that a later run knows which files are its own."""


def template(name: str) -> "jinja2.Template":
    return _environment().get_template(name)


@cache
def asset(name: str) -> str:
    """A style sheet or a script, which a page includes as it is."""
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        optimized=False,  # Compiling costs more than it saves.
        bytecode_cache=jinja2.FileSystemBytecodeCache(),  # Saves a tenth of a small run.
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "short": shorten,
        "counted": counted,
        "number": "{:,}".format,
        "percent": percent,
        "decimal": "{:z.2f}".format,
        "general": "{:.6g}".format,
    }
    environment.globals |= {"asset": asset, "generator": GENERATOR}
    return environment


def within(max_length: int, parts: Iterable[str]) -> Iterator[str]:
    """The first parts, up to the one that uses up the room.

    >>> list(within(3, ["ab", "cd", "ef"]))
    ['ab', 'cd']
    """
    for part in parts:
        yield part
        if (max_length := max_length - len(part)) <= 0:
            return


def shorten(text: object, limit: int = 60) -> str:
    """At most `limit` characters.

    >>> shorten("annotation", 5)
    'anno…'
    """
    whole = str(text)
    return whole if len(whole) <= limit else f"{whole[: limit - 1]}…"


def percent(share: float) -> str:
    """A share that never rounds to all or nothing.

    >>> percent(0.999), percent(1.0), percent(0.001)
    ('>99%', '100%', '<1%')
    """
    return ">99%" if 0.99 < share < 1 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"
