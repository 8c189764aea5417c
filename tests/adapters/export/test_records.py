import json
from pathlib import Path

import pandas as pd
import pytest
import yaml

from aggregation_hub import InputError, SinkError, aggregate
from aggregation_hub.testing import simulate

DEMO = Path(__file__).parents[3] / "examples" / "demo"
EXPORT = Path("out/export")


def records(name):
    return pd.read_json(EXPORT / name, lines=True, dtype=False)


def test_a_record_has_the_items_fields_its_label_and_soft_labels(hub):
    hub("aggregate", DEMO / "export.json", "--out", "out", "--export", "jsonl")
    table, consensus = records("topic.jsonl"), pd.read_csv("out/consensus.csv", dtype={"item": str})
    for name in ("item", "text", "label", "item_status"):
        assert list(table[name]) == list(consensus[name])
    soft = pd.DataFrame(list(table["probabilities"]))
    assert list(soft.sum(axis=1)) == pytest.approx([1] * len(table))
    untied = ~consensus["tied"]
    assert list(soft.idxmax(axis=1)[untied]) == list(table["label"][untied])


def test_a_field_that_is_named_like_a_column_is_kept(export):
    export("jsonl", {"a": "cat"}, "choice", {"a": {"confidence": "theirs"}})
    [record] = records("label.jsonl").to_dict("records")
    assert record["data_confidence"] == "theirs"
    assert isinstance(record["confidence"], int | float)


def test_only_finished_items_are_kept_on_request_and_the_rest_are_counted(hub):
    arguments = ("aggregate", DEMO / "export.json", "--out", "out", "--export", "jsonl")
    output = hub(*arguments, "--finished-only").output
    queue = pd.read_csv("out/review.csv", dtype=str)
    assert f"{len(queue)} left out as not finished" in output
    assert set(records("topic.jsonl")["item_status"]) == {"settled"}

    queue.assign(decision="Faulty").to_csv("out/review.csv", index=False)
    hub(*arguments, "--finished-only", "--decisions", "out/review.csv")
    decided = records("topic.jsonl").set_index("item").loc[queue["item"]]
    assert set(decided["label"]) == {"Faulty"}
    assert {soft["Faulty"] for soft in decided["probabilities"]} == {1}


def test_no_item_changes_sides_as_a_project_grows(export):
    def sides(count):
        export("jsonl", {f"i{n}": "ab"[n % 2] for n in range(count)}, "choice", split=[80, 10, 10])
        splits = ("train", "validation", "test")
        return {item: side for side in splits for item in records(f"label.{side}.jsonl")["item"]}

    early, late = sides(100), sides(1000)
    assert early.items() <= late.items()
    assert list(late.values()).count("train") == pytest.approx(800, abs=40)
    # Later releases must put these items on the same sides.
    assert [item for item, side in early.items() if side == "test"][:3] == ["i4", "i31", "i33"]


def test_a_second_export_replaces_the_first_and_spares_other_files(export):
    export("jsonl", {f"i{n}": "a" for n in range(30)}, "choice", split=[1, 1, 1])
    (EXPORT / "notes.txt").write_text("mine", "utf-8")
    export("parquet", {"i1": "b"}, "choice")
    assert {path.name for path in EXPORT.glob("[!.]*")} == {
        "README.md",
        "label.parquet",
        "notes.txt",
    }


def test_the_list_of_files_of_format_1_is_understood(export):
    EXPORT.mkdir(parents=True)
    (EXPORT / ".exported").write_text('{"version": 1, "files": ["old.jsonl"]}', "utf-8")
    (EXPORT / "old.jsonl").touch()
    export("jsonl", {"a": "cat"}, "choice")
    assert not (EXPORT / "old.jsonl").exists()


def test_a_file_that_no_export_wrote_is_not_overwritten(export):
    EXPORT.mkdir(parents=True)
    (EXPORT / "README.md").write_text("mine", "utf-8")
    with pytest.raises(SinkError, match="not from an earlier export"):
        export("jsonl", {"a": "cat"}, "choice")
    assert [path.read_text("utf-8") for path in EXPORT.iterdir()] == ["mine"]


