"""URLs as paths. Nothing here reaches a store."""

from pathlib import Path

import pytest

from aggregation_hub import InputError
from aggregation_hub.spec import load_spec


def source(path):
    return load_spec({"source": {"use": "files", "with": {"paths": path}}}).source


def test_a_local_path_stays_a_path():
    assert source("s3/answers.csv").paths == (Path("s3/answers.csv"),)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("aggregation_hub.remote.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"aggregation-hub\[s3\]"):
        source("s3://bucket/answers.csv")


@pytest.mark.parametrize(
    "url",
    [
        "s3://key:hunter2@bucket/answers.csv",
        "s3://key:a/hunter2@bucket/answers.csv",
        "s3://hunter2@bucket/answers.csv",
        "s3://bucket/answers.csv?X-Amz-Signature=hunter2",
        "simplecache::s3://key:hunter2@bucket/answers.csv",
        "ftp://me:hunter2@127.0.0.1/answers.csv",
    ],
)
def test_a_url_with_credentials_is_refused_and_not_repeated(hub, url):
    for arguments in (["inspect", url], ["aggregate", "a.csv", "--out", url], ["run", url]):
        shown = hub(*arguments, status=2).output
        assert "URL" in shown
        assert "hunter2" not in shown


def test_an_option_for_a_local_file_refuses_a_url():
    with pytest.raises(InputError, match="only a local path"):
        load_spec({"source": "files", "plugins": ["s3://bucket/plugin.py"]})
