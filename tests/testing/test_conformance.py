"""Each check must fail on a plugin that is broken on purpose, and only for that reason."""

import itertools
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from aggregation_hub import (
    Aggregator,
    Change,
    Choices,
    Consensus,
    Dataset,
    Filter,
    Grouper,
    InputError,
    Sink,
    Source,
    read_answers,
)
from aggregation_hub.testing import simulate, simulate_choices
from aggregation_hub.testing.conformance import CHECKS, check_plugin

CROWD = simulate("choice", items=40, accuracy=(0.6, 0.9))
CALLS = itertools.count()


class Vote(Aggregator[Choices]):
    name = "vote"
    fault: str = ""

    def aggregate(self, annotations, context):
        weights = np.ones(annotations.worker_count)
        votes = np.full((annotations.item_count, len(annotations.values.labels)), 0.1)
        if self.fault == "worker_names":
            weights[0] = 2
        np.add.at(
            votes, (annotations.items, annotations.values.codes), weights[annotations.workers]
        )
        match self.fault:
            case "valid_output":
                weights = weights[1:]
            case "determinism":
                weights *= next(CALLS)
            case "row_order":
                votes[0] += 1
            case "blocks":
                votes += len(context.executor.split(annotations).collect())
            case "inputs_unchanged":
                annotations.answers_per_worker[:] = 0
            case "edge_cases":
                weights /= 1 / (annotations.worker_count - 1)
            case "planted_truth":
                votes = 1 / votes
            case "honest_workers" if votes.shape[1] == 2:
                votes = 1 / votes
            case "needs gold" if not len(annotations.gold):
                raise InputError("it needs gold.")
        return Consensus.from_probabilities(annotations, votes / votes.sum(1)[:, None], weights)


class Keep(Filter):
    name = "keep"
    fault: str = ""

    def keep(self, annotations, context):
        agrees = annotations.values.similarity(context.previous.values.take(annotations.items)) > 0
        match self.fault:
            case "valid_output":
                return np.flatnonzero(agrees)
            case "determinism":
                agrees[next(CALLS) % len(agrees)] ^= True
            case "row_order":
                return annotations.items > 0
            case "worker_names":
                return annotations.workers > 0
            case "inputs_unchanged":
                annotations.dropped["by me"] = 1
            case "edge_cases":
                agrees[1] = agrees[1]
            case "planted_truth":
                return ~agrees
        return agrees


class Link(Grouper):
    name = "link"
    fault: str = ""

    def group(self, annotations, consensus, context):
        pairs, alike = annotations.pairs, consensus.values.alike & (consensus.confidence > 0.8)
        groups = np.arange(len(pairs.member_ids))
        for left, right in zip(pairs.left[alike], pairs.right[alike], strict=True):
            groups[groups == groups[left]] = groups[right]
        match self.fault:
            case "valid_output":
                return groups / 2
            case "row_order":
                groups[0] = -1
            case "planted_truth":
                groups[:] = 0
        return groups


class Read(Source):
    name = "read"
    fault: str = ""
    path: Path = Path("answers.csv")

    def read(self, questions, context):
        if not self.path.exists() and self.fault != "edge_cases":
            raise InputError("no such file.")
        answers = read_answers(pd.read_csv(self.path))
        match self.fault:
            case "dry_run":
                context.state_folder.mkdir(exist_ok=True)
            case "inputs_unchanged":
                self.path.write_text(self.path.read_text() + "\n")
            case "valid_output":
                answers = replace(answers, items=answers.items[::-1])
            case "determinism":
                answers = answers.block(0, 1 + next(CALLS) % 9).keep(slice(None), "none")
        return Dataset("a file", [answers])


class Write(Sink):
    name = "write"
    fault: str = ""
    path: Path = Path("labels.txt")

    def plan(self, result, context):
        text, mode, encoding, description = " ".join(result.consensus["item"]), "w", "utf-8", "it"
        match self.fault:
            case "dry_run":
                self.path.touch()
            case "inputs_unchanged":
                result.consensus["mine"] = 1
            case "valid_output":
                mode = "x"
            case "determinism":
                description = str(next(CALLS))
            case "edge_cases":
                encoding = "ascii"

        def write():
            with self.path.open(mode, encoding=encoding) as file:
                file.write(text)

        return [Change(description, write)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CROWD.answers.to_csv("answers.csv", index=False)


def check(plugin, **options):
    check_plugin(plugin, crowd=None if isinstance(plugin, Link) else CROWD, **options)


@pytest.mark.parametrize("plugin", [Vote, Keep, Link, Read, Write])
def test_without_a_fault_these_plugins_pass(plugin):
    check(plugin())


ADAPTERS = ["dry_run", "inputs_unchanged", "valid_output", "determinism", "edge_cases"]
FAULTS = {
    Vote: [name for name in CHECKS if name not in ("dry_run", "honest_workers")],
    Keep: [name for name in CHECKS if name not in ("dry_run", "blocks", "honest_workers")],
    Link: ["valid_output", "row_order", "planted_truth"],
    Read: ADAPTERS,
    Write: ADAPTERS,
}


@pytest.mark.parametrize(
    ("plugin", "fault"), [(plugin, fault) for plugin in FAULTS for fault in FAULTS[plugin]]
)
def test_a_fault_fails_the_check_of_its_name(plugin, fault):
    with pytest.raises(AssertionError, match=f'"{plugin.name}" fails:\n  {fault}, on '):
        check(plugin(fault=fault), skip=set(CHECKS) - {fault})


@pytest.mark.parametrize("fault", ["row_order", "worker_names", "edge_cases"])
def test_only_the_checks_that_fail_are_listed_and_each_can_be_skipped(fault):
    with pytest.raises(AssertionError) as failure:
        check(Vote(fault=fault))
    assert re.findall(r"(?m)^  (\w+), on choice", str(failure.value)) == [fault]
    check(Vote(fault=fault), skip=[fault])


def test_a_method_that_inverts_only_two_label_votes_fails_on_honest_workers():
    with pytest.raises(AssertionError, match="honest_workers, on choice: with 2 labels"):
        check_plugin(Vote(fault="honest_workers"), skip=set(CHECKS) - {"honest_workers"})


def test_a_method_that_needs_gold_is_given_some():
    check(Vote(fault="needs gold"))


def test_a_class_or_an_unknown_check_is_refused():
    with pytest.raises(TypeError, match="takes an instance"):
        check_plugin(Vote)
    with pytest.raises(ValueError, match='Did you mean "row_order"'):
        check_plugin(Vote(), skip=["row order"])


@pytest.mark.slow
def test_the_checks_import_no_test_framework():
    code = "import sys, aggregation_hub.testing.conformance; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pytest", "hypothesis"} & set(modules)


def test_a_simulation_with_too_few_workers_says_so():
    with pytest.raises(ValueError, match="3 workers cannot give 5 answers to an item"):
        simulate_choices(workers=3)
