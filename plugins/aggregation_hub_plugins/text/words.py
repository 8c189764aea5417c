"""Cuts a text into words, or into characters in scripts that are written without spaces."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

_UNSPACED = (
    "\u0e00-\u0fff"  # Thai, Lao, Tibetan
    "\u1000-\u109f\u1780-\u17ff"  # Myanmar, Khmer
    "\u3001-\u312f\uff61-\uff9f"  # Chinese and Japanese punctuation, kana, Bopomofo
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
_PIECE = re.compile(rf"\s*(?:[{_UNSPACED}]|[^\s{_UNSPACED}]+)")
_SPACED = re.compile(rf"[^\s{_UNSPACED}]")
_IN_A_NUMBER = re.compile(r"(?:^-|(?<=\d)\D)(?=\d)")

Keys: TypeAlias = tuple[str, ...]


class Words(NamedTuple):
    keys: Keys
    """What is compared: each word without case, and without punctuation outside numbers."""
    written: tuple[str, ...]
    """Each word as it was typed, with the space before it and the punctuation around it."""


def split(text: str) -> Words:
    """The words of a text.

    >>> split("Hi , 世界!")
    Words(keys=('hi', '世', '界'), written=('Hi ,', ' 世', '界!'))
    """
    pieces = tuple(_PIECE.findall(text))
    if pieces and all(plain := tuple(map(_key, pieces))):
        return Words(plain, pieces)
    # Punctuation that stands alone joins the word before it, or else the first.
    keys: list[str] = []
    written: list[str] = []
    opening = ""
    for piece in pieces:
        if key := _key(piece):
            keys.append(key)
            written.append(opening + piece)
            opening = ""
        elif written:
            written[-1] += piece
        else:
            opening += piece
    return Words(tuple(keys), tuple(written)) if keys else Words((text,), (text,))


def join(written: Iterable[str]) -> str:
    """Joins words from different texts. One that began its text has no space before it yet."""
    parts = [""]
    for word in written:
        touching = _SPACED.match(word) and parts[-1] and _SPACED.match(_key(parts[-1]))
        parts.append(" " + word if touching else word)
    return "".join(parts).strip()


@lru_cache(maxsize=1 << 16)
def _key(piece: str) -> str:
    plain = unicodedata.normalize("NFKC", piece).casefold().strip()
    numeric = {match.start() for match in _IN_A_NUMBER.finditer(plain)}
    return "".join(
        letter
        for position, letter in enumerate(plain)
        if unicodedata.category(letter)[0] != "P" or position in numeric
    )
