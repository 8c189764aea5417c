"""The dataset card, `README.md`, which Hugging Face reads. It names no worker."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from typing import Any

import yaml

from aggregation_hub import RunResult, counted
from aggregation_hub_adapters.export.examples import Examples
from aggregation_hub_adapters.export.format import File

_TABLE_FORMATS = (("jsonl", "preference"), ("parquet",))
"""The formats that can be listed together, since Hugging Face reads one type of file a dataset."""
_CHECKSUM_LENGTH = 16


def card(
    result: RunResult, questions: Sequence[Examples], files: Mapping[tuple[str, str], list[File]]
) -> File:
    """`files` has what each format wrote, by the question's stem and the format's name."""
    title = f"Labels for {', '.join(each.question.name for each in questions)}"
    header = {"pretty_name": title, "tags": ["aggregation-hub"], **_configs(files)}
    lines = [
        f"# {_as_text(title)}",
        "",
        f"Each label is the consensus of several answers, by Aggregation Hub "
        f"{result.record['release']}.",
    ]
    for examples in questions:
        name = examples.question.name
        facts = _facts(examples, result.record["questions"][name])
        lines += ["", f"## {_as_text(name)}", "", "| | |", "|---|---|"]
        lines += [f"| {heading} | {fact} |" for heading, fact in facts]
    front = yaml.safe_dump(header, allow_unicode=True, sort_keys=False)
    return File("README.md", f"---\n{front}---\n\n" + "\n".join(lines) + "\n")


def _configs(files: Mapping[tuple[str, str], list[File]]) -> dict[str, Any]:
    written = {format_name for _, format_name in files}
    listed = next((formats for formats in _TABLE_FORMATS if written.intersection(formats)), ())
    configs = [
        {
            "config_name": stem if format_name != "preference" else f"{stem}-preference",
            # Hugging Face's cache goes by the card alone, and would serve an earlier export's rows.
            "description": f"Checksum {_checksum(tables)}",
            "data_files": [
                {"split": file.split or "train", "path": file.name}
                for file in tables
                if file.content
            ],
        }
        for (stem, format_name), tables in files.items()
        if format_name in listed
    ]
    return {"configs": [configs[0] | {"default": True}, *configs[1:]]} if configs else {}


def _checksum(files: Sequence[File]) -> str:
    return sha256(b"".join(file.as_bytes() for file in files)).hexdigest()[:_CHECKSUM_LENGTH]


def _facts(examples: Examples, record: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    counts, quality = record["counts"], record["quality"]
    statuses = Counter(example.status for example in examples)
    yield "Kind", record["kind"]
    yield "Items", f"{statuses.total():,}" + _breakdown(statuses)
    if "" not in examples.splits:
        yield "Splits", ", ".join(f"{len(part):,} {name}" for name, part in examples.splits.items())
    if examples.left_out:
        yield "Left out as not finished", f"{examples.left_out:,}"
    yield "Answers", f"{counts['answers']:,}, by {counted(counts['workers'], 'worker')}"
    yield "Method", ", then ".join(step["use"] for step in record["chain"])
    alpha = quality["agreement"].get("alpha")
    yield "Agreement (Krippendorff's alpha)", f"{alpha['value']:.2f}" if alpha else "Not known"
    yield "Audited accuracy", _accuracy(quality["cross_validated_accuracy"])


def _breakdown(statuses: Mapping[str, int]) -> str:
    parts = [f"{count:,} `{status}`" for status, count in sorted(statuses.items())]
    return f": {', '.join(parts)}" if parts else ""


def _accuracy(measured: Mapping[str, Any] | None) -> str:
    if measured is None:
        return "Not measured, so the confidence is only the model's opinion"
    return (
        f"{measured['value']:.1%} before review (95% interval {measured['low']:.1%} to "
        f"{measured['high']:.1%}), on {counted(measured['items'], 'gold or audited item')}"
    )


def _as_text(name: str) -> str:
    """Users' text on one line, with nothing left that Markdown or HTML would act on."""
    return re.sub(r"[][\\`*<>&|!#]", r"\\\g<0>", " ".join(name.split()))
