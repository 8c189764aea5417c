"""Writes the report to a folder."""

import os
from functools import partial
from pathlib import Path

from aggregation_hub import Change, Context, RunError, RunResult, Sink, SpecPath
from aggregation_hub_adapters.report.page import render


class ReportSink(Sink):
    """Writes report.html: one self-contained page on how good the labels are and what to do."""

    name = "report"

    folder: SpecPath
    """The folder to write to."""

    def fingerprint(self, context: Context) -> str:
        return ""  # The host watches the folder.

    def plan(self, result: RunResult, context: Context) -> list[Change]:
        path, page = self.folder / "report.html", render(result).encode(errors="replace")
        if path.is_file() and path.read_bytes() == page:
            return []
        return [Change(str(path), partial(_replace, path, page))]


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror}. Choose another folder.") from None
