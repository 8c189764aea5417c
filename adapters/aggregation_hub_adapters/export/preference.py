"""The format `preference`: `prompt`, `chosen` and `rejected`, as reward models are trained on."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

from aggregation_hub import counted
from aggregation_hub_adapters.export.examples import Example, Examples
from aggregation_hub_adapters.export.format import File, Format, json_lines
from aggregation_hub_adapters.export.material import Material

_PROMPT_FIELDS = ("prompt", "instruction", "question", "query")
_TEXT_KEYS = ("text", "body", "html", "title")
"""Where a thing's own text is, in a list that Label Studio's Ranker shows, or a table of items."""
_UNSORTED = "_"


def _files(examples: Examples) -> Iterator[File]:
    undecided = unprompted = 0
    for split, part in examples.splits.items():
        records = []
        for example in part:
            pairs = list(_winners_and_losers(example))
            prompt = _prompt(example, examples.material)
            undecided += not pairs
            unprompted += bool(pairs) and not prompt
            records += [
                {
                    "prompt": prompt,
                    "chosen": _text(winner, example, examples.material),
                    "rejected": _text(loser, example, examples.material),
                    "item": example.item,
                    "confidence": example.confidence,
                }
                for winner, loser in pairs
            ]
        yield File(examples.file_name(split, "preference.jsonl"), json_lines(records), split)
    if undecided:
        examples.warn(f"The format preference leaves out {counted(undecided, 'item')} with a tie.")
    if unprompted:
        examples.warn(
            f"The prompt is empty for {counted(unprompted, 'item')}. "
            "Name the field that holds it with --export-field."
        )


def _winners_and_losers(example: Example) -> Iterator[tuple[str, str]]:
    """The one comparison that a pair makes, or every one that a ranking implies."""
    if example.pair is None:
        buckets = example.label if isinstance(example.label, Mapping) else {"": example.label}
        for bucket, names in buckets.items():
            yield from combinations(names if bucket != _UNSORTED else (), 2)
    elif example.label != "tie" and not example.tied:
        left, right = example.pair
        yield (left, right) if example.label == "left" else (right, left)


def _prompt(example: Example, material: Material) -> str:
    """The named field, or one with a usual name, or else the only text beside the two compared."""
    fields = material.fields(example.item)
    if material.field is not None:
        return str(fields[material.field] or "")
    texts = {
        name.lower(): cell
        for name, cell in fields.items()
        if isinstance(cell, str) and cell.strip() not in (example.pair or ())
    }
    usual = [texts[name] for name in _PROMPT_FIELDS if name in texts]
    candidates = usual[:1] or list(texts.values())
    return candidates[0] if len(candidates) == 1 else ""


def _text(name: str, example: Example, material: Material) -> str:
    """What a compared thing says, if the items' data has that, or else its name."""
    fields = material.fields(example.item)
    if example.pair is None and isinstance(fields.get(name), str):
        return str(fields[name])
    listed = (entry for cell in fields.values() if isinstance(cell, list) for entry in cell)
    entries = (each for each in listed if isinstance(each, Mapping) and str(each.get("id")) == name)
    thing: Mapping[str, Any] = next(entries, material.fields(name) if example.pair else {})
    return str(next((thing[key] for key in _TEXT_KEYS if thing.get(key)), name))


PREFERENCE = Format(("preference", "ranking"), _files)
