import subprocess
import sys
import time
from pathlib import Path

import pytest

PLUGINS = '''
import time
from pathlib import Path

import pandas as pd
from pydantic import SecretStr

from aggregation_hub import Change, Dataset, Sink, Source, hookimpl, read_answers


class Votes(Source):
    """Reads votes.csv, once the file `hold` is gone."""

    name = "votes"
    token: SecretStr = SecretStr("hunter2-token")

    def fingerprint(self, context):
        return Path("votes.csv").read_text() if Path("cheap").exists() else None

    def read(self, questions, context):
        Path("reading").touch()
        while Path("hold").exists():
            time.sleep(0.02)
        if Path("refuse").exists():
            raise ConnectionError(f"{self.token.get_secret_value()} was refused")
        return Dataset("votes.csv", [read_answers(pd.read_csv("votes.csv"))])


class Labels(Sink):
    name = "labels"

    def fingerprint(self, context):
        return "constant"

    def plan(self, result, context):
        text = " ".join(result.consensus["label"])
        return [Change("labels.txt, as hunter2-token", lambda: Path("labels.txt").write_text(text))]


@hookimpl
def register_sources():
    return [Votes]


@hookimpl
def register_sinks():
    return [Labels]
'''


class Project:
    """A spec in the current folder, whose source can be made to wait or to fail."""

    spec = Path("sync.yaml")

    def __init__(self):
        self.processes = []
        Path("local.py").write_text(PLUGINS)
        self.write_spec()
        self.vote(a="cat", b="dog")

    def write_spec(self, schedule="{every: 1m}", chain="[majority]", path=spec):
        path.write_text(
            f"plugins: [local.py]\nsource: votes\nchain: {chain}\nsinks: [labels]\n"
            f"schedule: {schedule}\n"
        )

    def vote(self, **labels):
        rows = [f"{item},{worker},{label}\n" for item, label in labels.items() for worker in "xyz"]
        Path("votes.csv").write_text("item,worker,label\n" + "".join(rows))

    def start_held(self, command):
        """Starts a real process, and returns once its run is waiting inside the source."""
        Path("hold").touch()
        Path("reading").unlink(missing_ok=True)
        arguments = [sys.executable, "-m", "aggregation_hub", command, str(self.spec)]
        self.processes.append(subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True))
        deadline = time.monotonic() + 120
        while not Path("reading").exists():
            assert self.processes[-1].poll() is None, self.processes[-1].stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return self.processes[-1]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project()
    yield project
    for process in project.processes:
        process.kill()
        process.communicate()
