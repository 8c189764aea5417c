"""The format `conll`: a token and its BIO tag on each line, and a blank line after each item."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from aggregation_hub import InputError, counted, quoted
from aggregation_hub_adapters.export.examples import Examples
from aggregation_hub_adapters.export.format import File, Format
from aggregation_hub_adapters.export.material import Material, Region

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
"""Kana and Chinese characters, which are written without spaces. Each is a token."""
_WORD = re.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+")


def _verify(material: Material) -> None:
    for item in material.annotations.item_ids:
        end = material.drawn[item].end if item in material.drawn else 0
        if (text := material.text(item)) is None or len(text) < end:
            raise InputError(
                f"conll needs the text that the spans are in, and the item {quoted(item)} has none "
                "that fits. Give a table of item,text with --items, or name the text's field with "
                "--export-field."
            )


def _files(examples: Examples) -> Iterator[File]:
    lost: list[str] = []
    for split, part in examples.splits.items():
        blocks = []
        for example in part:
            text = examples.material.text(example.item) or ""
            spans, others = _outermost(example.label, text)
            lost += [
                f"{quoted(text[span['start'] : span['end']])} in item {quoted(example.item)}"
                for span in others
            ]
            blocks.append("".join(f"{token} {tag}\n" for token, tag in tag_tokens(text, spans)))
        yield File(examples.file_name(split, "conll"), "\n".join(filter(None, blocks)))
    if lost:
        examples.warn(
            f"BIO tags cannot hold {counted(len(lost), 'span')} that are blank, or overlap a "
            f"longer one, such as {', '.join(lost[:3])}. The format jsonl keeps them."
        )


def _outermost(spans: Sequence[Region], text: str) -> tuple[list[Region], list[Region]]:
    """The spans that tags can hold, taken from the longest down, and the others."""
    kept, others, taken = [], [], bytearray(len(text))
    for span in sorted(spans, key=lambda span: span["start"] - span["end"]):
        place = slice(span["start"], span["end"])
        if text[place].strip() and not any(taken[place]):
            taken[place] = b"\1" * len(text[place])
            kept.append(span)
        else:
            others.append(span)
    return kept, others


def tag_tokens(text: str, spans: Sequence[Region]) -> Iterator[tuple[str, str]]:
    """Each token with its tag. The text is cut at the ends of the spans first, so none is lost.

    >>> list(tag_tokens("A New York-based firm.", [{"start": 2, "end": 10, "label": "LOC"}]))[:4]
    [('A', 'O'), ('New', 'B-LOC'), ('York', 'I-LOC'), ('-', 'O')]
    """
    names = {span["start"]: "_".join(span["label"].split()) for span in spans}
    cuts = sorted({0, len(text), *names, *(span["end"] for span in spans)})
    for start, end in pairwise(cuts):
        for position, token in enumerate(_tokens(text[start:end])):
            yield token, f"{'I' if position else 'B'}-{names[start]}" if start in names else "O"


def _tokens(text: str) -> Iterator[str]:
    """The words, with each punctuation mark at either end of one as a token of its own."""
    for word in _WORD.findall(text):
        marks = "".join(each for each in word if unicodedata.category(each).startswith("P"))
        core = word.strip(marks)
        before, _, after = word.partition(core) if core else (word, "", "")
        yield from filter(None, [*before, core, *after])


CONLL = Format(("spans",), _files, _verify)
