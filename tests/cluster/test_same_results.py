"""A spec gives the same results in partitions as in one process.

These tests are about the partitions, so their cluster is in this process. Like Dask, it copies all
that goes in and comes out. `test_running.py` uses Dask itself.
"""

import pickle
from contextlib import nullcontext
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest

from aggregation_hub import KINDS, InputError, RunError, run
from aggregation_hub.engine.runner import Runner
from aggregation_hub.execution import partitioned, shuffle
from aggregation_hub.execution.cluster import ThisProcess
from aggregation_hub.quality.evidence import pairs, peers, pool
from aggregation_hub.reading.partitions import census, reading
from aggregation_hub.testing import simulate, simulate_choices
from tests.cluster.crowds import (
    WORDS,
    assert_same,
    here,
    save,
    save_crowd,
    save_crowd_of,
    save_troubled_crowd,
    strew,
    there,
)

pytestmark = pytest.mark.slow

ADDRESS = "tcp://127.0.0.1:1"
"""Nothing connects to it."""

OTHER_KINDS = [kind for kind, values in KINDS.items() if kind != "choice" and not values.on_pairs]

NOSY_SINK = """
from aggregation_hub import Sink, hookimpl

class Nosy(Sink):
    name = "nosy"

    def plan(self, result, context):
        result.questions["label"].annotations.to_frame()

@hookimpl
def register_sinks():
    return [Nosy]
"""

PLAIN_AUTO = """
import numpy as np
from aggregation_hub import Aggregator, Consensus

class Auto(Aggregator[Words]):
    name = "auto"

    def aggregate(self, annotations, context):
        firsts = annotations.values.take(annotations.offsets[:-1])
        sure = np.ones(annotations.item_count)
        return Consensus(firsts, sure, sure < 0, np.ones(annotations.worker_count))

@hookimpl
def register_aggregators():
    return [Auto]
"""

OLD_METHODS = """
import numpy as np
from aggregation_hub import BlockwiseAggregator, Consensus, Texts, hookimpl

def decide(block, codes):
    sure, tied = np.ones(block.item_count), np.zeros(block.item_count)
    return Consensus(block.values.with_codes(codes), sure, tied, np.ones(block.worker_count))

class LastOfAll(BlockwiseAggregator[Texts]):
    name = "last_of_all"

    def aggregate_blocks(self, blocks, context):
        last = len(blocks.shape.labels) - 1
        return blocks.map(lambda block: decide(block, np.full(block.item_count, last)))

@hookimpl
def register_aggregators():
    return [LastOfAll]
"""


def copied(value):
    return pickle.loads(cloudpickle.dumps(value))


class Copying(ThisProcess):
    def map(self, function, *columns):
        return [copied(function)(*row) for row in zip(*columns, strict=True)]

    def sum(self, terms):
        return super().sum(self.gather(terms))

    def gather(self, values):
        return list(map(copied, values))


@pytest.fixture(autouse=True)
def _cluster_in_this_process(monkeypatch):
    monkeypatch.setattr(Runner, "_connect", lambda *_: nullcontext(Copying()))


def on_both(*chain, size=500, **keys):
    """The result in partitions, once it has been held to that of one process."""
    result = run(there(ADDRESS, *chain, size=size, **keys))
    assert_same(result, run(here(*chain, **keys)))
    return result


@pytest.mark.parametrize("method", ["majority", "dwmv", "dawid_skene", "auto"])
def test_each_method_gives_the_same_with_gold_decisions_and_troubled_workers(method):
    result = on_both(method, **save_troubled_crowd())
    assert len(result.questions["label"].annotations.parts.held) >= 4
    flags = result.workers.set_index("worker")["flags"]
    assert flags[flags != ""].str.split(", ").str[0].to_dict() == {
        "copier": "copying",
        "guesser": "guessing",
        "stuck": "always one label",
        "hasty": "too fast",
        "tiring": "getting worse",
    }
    assert result.consensus["item_status"].nunique() >= 4
    assert len(result.tables["worker_pairs"])


@pytest.mark.parametrize("method", ["bwa", "ebcc", "deepagg_plus"])
def test_the_other_blockwise_methods_give_the_same(method):
    save_crowd()
    assert on_both(method).record["counts"]["answers"] == 1200


