"""The formats `jsonl` and `parquet`: a record per item, for any kind."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from aggregation_hub_adapters.export.examples import Example, Examples
from aggregation_hub_adapters.export.format import File, Format, json_lines
from aggregation_hub_adapters.files.writing import to_json


def _jsonl_files(examples: Examples) -> Iterator[File]:
    for split, records in _records_by_split(examples).items():
        yield File(examples.file_name(split, "jsonl"), json_lines(records), split)


def _parquet_files(examples: Examples) -> Iterator[File]:
    from pyarrow import parquet

    by_split = _records_by_split(examples)
    # One table for all the splits gives each the same schema.
    records = [record for part in by_split.values() for record in part]
    names = records[0] if records else ()
    table = pa.table({name: _column([each[name] for each in records]) for name in names})
    start = 0
    for split, part in by_split.items():
        buffer = pa.BufferOutputStream()
        parquet.write_table(table.slice(start, len(part)), buffer)
        yield File(examples.file_name(split, "parquet"), buffer.getvalue().to_pybytes(), split)
        start += len(part)


def _column(cells: Sequence[Any]) -> Any:
    """Lists and objects are nested. Only cells that no one type can hold become JSON text."""
    try:
        return pa.array(cells)
    except (pa.ArrowException, OverflowError):
        return pa.array(map(to_json, cells), pa.string())


def _records_by_split(examples: Examples) -> dict[str, list[dict[str, Any]]]:
    probabilities = examples.question.probabilities
    soft_labels = {} if probabilities is None else probabilities.to_dict("index")
    return {
        split: [_record(each, examples, soft_labels.get(each.item)) for each in part]
        for split, part in examples.splits.items()
    }


def _record(example: Example, examples: Examples, soft_label: Any) -> dict[str, Any]:
    record = {
        "item": example.item,
        **dict(zip(("left", "right"), example.pair or (), strict=False)),
        "label": example.label,
        "confidence": example.confidence,
        "item_status": example.status,
        "probabilities": soft_label,
    }
    for name, cell in examples.material.fields(example.item).items():
        while name in record:
            name = f"data_{name}"
        record[name] = cell
    return record


JSONL = Format(None, _jsonl_files)
PARQUET = Format(None, _parquet_files)
