from pathlib import Path

import pytest

from aggregation_hub import Context
from aggregation_hub_adapters.files.source import FilesSource


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def read(tmp_path, monkeypatch, warnings):
    """Saves files in an empty folder and reads them. A bare text is the content of a.csv."""
    monkeypatch.chdir(tmp_path)

    def read(files, questions=None, **options):
        files = files if isinstance(files, dict) else {"a.csv": files}
        for name, content in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        source = FilesSource(**{"paths": list(files)} | options)
        return source.read(questions or {}, Context(warn=warnings.append))

    return read


@pytest.fixture
def answers(read):
    """Like `read`, but gives the only question's answers as (item, worker, label)."""

    def answers(files, **options):
        (annotations,) = read(files, **options).questions
        return list(annotations.to_frame()[["item", "worker", "label"]].itertuples(False, None))

    return answers
