"""Numbers as people type them, with either mark for decimals and for thousands."""

import re
from collections.abc import Callable

from aggregation_hub import InputError, quoted
from aggregation_hub_adapters.formats.cells import MISSING

_NUMBER = {
    "point": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?"),
    "comma": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?"),
}
_GROUPED_BY_POINTS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+")
_TENS_OR_HUNDREDS = re.compile(r"[+-]?[1-9]\d\d?")


def with_decimal_points(
    texts: list[str], decimal: str | None, warn: Callable[[str], None]
) -> list[str]:
    """The numbers with a decimal point and no thousands separator.

    Unless `decimal` names the mark, clear cases such as 2,5 settle ambiguous ones such as 1,250.
    """
    if missing := next((text for text in texts if text in MISSING), None):
        raise InputError(
            f'"{missing}" is no number. If it means no answer, add --alias "{missing}=".'
        )
    texts = [re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", text).replace("\u2212", "-") for text in texts]
    if decimal is None and not any("," in text for text in texts):
        dotted = [text for text in texts if "." in text]
        if not dotted or not all(map(_GROUPED_BY_POINTS.fullmatch, dotted)):
            return texts
        # Beside 980, 1.250 is as likely to be 1250. Alone or beside 2, it is more likely 1.25.
        has_groups = any(text.count(".") > 1 for text in dotted)
        if not has_groups and not any(map(_TENS_OR_HUNDREDS.fullmatch, texts)):
            warn(
                f"The point in {quoted(dotted[0])} was read as a decimal mark. If it sets off "
                "thousands, add --decimal comma."
            )
            return texts
    return _with_one_mark(texts, decimal)


def _with_one_mark(texts: list[str], decimal: str | None) -> list[str]:
    fits = [[mark for mark in _NUMBER if _NUMBER[mark].fullmatch(text)] for text in texts]
    shown = {decimal} if decimal else {marks[0] for marks in fits if len(marks) == 1}
    numbers = []
    for text, marks in zip(texts, fits, strict=True):
        if len(marks) == 2 and re.search("[.,]", text):
            if len(shown) != 1:
                raise InputError(
                    f"the mark in the number {quoted(text)} could set off decimals or thousands. "
                    "Name the decimal mark with --decimal comma or --decimal point."
                )
            marks = list(shown)
        if marks == ["comma"]:
            text = text.replace(".", "").replace(",", ".")
        numbers.append(text.replace(",", "") if marks else text)
    return numbers
