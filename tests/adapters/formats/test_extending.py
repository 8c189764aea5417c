"""A reader or a codec is one object in a table, and nothing else needs to know of it."""

import json

import pandas as pd
import pytest

from aggregation_hub import Context, InputError, aggregate
from aggregation_hub_adapters.files.source import FilesSource
from aggregation_hub_adapters.formats import readers
from aggregation_hub_adapters.formats.label_studio import controls, parse_config, to_predictions
from aggregation_hub_adapters.formats.label_studio.codec import ValueCodec
from aggregation_hub_adapters.formats.label_studio.controls.spans import Labels
from aggregation_hub_adapters.formats.layout import Layout
from aggregation_hub_adapters.formats.reader import TableReader


class Calendar(ValueCodec):
    type = key = "calendar"
    kinds = ("choice",)

    def read(self, control, results, annotation):
        return results[-1]["value"][self.key]

    def to_stored(self, control, label):
        return label


class LabelsOnPdf(Labels):
    objects = ("Pdf",)


def read_ballots(file, options):
    rows = [
        (record["topic"], voter, vote)
        for record in file.values()
        for voter, vote in record["ballots"].items()
    ]
    table = pd.DataFrame(rows, columns=["topic", "voter", "vote"])
    return Layout("ballots", table, ["topic"], "voter", {"vote": "vote"})


def test_a_reader_in_the_table_reads_its_layout_from_start_to_end(monkeypatch, answers):
    ballots = TableReader(
        lambda file, _: any("ballots" in each for each in file.head), read_ballots
    )
    monkeypatch.setattr(readers, "READERS", (ballots, *readers.READERS))
    records = [{"topic": f"t{n:03}", "ballots": {"ana": "yes", "ben": "no"}} for n in range(120)]
    found = answers({"a.json": json.dumps(records)})
    assert len(found) == 240
    assert found[:2] == [("t000", "ana", "yes"), ("t000", "ben", "no")]


@pytest.mark.parametrize("with_config", [True, False])
def test_a_codec_in_the_table_is_read_and_written_back(monkeypatch, tmp_path, with_config):
    monkeypatch.setattr(controls, "CODECS", (*controls.CODECS, Calendar()))
    control = {"from_name": "when", "to_name": "t", "type": "calendar"}
    annotations = [
        {"completed_by": user, "result": [control | {"value": {"calendar": day}}]}
        for user, day in enumerate(["2026-03-03", "2026-03-04", "2026-03-03"], 1)
    ]
    export, config = tmp_path / "export.json", tmp_path / "config.xml"
    export.write_text(json.dumps([{"id": 1, "data": {"text": "Hi"}, "annotations": annotations}]))
    config.write_text(
        '<View><Text name="t" value="$text"/><Calendar name="when" toName="t"/></View>'
    )

    run = aggregate(export, method="majority", **({"config": config} if with_config else {}))

    (result,) = to_predictions(run, run.dataset.details)["1"]["result"]
    assert result.items() >= (control | {"value": {"calendar": "2026-03-03"}}).items()


def test_two_codecs_share_a_tag_by_declining_each_others_objects(monkeypatch):
    xml = '<View><{} name="o" value="$o"/><Labels name="parts" toName="o"/></View>'
    assert parse_config(xml.format("Pdf")).skipped == {"parts": "Labels on Pdf"}
    monkeypatch.setattr(controls, "CODECS", (*controls.CODECS, LabelsOnPdf()))
    for tag, codec in (("Text", Labels), ("Pdf", LabelsOnPdf)):
        assert type(parse_config(xml.format(tag)).controls["parts"].codec) is codec


def test_an_unknown_kind_is_refused_only_once_plugins_have_had_their_turn():
    table = pd.DataFrame({"item": ["a"], "worker": ["ana"], "label": ["x"]})
    source = FilesSource(table=table, kind="span")
    with pytest.raises(InputError, match=r'unknown kind "span"\. Did you mean "spans"'):
        source.read({}, Context())
