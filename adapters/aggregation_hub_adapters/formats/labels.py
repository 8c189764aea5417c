"""Labels as people and programs write them: lists in one cell, other keys, and aliases."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import pandas as pd

from aggregation_hub import Values, as_text
from aggregation_hub.provisional import TEXT_DTYPE, kind_recognising
from aggregation_hub_adapters.formats.cells import parse_list, separates
from aggregation_hub_adapters.formats.numbers import with_decimal_points

DEFAULT_KIND = "choice"
"""What a column is read as if no kind recognises its cells."""
UNLABELLED = "object"
"""The class of all regions, where a project has only one sort and gives them none."""

_SAMPLE = 1_000
"""A column with no list in this many of its first rows is taken to hold none."""
_REGION_KEYS = {
    "startOffset": "start",
    "start_offset": "start",
    "offset": "start",
    "endOffset": "end",
    "end_offset": "end",
    "left": "x",
    "top": "y",
}
"""How MTurk, Toloka and doccano spell a region's keys."""
_OTHER_KEYS = re.compile("|".join(f'"{key}"' for key in (*_REGION_KEYS, "length", "labels")))
_BRACKETED_CLASS = re.compile(r"""\[[^\[\]{}"',]+\]""")
_FRACTIONAL_END = re.compile(r"""(start|end)['"]:\s*\d+\.\d*[1-9]""")


def is_plain_choice(values: Values[Any] | type[Values[Any]]) -> bool:
    """Whether a kind's label is one class, with no order among classes, about a single item."""
    return values.one_class and values.right_or_wrong and not values.on_pairs


def infer_kind(cells: "pd.Series[Any]", separator: str | None) -> str:
    """The first kind that recognises a typical cell. `separator` is the platform's, for lists."""
    return kind_recognising(_typical_label(cells, separator)) or DEFAULT_KIND


def _typical_label(cells: "pd.Series[Any]", separator: str | None) -> Any:
    """A label in JSON form: the first list with members if cells hold lists, or the first cell."""
    if separator and separates(separator, distinct := as_text(cells).unique()):
        return next(filter(None, distinct)).split(separator)
    sample = as_text(cells.head(_SAMPLE)).unique()
    if any(parse_list(text) is not None for text in sample):
        distinct = as_text(cells).unique()
        # One fraction anywhere makes all the stretches times, and not characters.
        texts = [*filter(_FRACTIONAL_END.search, distinct), *distinct]
        members: list[Any] = next(filter(None, map(parse_list, texts)), [])
        return list(map(_respelt, members))
    first = next(filter(None, sample), "")
    with suppress(ValueError, RecursionError):
        if not isinstance(parsed := json.loads(first), list):
            return parsed
    return first


def rewritten(
    cells: "pd.Series[Any]", rewrite: Callable[[list[str]], Sequence[str]]
) -> "pd.Series[str]":
    """The cells, after `rewrite` has been given each distinct text once and returned a new one."""
    codes, distinct = pd.factorize(as_text(cells))
    texts = pd.array(rewrite(distinct.tolist()), dtype=TEXT_DTYPE)
    return pd.Series(texts.take(codes), index=cells.index)


def tidy(
    cells: "pd.Series[Any]",
    values: type[Values[Any]],
    alias: Mapping[str, str],
    decimal: str | None,
    warn: Callable[[str], None],
) -> "pd.Series[Any]":
    """Cells as the kind reads them. Where there is nothing to do, they are not even copied."""
    is_text = not pd.api.types.is_numeric_dtype(cells)
    if not (alias or values.is_list or (values.numeric and is_text)):
        return cells

    def tidied(texts: list[str]) -> list[str]:
        texts = [alias.get(text, text) for text in texts]
        if values.numeric:
            texts = with_decimal_points(texts, decimal, warn)
        elif values.many_classes:
            texts = _as_lists(texts)
        if not values.is_list:
            return texts
        unlabelled = None if any("label" in text for text in texts) else UNLABELLED
        return [_as_json(text, alias, unlabelled) for text in texts]

    return rewritten(cells, tidied)


def with_aliases(cells: "pd.Series[Any]", alias: Mapping[str, str]) -> "pd.Series[Any]":
    """Cells of any kind, with each class replaced by its alias, inside lists too."""
    if not alias:
        return cells
    return as_text(cells).map(lambda text: _as_json(alias.get(text, text), alias))


def only_picks(texts: list[str]) -> list[str]:
    """If no list names more than one class, that class or else no answer. Otherwise the lists.

    >>> only_picks(['["a"]', "[]"]), only_picks(['["a", "b"]', "[]"])
    (['a', ''], ['["a", "b"]', '[]'])
    """
    picks = [[text] if (found := parse_list(text)) is None else found for text in texts]
    if any(len(each) > 1 or isinstance(each[0], dict | list) for each in picks if each):
        return texts
    return [str(each[0]) if each else "" for each in picks]


