"""Reads the values of a JSON list, or of JSON Lines, one at a time.

The standard decoder does the parsing, on a window that moves through the file. ijson could stream
too, but it is slower on typical exports once repeated keys are checked, refuses NaN and integers
beyond 64 bits, turns half a surrogate pair into "?", and gives no line number for an error.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from aggregation_hub import InputError, quoted
from aggregation_hub_adapters.formats.loading import limits

_CHUNK = 1 << 20
"""The window grows by at least this many characters at a time."""
_LONGEST_TOKEN = 16
"""An error this close to the window's end may be only a keyword or an escape cut in two."""
_SPACE = re.compile(r"\s*")


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """The members as a dict. A key with two values is refused, where `json` keeps the last."""
    if len(found := dict(members)) < len(members):
        for key, value in members:
            if value is not found[key] and value != found[key]:
                raise InputError(f"one object gives {quoted(key)} two different values. Keep one.")
    return found


_decode = json.JSONDecoder(object_pairs_hook=_object).raw_decode


def stream_values(file: TextIO) -> Iterator[Any]:
    """The members of a top-level list, or else each top-level value. Holds one at a time."""
    window = _Window(file)
    while window.peek():
        if not window.take("["):
            yield window.value()
            continue
        while not window.take("]"):
            yield window.value()
            if not window.take(",") and window.peek() != "]":
                raise window.error("Expecting ',' or ']'", window.at)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.MAX_DEPTH):
        members = (each.values() if isinstance(each, dict) else each for each in level)
        level = [one for each in members for one in each if isinstance(one, dict | list)]
    return bool(level)


class _Window:
    """The part of a file that is being decoded."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._text, self._lines_before = file, "", 0
        self.at = 0

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end of the file."""
        while True:
            self.at = match.end() if (match := _SPACE.match(self._text, self.at)) else self.at
            if self.at < len(self._text) or not self._advance():
                return self._text[self.at : self.at + 1]

    def take(self, character: str) -> bool:
        """Moves past `character` if it comes next, and says whether it did."""
        found = self.peek() == character
        self.at += found
        return found

    def value(self) -> Any:
        """The next value. The window is extended until it holds all of it."""
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self.at)
            except json.JSONDecodeError as error:
                cut_off = (
                    error.msg.startswith("Unterminated")
                    or len(self._text) - error.pos < _LONGEST_TOKEN
                )
                if not (cut_off and self._advance()):
                    raise self.error(error.msg, error.pos) from None
            except RecursionError:
                raise limits.too_deep() from None
            except ValueError:
                raise self.error("A number has too many digits", self.at) from None
            else:
                self._check(value, self._text[self.at : end])
                self.at = end
                return value

    def error(self, problem: str, position: int) -> InputError:
        line = self._lines_before + self._text.count("\n", 0, position) + 1
        return InputError(
            f"line {line:,} is not valid JSON: {problem.removesuffix(' at')}. "
            "If the file was cut short, export it again."
        )

    def _advance(self) -> bool:
        """Drops what has been decoded and reads more. False at the end of the file."""
        # Doubling keeps the time linear when one value is as large as the file.
        if more := self._file.read(max(_CHUNK, len(self._text) - self.at)):
            self._lines_before += self._text.count("\n", 0, self.at)
            self._text, self.at = self._text[self.at :] + more, 0
        return bool(more)

    def _check(self, value: Any, source: str) -> None:
        """Refuses deep nesting and lone surrogates. A look at the text rules most values out."""
        if source.count("[") + source.count("{") > limits.MAX_DEPTH and _is_too_deep(value):
            raise limits.too_deep()
        if "\\ud" in source or "\\uD" in source:
            try:
                json.dumps(value, ensure_ascii=False).encode()
            except UnicodeEncodeError:
                raise self.error("An escape is half a character", self.at) from None
