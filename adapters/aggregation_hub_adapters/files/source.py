"""Reads answers from files or from a DataFrame."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from aggregation_hub import Context, Dataset, InputError, Question, quoted
from aggregation_hub.provisional import AnyPath, draft_review, stamp
from aggregation_hub_adapters.files.content import suggest_content
from aggregation_hub_adapters.files.folders import files_at, owners_by_path
from aggregation_hub_adapters.files.partitions import PartitionedFiles
from aggregation_hub_adapters.formats.items import with_item_table
from aggregation_hub_adapters.formats.loading import (
    SUFFIXES,
    Loaded,
    blamed_on,
    from_frame,
    load,
    read_table,
)
from aggregation_hub_adapters.formats.misreadings import warn_of_misreadings
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reading import read_files

_DRAFT = """\
version: 1
source:
  use: files                # {description}
  with:
    paths: [{path}]
    # gold: gold.csv        # known labels, as item,label
chain:                      # for {questions}
  - use: auto               # `aggregation-hub plugins` lists the others
{content}{review}
sinks:
  - use: files
    with: {{folder: out}}
  - use: report
    with: {{folder: out}}
# schedule:                 # for `aggregation-hub schedule`
#   cron: "0 * * * *"
"""


class FilesSource(FileOptions):
    """Reads long and wide tables, and the exports of Label Studio, MTurk, Toloka and Appen."""

    name = "files"

    def read(self, questions: Mapping[str, Question], context: Context) -> Dataset:
        files = self._load(context)
        place = files[0].place if len(files) == 1 else f"{files[0].place} and {len(files) - 1} more"
        dataset = read_files(files, place, self, questions, context.warn)
        warn_of_misreadings(dataset, context.warn, files=len(files))
        if self.items is None:
            return dataset
        key = (self.join_on,) if self.join_on else self.item
        return with_item_table(dataset, self.items, context.warn, key=key, encoding=self.encoding)

    def fingerprint(self, context: Context) -> str | None:
        if self.table is not None:
            return None
        stamps = []
        for path in self._files():
            with blamed_on(str(path)):
                stamps.append((str(path), *stamp(path)))
        return repr(stamps)

    @staticmethod
    def read_table(path: AnyPath) -> pd.DataFrame:
        """For the host: a plain table, such as one of decisions."""
        return read_table(path)

    def partitions(self) -> PartitionedFiles:
        """For a cluster: the files, to be read one by one."""
        return PartitionedFiles.of(self, self._files)

    @classmethod
    def draft_spec(cls, target: str, folder: Path, context: Context) -> str | None:
        if target.lower().startswith(("http://", "https://")):
            return None
        dataset = cls.model_validate({"paths": target}).read({}, context)
        questions = (f"{quoted(each.question)} ({each.kind})" for each in dataset.questions)
        path = _as_seen_from(folder, target)
        return _DRAFT.format(
            description=" ".join(dataset.description.split()),
            path=json.dumps(path, ensure_ascii=False).replace("${", "$${"),
            questions=", ".join(questions),
            content=suggest_content(dataset),
            review=draft_review(
                max((each.item_count for each in dataset.questions), default=0),
                "decisions: out/review.csv  # fill in its column `decision`, and run again",
            ),
        )

    def _load(self, context: Context) -> list[Loaded]:
        if (self.table is None) == (not self.paths):
            raise InputError("the source `files` needs either `paths` or, from Python, `table`.")
        if self.table is not None:
            return [from_frame(self.table, "a DataFrame")]
        paths = self._files()
        owners = owners_by_path(paths)
        files = []
        for done, path in enumerate(paths):
            context.progress("Reading", done, len(paths))
            loaded = load(path, self.encoding, self.sheet)
            is_shared = len(loaded) == 1 and path in owners
            files.extend([replace(loaded[0], owner=owners[path])] if is_shared else loaded)
        context.progress("Reading", len(paths), len(paths))
        # Spark and Dask leave a file for an empty partition too.
        return [file for file in files if not file.is_empty] or files

    def _files(self) -> list[AnyPath]:
        """Each file once. A folder may hold the gold and the items too, which are no answers."""
        aside = [path.resolve() for path in (self.gold, self.items) if isinstance(path, AnyPath)]
        files: dict[AnyPath, AnyPath] = {}
        for path in self.paths:
            with blamed_on(str(path)):
                found = [
                    each for each in files_at(path) if each == path or each.resolve() not in aside
                ]
                if not found:
                    raise InputError(
                        f"there are no answers: no file ends in {', '.join(SUFFIXES)}."
                    )
            files |= {each.resolve(): each for each in found}
        return list(files.values())


def _as_seen_from(folder: Path, target: str) -> str:
    """The path by which a spec in `folder` finds `target`."""
    if "://" in target or Path(target).is_absolute():
        return target
    try:
        return os.path.relpath(target, folder)
    except ValueError:  # On Windows, no relative path leads to another drive.
        return str(Path(target).resolve())
