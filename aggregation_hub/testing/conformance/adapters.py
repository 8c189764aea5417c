"""The checks for sources and sinks. They watch the paths among a plugin's options."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from aggregation_hub.engine.chain import run_chain
from aggregation_hub.finder import Finder
from aggregation_hub.model import Annotations, Dataset
from aggregation_hub.plugins.blame import blaming, require
from aggregation_hub.plugins.context import Context
from aggregation_hub.plugins.roles import Plugin, Source
from aggregation_hub.registry import installed
from aggregation_hub.result import RunResult
from aggregation_hub.result.sink import Change, Sink
from aggregation_hub.spec.chain import Chain
from aggregation_hub.spec.document import Document
from aggregation_hub.spec.shape import SpecKeys
from aggregation_hub.testing.conformance.cases import edge_cases, few_answers, read
from aggregation_hub.testing.conformance.evidence import (
    expect,
    may_refuse,
    snapshot,
    snapshot_files,
)
from aggregation_hub.testing.crowds import Crowd


@dataclass
class SourceChecks:
    plugin: Source
    scratch: Path

    def read(self, *, dry_run: bool = False) -> Dataset:
        with blaming(self.plugin):
            dataset = self.plugin.read({}, _context(self.scratch, dry_run))
        require(self.plugin, isinstance(dataset, Dataset), "a Dataset")
        return dataset

    def dry_run(self) -> None:
        before = snapshot_files([self.scratch])
        self.read(dry_run=True)
        expect(snapshot_files([self.scratch]) == before, "a dry run wrote to the state folder.")

    def inputs_unchanged(self) -> None:
        files = [path for path in _paths(self.plugin) if path.exists()]
        before = snapshot_files(files)
        self.read()
        expect(snapshot_files(files) == before, "reading changed the files that it read.")

    def valid_output(self) -> None:
        questions = self.read().questions
        names = [annotations.question for annotations in questions]
        expect(len(set(names)) == len(names), "two questions have the same name.")
        expect(any(map(len, questions)), "it read no answers. Give it some to be checked on.")
        for annotations in questions:
            expect(
                _well_formed(annotations),
                f'the answers to "{annotations.question}" are malformed. Use read_answers.',
            )

    def determinism(self) -> None:
        first, second = (snapshot(list(self.read().questions)) for _ in range(2))
        expect(first == second, "a second reading gave other answers.")

    def edge_cases(self) -> None:
        missing = self.scratch / "missing"
        for name, option in self.plugin:
            if _paths_in(option):
                changed = missing if isinstance(option, Path) else type(option)([missing])
                with may_refuse(f'a missing file as "{name}", which calls for an InputError'):
                    replace(self, plugin=self.plugin.model_copy(update={name: changed})).read()


@dataclass
class SinkChecks:
    plugin: Sink
    scratch: Path
    answers: Source | Sequence[Crowd]

    @cached_property
    def dataset(self) -> Dataset:
        if isinstance(self.answers, Source):
            return SourceChecks(self.answers, self.scratch).read()
        questions = [read(crowd, few_answers(crowd)) for crowd in self.answers]
        return Dataset("simulated crowds", questions)

    @cached_property
    def result(self) -> RunResult:
        return _result(self.dataset)

    def plan(self, result: RunResult, *, dry_run: bool = False) -> Sequence[Change]:
        with blaming(self.plugin):
            changes = self.plugin.plan(result, _context(self.scratch, dry_run))
        sound = isinstance(changes, Sequence) and all(
            isinstance(change, Change) and change.description and callable(change.apply)
            for change in changes
        )
        require(self.plugin, sound, "a list of changes, each with a description and a function")
        return changes

    def write(self, result: RunResult) -> None:
        for change in self.plan(result):
            with blaming(self.plugin):
                change.apply()

    def dry_run(self) -> None:
        result, watched = self.result, [self.scratch, *_paths(self.plugin)]
        before = snapshot_files(watched)
        self.plan(result, dry_run=True)
        expect(snapshot_files(watched) == before, "plan wrote something. Leave that to a Change.")

    def inputs_unchanged(self) -> None:
        shared = [dict(self.result.tables), self.result.record, list(self.dataset.questions)]
        before = snapshot(shared)
        self.write(self.result)
        expect(snapshot(shared) == before, "it changed the result, which other sinks share.")

    def valid_output(self) -> None:
        for _ in range(2):  # The second time, the destination holds what the first wrote.
            self.write(self.result)

    def determinism(self) -> None:
        first, second = ([each.description for each in self.plan(self.result)] for _ in range(2))
        expect(first == second, "a second plan lists other changes.")

    def edge_cases(self) -> None:
        cases: dict[str, list[Annotations[Any]]] = {}
        for crowd in () if isinstance(self.answers, Source) else self.answers:
            for case, annotations in edge_cases(crowd):
                cases.setdefault(case, []).append(annotations)
        for turn, (case, questions) in enumerate(cases.items()):
            # A result's tables take long to make, so the kinds take turns.
            result = _result(Dataset(case, [questions[turn % len(questions)]]))
            with may_refuse(case):
                self.write(result)


def _context(scratch: Path, dry_run: bool) -> Context:
    return Context(warn=lambda _: None, state_folder=scratch / "state", dry_run=dry_run)


def _result(dataset: Dataset) -> RunResult:
    keys = SpecKeys.model_validate({"source": "none", "chain": ["majority"]})
    chain = Chain(keys.chain, (), Document({}), Finder(installed()))
    context = Context(warn=lambda _: None)
    questions = {
        annotations.question: run_chain(chain.steps(type(annotations.values)), annotations, context)
        for annotations in dataset.questions
        if len(annotations)
    }
    return RunResult("conformance", dataset, questions)


def _well_formed(annotations: Annotations[Any]) -> bool:
    order = annotations.items * annotations.worker_count + annotations.workers
    return bool(
        len(annotations.values) == len(annotations)
        and (np.diff(annotations.items) >= 0).all()
        and len(np.unique(order)) == len(order)
        and np.array_equal(np.unique(annotations.items), np.arange(annotations.item_count))
        and np.array_equal(np.unique(annotations.workers), np.arange(annotations.worker_count))
    )


def _paths(plugin: Plugin) -> list[Path]:
    return [path for _, option in plugin for path in _paths_in(option)]


def _paths_in(option: object) -> list[Path]:
    members = option if isinstance(option, list | tuple) else [option]
    return [member for member in members if isinstance(member, Path)]