@pytest.mark.parametrize("method", ["majority", "auto"])
@pytest.mark.parametrize("kind", OTHER_KINDS)
def test_each_kind_gives_the_same_with_gold_a_filter_and_decisions(kind, method):
    keys = save_crowd_of(kind)
    chain = [{"use": "drop_workers", "with": {"workers": ["idler"]}}, method]
    result = on_both(*chain, size=40, **keys)
    assert len(result.questions["label"].annotations.parts.held) >= 3
    assert result.record["progress"]["decided"] == 3
    assert len(result.tables["worker_pairs"])


def test_a_kind_of_regions_that_needs_all_its_labels_gives_the_same(monkeypatch):
    monkeypatch.setattr(KINDS["boxes"], "needs_all_labels", True)
    assert on_both(size=40, **save_crowd_of("boxes")).record["progress"]["decided"] == 3


@pytest.mark.parametrize(("kind", "format"), [("boxes", "coco"), ("spans", "conll")])
def test_regions_are_exported_alike(kind, format):
    answers = simulate(kind, items=12, workers=3, answers_per_item=3).answers
    strew(answers.assign(text="word " * 200, width=2000, height=2000))

    def exported(spec):
        run(spec | {"sinks": [{"use": "export", "with": {"folder": "out", "formats": [format]}}]})
        return {
            each: each.read_bytes() for each in Path("out").rglob("*.*") if each.stem != "README"
        }

    files = exported(there(ADDRESS, size=15, reading={"kind": kind}))
    assert files
    assert files == exported(here(reading={"kind": kind}))


@pytest.mark.parametrize("kind", ["number", "text", "boxes"])
def test_the_samples_of_very_many_labels_are_the_same(kind, monkeypatch):
    monkeypatch.setattr(pool, "MAX_POOL", 30)
    monkeypatch.setattr(pairs, "MAX_POOL", 30)
    monkeypatch.setattr(pairs, "_MAX_CELLS", 10)
    monkeypatch.setattr(pairs, "_MIN_CELLS_PER_PAIR", 12)
    monkeypatch.setattr(peers, "_MAX_LABELS_COMPARED", 3)
    result = on_both(size=40, **save_crowd_of(kind))
    assert result.tables["worker_pairs"]["items"].max() < 20
    assert result.workers.set_index("worker")["flags"]["stuck"].startswith("always one label")


def test_a_partition_has_only_its_own_labels_and_the_command_only_the_known_ones():
    keys = save_crowd_of("text")
    annotations = run(there(ADDRESS, size=40, **keys)).questions["label"].annotations
    assert set(annotations.values.labels[1:]) <= set(annotations.known.values)
    for part in annotations.parts.held:
        assert set(part.values.labels) == {*part.values, *part.known.values}


@pytest.mark.parametrize("method", ["majority", "auto"])
def test_a_plugins_kind_gives_the_same_with_the_scale_that_it_learns(method):
    Path("mine.py").write_text(WORDS, encoding="utf-8")
    answers = simulate("text", items=20, workers=3, answers_per_item=3).answers
    strew(answers)
    on_both(method, size=20, reading={"kind": "words"}, plugins=["mine.py"])


@pytest.mark.parametrize("method", ["majority", "auto"])
def test_a_kind_that_reads_all_its_labels_gets_them_up_to_a_limit(method, monkeypatch):
    longest = "max(self.labels, key=lambda bag: len(bag.words))"
    source = WORDS.replace("needs_all_labels = False", "").replace("self.yardstick[0]", longest)
    Path("mine.py").write_text(source, encoding="utf-8")
    strew(simulate("text", items=20, workers=3, answers_per_item=3).answers)
    keys = {"reading": {"kind": "words"}, "plugins": ["mine.py"]}
    on_both(method, size=10, **keys)
    monkeypatch.setattr(census, "MAX_SHARED_LABELS", 10)
    with pytest.raises(InputError, match=r'kind words needs every .* "label" has over 10'):
        run(there(ADDRESS, method, size=10, **keys))


