"""Writes the report, the review page and the workers' pages to a folder."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt, PositiveInt
from pydantic.json_schema import SkipJsonSchema

from aggregation_hub import Change, Context, RunError, RunResult, Sink, Source, SpecPath, counted
from aggregation_hub.provisional import AnyPath, RemotePath, SpecPathOrUrl, trend_of
from aggregation_hub_adapters.formats.subjects import Subjects
from aggregation_hub_adapters.report.cases import Presenter
from aggregation_hub_adapters.report.page import render_report
from aggregation_hub_adapters.report.pictures import Pictures
from aggregation_hub_adapters.report.review import render_review
from aggregation_hub_adapters.report.templating import GENERATOR
from aggregation_hub_adapters.report.workers import FOLDER, render_workers, workers_with_pages

_HEAD_BYTES = 200
"""The mark of a page of ours lies within these."""


class ReportSink(Sink):
    """Writes self-contained pages: report.html, review.html, and one for each worker."""

    name = "report"

    folder: SpecPathOrUrl
    """The folder to write to."""
    review_items: PositiveInt = 500
    """The most items of the queue that review.html holds."""
    worker_pages: NonNegativeInt = 1000
    """The most workers who get a page of their own."""
    pictures: SpecPath | None = None
    """A folder with the items' pictures, if they do not lie with the answers."""
    picture_hosts: tuple[str, ...] = ()
    """The servers from which pictures may be fetched, such as cdn.example.com."""
    source_folders: SkipJsonSchema[tuple[str, ...]] = ()
    """Where the source's files lie. They are added by themselves, as text, to go unwatched."""

    @classmethod
    def inherit(cls, source: Source, options: Mapping[str, Any]) -> Mapping[str, Any]:
        given = [
            each
            for _, option in source
            for each in (option if isinstance(option, list | tuple) else [option])
        ]
        paths = [each for each in given if isinstance(each, Path)]
        folders = [str(path if path.is_dir() else path.parent) for path in paths]
        return {**options, "source_folders": list(dict.fromkeys(folders))}

    def fingerprint(self, context: Context) -> str:
        return ""  # The host watches the folder.

    def plan(self, result: RunResult, context: Context) -> list[Change]:
        subjects, pictures = Subjects(result.dataset), self._pictures(result)
        presenters = {name: Presenter(each, subjects) for name, each in result.questions.items()}
        workers = workers_with_pages(result, self.worker_pages)
        trend = trend_of(result, context)
        # In this order, so that the pictures of a run go first to the pages that matter most.
        pages = {
            "report.html": render_report(result, presenters, pictures, workers, trend),
            "review.html": render_review(result, presenters, pictures, self.review_items),
        }
        changes = [
            Change(str(path), partial(_write, {path: content}))
            for path, content in _changed(self.folder, pages).items()
        ]
        workers_pages = dict(render_workers(result, presenters, pictures, workers))
        return changes + list(self._plan_workers(workers_pages))

    def _plan_workers(self, pages: Mapping[str, str]) -> Iterator[Change]:
        folder = self.folder / FOLDER
        if changed := _changed(folder, pages):
            yield Change(f"{folder} ({counted(len(changed), 'page')})", partial(_write, changed))
        there = folder.iterdir() if folder.is_dir() else ()
        stale: list[AnyPath] = [each for each in there if each.name not in pages and _is_ours(each)]
        if stale:
            description = f"{folder} (removed: {counted(len(stale), 'page')} of an earlier run)"
            yield Change(description, partial(_remove, stale))

    def _pictures(self, result: RunResult) -> Pictures:
        folders = [os.fspath(self.pictures or os.curdir), *self.source_folders, os.curdir]
        return Pictures(
            folders=[Path(os.path.abspath(folder)) for folder in folders],  # noqa: PTH100
            by_name_in=self.pictures,
            hosts={host.lower() for host in self.picture_hosts},
            fetch_own=result.dataset.fetch_media,
        )


def _changed(folder: AnyPath, pages: Mapping[str, str]) -> dict[AnyPath, bytes]:
    """The pages that differ from the folder's. None has a date, so an unchanged one is left."""
    contents = {folder / name: page.encode(errors="replace") for name, page in pages.items()}
    return {
        path: content
        for path, content in contents.items()
        if not (path.is_file() and path.read_bytes() == content)
    }


def _is_ours(path: AnyPath) -> bool:
    is_page = path.suffix == ".html" and path.is_file()
    return is_page and GENERATOR.encode() in path.read_bytes()[:_HEAD_BYTES]


def _write(contents: Mapping[AnyPath, bytes]) -> None:
    made: set[Path] = set()
    for path, content in contents.items():
        if isinstance(path, RemotePath):
            path.write_bytes(content)
            continue
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        with _blamed_on(path):
            if path.parent not in made:
                path.parent.mkdir(parents=True, exist_ok=True)
                made.add(path.parent)
            try:
                draft.write_bytes(content)
                draft.replace(path)
            except BaseException:
                draft.unlink(missing_ok=True)
                raise


def _remove(paths: list[AnyPath]) -> None:
    for path in paths:
        with _blamed_on(path):
            path.unlink(missing_ok=True)


@contextmanager
def _blamed_on(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunError(f"cannot write {path}: {error.strerror}. Choose another folder.") from None
