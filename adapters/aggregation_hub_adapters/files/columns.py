"""Finds a table's columns by the names that people give them."""

import re
from collections.abc import Iterable, Mapping, Sequence

from aggregation_hub import InputError, quoted, suggest

_USUAL: Mapping[str, Sequence[str]] = {
    "item": (
        "item task",
        "unit example sample instance document doc object stimulus",
        "id uid key",
        "question subject image img file filename url",
        "text sentence",
    ),
    "worker": (
        "worker annotator rater coder labeler labeller judge performer contributor completedby",
        "user reviewer participant respondent assessor grader evaluator reader voter turker",
        "model llm expert person email",
    ),
    "label": (
        "label answer response annotation vote judgment judgement",
        "rating class category choice score grade decision verdict",
        "value output result tag",
    ),
}
"""Names for each role, in ranks. A name may go on with "id" or "name"."""

_PLATFORMS = ("hitid", "assignmentid", "assignmentworkerid", "assignmentstatus", "leadtime")


def plain(name: str) -> str:
    """A name without its case, spaces and punctuation.

    >>> plain(" Worker_ID")
    'workerid'
    """
    return re.sub(r"[\W_]", "", name.casefold())


def usual_names(role: str) -> list[list[str]]:
    """The ranks of names for `item`, `worker` or `label`."""
    return [rank.split() for rank in _USUAL[role]]


def _stem(name: str) -> str:
    return re.sub(r"(?<=...)(id|name|s)$", "", plain(name))


_KNOWN = {name for role in _USUAL for rank in usual_names(role) for name in rank} | {*_PLATFORMS}


def is_usual(name: str) -> bool:
    """Whether a cell reads like the name of a column that the hub knows."""
    return len(name) < 40 and (plain(name) in _KNOWN or _stem(name) in _KNOWN)


def named(columns: Iterable[str], *names: str) -> str | None:
    """The column with the first of `names` that there is, in any case and spelling."""
    by_plain = {plain(column): column for column in columns}
    return next((by_plain[plain(name)] for name in names if plain(name) in by_plain), None)


def prefixed(columns: Iterable[str], prefix: str) -> list[str]:
    """The columns that start with `prefix`, in any case."""
    return [column for column in columns if column.casefold().startswith(prefix.casefold())]


def matching(columns: Sequence[str], name: str) -> list[str]:
    """The columns that a flag could mean. It may leave out a prefix such as `Answer.`."""
    return (
        [column for column in columns if column == name]
        or [column for column in columns if plain(column) == plain(name) != ""]
        or [c for c in columns if plain(re.sub(r"^\w+[.:]", "", c)) == plain(name) != ""]
    )


def find(columns: Sequence[str], name: str, flag: str) -> str:
    """The column that `flag` names."""
    found = matching(columns, name)
    if not found:
        raise InputError(f"there is no column {quoted(name)} for {flag}. {suggest(name, columns)}")
    if len(found) > 1:
        raise InputError(f"{flag} {name} could mean {listed(found, 'or')}. Spell it exactly.")
    return found[0]


def find_all(columns: Sequence[str], names: Sequence[str], flag: str) -> list[str]:
    """The columns that `flag` names, where a comma separates names unless it is part of one."""
    split = (part for name in names for part in ([name] if name in columns else name.split(",")))
    return list(dict.fromkeys(find(columns, name.strip(), flag) for name in split))


def guess(columns: Sequence[str], role: str, ranks: slice = slice(None)) -> str | None:
    """The column with a usual name for `role`. Two of one rank are an error."""
    for rank in usual_names(role)[ranks]:
        found = [column for column in columns if {plain(column), _stem(column)} & {*rank}]
        if role != "label" and len({_stem(column) for column in found}) == 1:
            found = [column for column in found if plain(column).endswith("id")] or found
        if len(found) > 1:
            raise InputError(
                f"{'two' if len(found) == 2 else len(found)} columns could hold the {role}, "
                f"{listed(found)}. Choose one with --{role}."
            )
        if found:
            return found[0]
    return None


def listed(names: Sequence[str], joiner: str = "and") -> str:
    """Names for a message.

    >>> listed(["a", "b", "c"])
    '"a", "b" and "c"'
    """
    shown = [quoted(name) for name in names[:12]]
    if len(names) > 12:
        shown.append(f"{len(names) - 12:,} more")
    return f"{', '.join(shown[:-1])} {joiner} {shown[-1]}" if len(shown) > 1 else "".join(shown)
