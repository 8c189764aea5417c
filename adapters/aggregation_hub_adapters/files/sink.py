"""Writes results to a folder."""

import json
from functools import partial
from typing import Literal

from aggregation_hub import Change, Context, RunResult, Sink, SpecPath, as_text


class FilesSink(Sink):
    """Writes each table, and run.json."""

    name = "files"

    folder: SpecPath
    """The folder to write to."""
    format: Literal["csv"] = "csv"
    """The format of the tables."""

    def plan(self, result: RunResult, context: Context) -> list[Change]:
        return [Change(f"{self.folder}", partial(self._write, result))]

    def _write(self, result: RunResult) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, table in result.tables.items():
            labels = {"label": as_text(table["label"])} if "label" in table else {}
            table.assign(**labels).to_csv(self.folder / f"{name}.csv", index=False)
        (self.folder / "run.json").write_text(json.dumps(result.record, indent=2), "utf-8")
