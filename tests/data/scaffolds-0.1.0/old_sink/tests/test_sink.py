import json

from aggregation_hub.testing import check_plugin

from aggregation_hub_old_sink import OldSinkSink


def test_it_conforms_and_writes_the_labels(tmp_path):
    path = tmp_path / "labels.json"
    check_plugin(OldSinkSink(path=path))
    assert set(json.loads(path.read_text())[0]) == {"item", "question", "label", "confidence"}