def test_a_method_that_reads_all_the_labels_gets_them_up_to_a_limit(monkeypatch):
    Path("mine.py").write_text(OLD_METHODS, encoding="utf-8")
    keys = save_crowd_of("text") | {"plugins": ["mine.py"]}
    keys["review"].pop("reviewers")
    assert on_both("last_of_all", size=40, **keys).consensus["label"].value_counts().max() == 19
    monkeypatch.setattr(partitioned, "MAX_SHARED_LABELS", 10)
    with pytest.raises(InputError, match=r'every different answer .* "label" has over 10'):
        run(there(ADDRESS, "last_of_all", size=40, **keys))


def test_a_method_that_needs_all_the_answers_runs_in_one_partition_and_says_so(monkeypatch):
    monkeypatch.setattr(reading, "LABEL_BYTES_PER_PARTITION", 100)
    Path("mine.py").write_text(WORDS + PLAIN_AUTO, encoding="utf-8")
    keys = save_crowd_of("text") | {"plugins": ["mine.py"]}
    keys["reading"]["kind"] = "words"
    result = run(there(ADDRESS, "auto", size=None, **keys))
    assert result.warnings.pop(0).endswith("only as long as they fit in one partition.")
    assert_same(result, run(here("auto", **keys)))
    with pytest.raises(InputError, match=r'"auto" for the kind words needs .* Choose majority'):
        run(there(ADDRESS, "auto", size=40, **keys))
    split = run(there(ADDRESS, size=None, **keys))
    assert len(split.questions["label"].annotations.parts.held) > 1


def test_each_file_may_be_one_workers():
    answers = simulate_choices(items=30, workers=3, answers_per_item=3).answers
    names = ["ann/export.csv", "ben/export.csv", "eve.csv"]
    for name, (_, own) in zip(names, answers.groupby("worker"), strict=True):
        Path("answers", name).parent.mkdir(parents=True, exist_ok=True)
        own[["item", "label"]].to_csv(Path("answers", name), index=False)
    reading = {"worker_from_file": True, "paths": [f"answers/{name}" for name in names]}
    assert on_both(size=30, reading=reading).record["counts"]["workers"] == 3


def test_files_that_seem_to_hold_different_kinds_are_refused():
    save(
        {"item": [1], "worker": [1], "label": ['["a"]']},
        *[{"item": [1], "worker": [1], "label": ["a"]}] * 2,
    )
    with pytest.raises(InputError, match="like multilabel in one file, and like choice in another"):
        run(there(ADDRESS))


def test_filters_drop_the_same_answers():
    chain = [
        {"use": "drop_workers", "with": {"workers": ["copier", "nobody"]}},
        {"use": "min_seconds", "with": {"seconds": 21}},
        "majority",
        {"use": "min_reliability", "with": {"reliability": 0.5}},
        {"use": "min_answers", "with": {"answers": 5}},
        "dwmv",
    ]
    result = on_both(*chain, **save_troubled_crowd())
    assert len(result.record["dropped"]) == 5
    assert result.record["counts"]["items"] < 200


def test_a_filter_may_empty_a_partition_but_not_the_question():
    lone = {"item": range(100, 200), "worker": "ann", "label": "cat"}
    save(lone, {"item": [150, 150], "worker": ["ben", "eve"], "label": "dog"})
    assert on_both("min_answers", "majority", size=20).consensus["item"].tolist() == ["150"]
    assert on_both(size=20).record["counts"]["items"] == 100
    with pytest.raises(InputError, match="drops every answer"):
        run(there(ADDRESS, {"use": "min_answers", "with": {"answers": 9}}, "majority", size=20))


@pytest.mark.parametrize("kind", ["choice", "multilabel", "text", "boxes"])
def test_the_report_and_the_exports_are_the_same_files(kind):
    keys, size = (save_troubled_crowd(), 500) if kind == "choice" else (save_crowd_of(kind), 40)
    pd.read_parquet("answers")[["item"]].drop_duplicates().assign(topic="pets").to_csv(
        "items.csv", index=False
    )
    keys["reading"]["items"] = "items.csv"

    def written(folder, spec):
        sinks = [
            {"use": "report", "with": {"folder": folder}},
            {"use": "export", "with": {"folder": folder, "formats": ["jsonl"]}},
        ]
        source = run(spec | {"sinks": sinks}).dataset.description
        return {
            path.relative_to(folder): path.read_text(encoding="utf-8").replace(source, "")
            for path in Path(folder).rglob("*.*")
        }

    files, expected = (
        written("there", there(ADDRESS, size=size, **keys)),
        written("here", here(**keys)),
    )
    assert files.keys() == expected.keys() > {Path("report.html"), Path("review.html")}
    assert len(files) > (12 if kind == "choice" else 8)
    for path, text in expected.items():
        # The review page keeps its decisions under a digest of the source's description.
        lines, own = (
            [x for x in each.splitlines() if '"project"' not in x] for each in (text, files[path])
        )
        assert own == lines, path