def split_at_commas(texts: list[str]) -> list[str]:
    """Lists, if a program joined classes with bare commas. People put a space after theirs.

    >>> split_at_commas(["a,b", "a", ""]), split_at_commas(["Yes, often", "Yes, once"])
    (['["a", "b"]', '["a"]', ''], ['Yes, often', 'Yes, once'])
    """
    marked = [re.sub(r",(?! )", "\0", text) for text in texts]
    if any(parse_list(text) is not None for text in texts) or not separates("\0", marked):
        return texts
    return [text and json.dumps(text.split("\0"), ensure_ascii=False) for text in marked]


def _respelt(member: Any) -> Any:
    """A list's member. If it is another platform's region, with its keys as the hub spells them."""
    match member:
        case [int(start), int(end), str(label)]:
            return {"start": start, "end": end, "label": label}
        case dict():
            region = {_REGION_KEYS.get(key, key): value for key, value in member.items()}
            with suppress(KeyError, TypeError):
                region.setdefault("end", region["start"] + region["length"])
            with suppress(KeyError, TypeError, ValueError):
                (region["label"],) = region["labels"]
            return region
    return member


def _as_lists(texts: list[str]) -> list[str]:
    """Each cell as a JSON list of the classes that it names. A broken list is left as it is."""
    lists = {text: names for text in texts if (names := parse_list(text)) is not None}
    bare = [text for text in texts if text and text not in lists]
    bare = [text for text in bare if not text.startswith("[") or _BRACKETED_CLASS.match(text)]
    typed = [_pieces(text, "\r\n|") for text in bare]
    for mark in ";,":
        typed = _split_further(typed, mark)
    lists |= dict(zip(bare, typed, strict=True))
    return [json.dumps(lists[text]) if text in lists else text for text in texts]


def _pieces(text: str, marks: str) -> list[str]:
    return [piece.strip() for piece in re.split(f"[{marks}]", text) if piece.strip()]


def _split_further(lists: list[list[str]], mark: str) -> list[list[str]]:
    """The lists with their names split at `mark`, but for where it is part of a class's name."""
    names = {name for each in lists for name in each}
    if not separates(mark, names):
        return lists
    pieces = {name: _pieces(name, mark) for name in names}
    if any(len(each) > 1 for each in lists):
        # Another separator is in use, so this one only counts between known classes.
        split = {name: own if names.issuperset(own) else [name] for name, own in pieces.items()}
    else:
        inside = _inseparable(list(pieces.values()))
        split = {name: _rejoined(own, inside, mark) for name, own in pieces.items()}
    return [[piece for name in each for piece in split[name]] for each in lists]


def _inseparable(lists: list[list[str]]) -> set[tuple[str, str]]:
    """The neighbours that are one class, as "Health, safety" is: never apart, and one phrase."""
    uses = Counter(piece for each in lists for piece in each)
    neighbours = Counter(pair for each in lists for pair in pairwise(each))
    are_capitalised = all(each[0][0].isupper() for each in lists if each)
    return {
        (first, second)
        for (first, second), count in neighbours.items()
        if count == uses[first] == uses[second] and are_capitalised and second[0].islower()
    }


def _rejoined(pieces: list[str], inside: set[tuple[str, str]], mark: str) -> list[str]:
    names = pieces[:1]
    for first, second in pairwise(pieces):
        if (first, second) in inside:
            names[-1] += f"{mark} {second}"
        else:
            names.append(second)
    return names


def _as_json(text: str, alias: Mapping[str, str], unlabelled: str | None = None) -> str:
    """A cell's list as JSON, with aliases applied and regions respelt. Other cells stay as is."""

    def class_of(member: Any) -> str:
        return str(member.get("label") if isinstance(member, dict) else member).strip()

    def renamed(member: Any) -> Any:
        if isinstance(member, dict):
            return member | {"label": renamed(member.get("label", unlabelled))}
        if isinstance(member, list):
            # A class whose alias is empty was no answer.
            kept = (each for each in map(_respelt, member) if alias.get(class_of(each)) != "")
            return list(map(renamed, kept))
        return alias.get(class_of(member), member)

    if not (alias or unlabelled) and text.startswith('[{"') and not _OTHER_KEYS.search(text):
        return text
    with suppress(RecursionError):
        if (members := parse_list(text)) is not None:
            return json.dumps(renamed(members), ensure_ascii=False)
    return text