def test_an_export_inside_the_input_folder_is_not_read_as_answers(hub):
    simulate("choice", items=20).answers.to_csv("answers.csv", index=False)
    first, second = (hub("aggregate", ".", "--out", "out", "--export", "jsonl") for _ in range(2))
    assert first.stdout.partition("Wrote")[0] == second.stdout.partition("Wrote")[0]


def test_a_format_that_cannot_hold_the_kind_is_refused_before_anything_is_written(export):
    with pytest.raises(InputError, match=r"kind choice\. Export it as jsonl or parquet"):
        export(["jsonl", "coco"], {"a": "cat"}, "choice")
    assert not Path("out").exists()


def test_the_card_gives_the_facts_and_names_no_worker(tmp_path):
    result = aggregate(DEMO / "export.json", gold=DEMO / "truth.csv", out=tmp_path, export="jsonl")
    card = (tmp_path / "export" / "README.md").read_text("utf-8")
    _, header, body = card.split("---\n", 2)
    assert yaml.safe_load(header)["configs"][0]["data_files"][0]["path"] == "topic.jsonl"
    assert "| Items | 120: " in body
    assert "| Method | auto |" in body
    assert "on 120 gold or audited items" in body
    assert not any(worker in card for worker in result.workers["worker"])


def test_a_question_cannot_name_a_file_outside_the_folder(hub):
    Path("a.csv").write_text("item,worker,question,label\n1,a,../x,cat\n1,b,../x,cat\n", "utf-8")
    hub("aggregate", "a.csv", "--out", "out", "--export", "jsonl")
    assert [path.parent for path in Path().rglob("*.jsonl")] == [EXPORT]


def test_parquet_has_regions_as_nested_columns(export):
    spans = [{"start": 0, "end": 3, "label": "PER"}]
    export("parquet", {"a": spans, "b": []}, "spans")
    assert [list(cell) for cell in pd.read_parquet(EXPORT / "label.parquet")["label"]] == [
        spans,
        [],
    ]


@pytest.mark.slow
@pytest.mark.parametrize("table_format", ["jsonl", "parquet"])
def test_hugging_face_loads_the_folder_with_its_splits(table_format, hub, load_dataset):
    options = ("--export", table_format, "--split", "60,20,20")
    hub("aggregate", DEMO / "export.json", "--out", "out", *options)
    loaded = load_dataset(str(EXPORT))
    assert set(loaded) == {"train", "validation", "test"}
    assert sum(loaded.num_rows.values()) == 120
    assert sum(loaded["test"][0]["probabilities"].values()) == pytest.approx(1)


@pytest.mark.slow
def test_hugging_face_does_not_serve_the_last_export_from_its_cache(export, load_dataset):
    for label in ("cat", "dog"):
        export("jsonl", {"a": label}, "choice")
        assert load_dataset(str(EXPORT))["train"][0]["label"] == label


@pytest.mark.slow
def test_hugging_face_loads_every_kind(exports, load_dataset, tmp_path):
    for folder in sorted(path for path in exports.iterdir() if path.is_dir()):
        out = tmp_path / folder.name
        result = aggregate(
            folder / "export.json", config=folder / "config.xml", out=out, export="jsonl"
        )
        header = (out / "export" / "README.md").read_text("utf-8").split("---\n")[1]
        names = [config["config_name"] for config in yaml.safe_load(header)["configs"]]
        rows = sum(len(load_dataset(str(out / "export"), name)["train"]) for name in names)
        assert rows == len(result.consensus), folder.name


@pytest.mark.slow
def test_label_studios_own_converter_takes_the_tasks(exports, hub):
    from label_studio_sdk.converter import Converter

    project = exports / "choices_single"
    hub("aggregate", project / "export.json", "--out", "out", "--format", "label_studio")
    converter = Converter((project / "config.xml").read_text("utf-8"), project_dir=None)
    converter.convert_to_json_min("out/consensus.json", "converted", is_dir=False)
    converted = json.loads(Path("converted/result.json").read_bytes())
    consensus = pd.read_csv("out/consensus.csv")
    question = consensus["question"][0]
    assert {task["id"]: task[question] for task in converted} == dict(
        zip(consensus["item"], consensus["label"], strict=True)
    )