def test_decisions_in_the_written_queue_count_in_the_next_run():
    save_crowd()
    spec = there(ADDRESS, review={"decisions": "out/review.csv"})
    run(spec)
    queue = pd.read_csv("out/review.csv").assign(decision="c1")
    queue.to_csv("out/review.csv", index=False)
    assert run(spec).record["progress"]["decided"] == len(queue) > 0


def test_the_reading_rules_hold_across_files_and_rounds_of_the_shuffle(monkeypatch):
    monkeypatch.setattr(shuffle, "WAYS", 2)
    random = np.random.default_rng(0)
    answers = pd.MultiIndex.from_product([range(40), ["ann", "ben", "007", "7"]])
    first = answers.to_frame(index=False, name=["item", "worker"])
    first["label"] = random.choice(["cat", " cat", "dog", "dog ", "", None], len(first))
    first.loc[0, "label"] = "taken back"
    again = first[::5].assign(item=lambda table: " " + table["item"].astype(str), label="dog")
    odd = {"item": ["1", None, "é"], "worker": [None, "ann", "eve"], "label": "cat"}
    save(first, again.rename(columns={"label": "Label"}), first[:0], odd)
    result = on_both(size=40)
    reasons = {"no item", "no worker", "no answer", "answered again later"}
    assert result.record["dropped"].keys() == reasons
    assert "no timestamp tells" in result.warnings[0]


def test_the_latest_answer_counts_whichever_file_has_it():
    answer = {"item": ["a", "a"], "worker": ["ann", "ben"]}
    save(
        answer | {"label": "new", "timestamp": pd.Timestamp("2026-02-01")},
        answer | {"label": "old", "timestamp": pd.Timestamp("2026-01-01")},
        answer | {"label": "undated"},
        {"item": ["b", "c"], "worker": "ann", "label": "undated"},
    )
    result = on_both(size=1, review={"reviewers": ["ben"]})
    assert result.consensus["label"].tolist() == ["new", "undated", "undated"]
    assert result.record["dropped"]["answered again later"] == 4


def test_each_question_has_its_own_method_and_spellings_are_compared_across_files():
    answers = simulate_choices(items=60).answers.rename(columns={"label": "topic"})
    answers["tone"] = answers["topic"].where(answers.index < 100, "")
    save(answers[::2], answers[1::2].replace({"tone": {"c0": "C0"}}))
    keys = {"reading": {"label": ["topic", "tone"]}, "questions": {"tone": {"chain": ["dwmv"]}}}
    assert "nearly the same" in on_both(**keys).warnings[0]


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        ({"label": ["a"]}, {}, "0.parquet: cannot tell which column holds the worker"),
        ({"worker": [1], "label": ["a"]}, {"reading": {"label": "tone"}}, 'no column "tone"'),
        ({"worker": [1], "label": [""]}, {}, "no answers in answers, 1 "),
    ],
)
def test_what_only_the_files_show_is_refused_by_name(table, keys, message):
    save({"item": [1]} | table)
    with pytest.raises(InputError, match=message):
        run(there(ADDRESS, **keys))
    assert not Path("out").exists()


def test_models_count_as_people_with_a_warning():
    save({"item": [1, 1, 1], "worker": ["model:x", "model:y", "z"], "label": ["a", "a", "b"]})
    result = run(there(ADDRESS, chain=["auto"]))
    assert list(result.questions["label"].consensus.values) == ["a"]
    assert any('models, such as "model:x", as people' in each for each in result.warnings)


def test_a_sink_that_reads_the_answers_is_refused_and_never_finds_them_empty():
    save_crowd(20)
    Path("mine.py").write_text(NOSY_SINK, encoding="utf-8")
    with pytest.raises(RunError, match="nosy: this needs all the answers in one process"):
        run(there(ADDRESS, sinks=["nosy"], plugins=["mine.py"]))
