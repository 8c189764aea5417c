import sqlite3
from contextlib import closing

from aggregation_hub import Context
from aggregation_hub.testing import check_plugin, simulate

from aggregation_hub_old_source import OldSourceSource


def test_it_conforms_and_reads_every_answer(tmp_path):
    answers = simulate("choice").answers
    with closing(sqlite3.connect(tmp_path / "answers.sqlite")) as connection:
        answers.to_sql("answers", connection)
    source = OldSourceSource(database=tmp_path / "answers.sqlite")
    check_plugin(source)
    assert len(source.read({}, Context()).questions[0]) == len(answers)
