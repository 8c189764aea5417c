"""Imitates, on Linux, the two habits of Windows that most often break a program."""

import errno
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

VOTES = """item,worker,label
1,李,猫
1,Zoë,猫
2,李,猫
2,Zoë,café
3,李,café
3,Zoë,café
"""
AGGREGATE = ("aggregate", "votes.csv", "--method", "majority", "--out", "out")


def open_paths():
    """The files that this process has open or mapped into memory."""
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            yield descriptor.readlink()
    for mapping in Path("/proc/self/maps").read_text("utf-8").splitlines():
        yield Path(mapping.split(maxsplit=5)[-1])


@pytest.fixture
def open_files_stay_put(monkeypatch):
    """As on Windows, an open file cannot be moved, replaced or deleted, nor its folder moved."""
    if sys.platform == "win32":
        return
    if sys.platform != "linux":
        pytest.skip("only Linux lists a process's open files in /proc")

    def guarded(call):
        def refuse_if_open(*paths, dir_fd=None):
            folder = Path() if dir_fd is None else Path(f"/proc/self/fd/{dir_fd}")
            for path in paths:
                prefix = f"{(folder / path).resolve()}/"
                if any(f"{each}/".startswith(prefix) for each in open_paths()):
                    raise PermissionError(errno.EACCES, "The file is in use", str(path))
            return call(*paths) if dir_fd is None else call(*paths, dir_fd=dir_fd)

        return refuse_if_open

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))


@pytest.fixture
def votes(hub):
    Path("votes.csv").write_text(VOTES, "utf-8")


def contents(folder):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.usefixtures("votes", "open_files_stay_put")
@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_a_run_closes_the_files_that_it_reads_and_writes_before_it_replaces_them(hub, format):
    hub(*AGGREGATE, "--format", format)
    hub(*AGGREGATE, "--format", format, "--decisions", f"out/review.{format}")
    assert list(Path("out").glob(".*")) == []


@pytest.mark.usefixtures("votes", "open_files_stay_put")
@pytest.mark.parametrize("next_format", ["csv", "jsonl"])
def test_a_queue_that_is_open_in_another_program_is_named_and_no_table_changes(hub, next_format):
    hub(*AGGREGATE)
    before = contents("out")
    Path("votes.csv").write_text(f"{VOTES}4,Zoë,猫\n", "utf-8")
    with Path("out/review.csv").open("rb"):
        said = hub(*AGGREGATE, "--format", next_format, status=1).stderr
    assert f"cannot replace {Path('out/review.csv')}" in said
    tables = {name: content for name, content in before.items() if not name.endswith(".html")}
    assert tables.items() <= contents("out").items()
    assert contents("out").keys() == before.keys()


@pytest.mark.slow
def test_a_code_page_neither_stops_the_printing_nor_reaches_the_files(tmp_path):
    (tmp_path / "票.csv").write_text(VOTES, "utf-8")
    python = (sys.executable, "-X", "warn_default_encoding", "-m", "aggregation_hub")
    done = subprocess.run(
        [*python, "aggregate", "票.csv", "--out", "résultats"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "\\u7968.csv" in done.stdout
    assert "résultats" in done.stdout
    assert "猫" in (tmp_path / "résultats/consensus.csv").read_text("utf-8")
    warned = [line for line in done.stderr.splitlines() if "EncodingWarning" in line]
    assert [line for line in warned if "aggregation_hub" in line] == []
