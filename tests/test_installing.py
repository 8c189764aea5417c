"""Installs the hub and outside plugins as users do. Most tests borrow the dependencies."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PACKAGES = [
    ROOT / "aggregation_hub",
    ROOT / "plugins/aggregation_hub_plugins",
    ROOT / "adapters/aggregation_hub_adapters",
]


def call(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Environment:
    """A virtual environment that sees the packages of the one running the tests, less the hub."""

    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv/bin"
        venv.create(folder / "venv", symlinks=True)
        (self.packages,) = folder.glob("venv/lib/*/site-packages")
        # Python reads no further .pth files in a folder added so, which keeps the checkout out.
        (self.packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(self, program, *arguments):
        return call(self.bin / program, *arguments, folder=self.folder)

    def install(self, *arguments):
        self.run(
            "python", "-m", "pip", "install", "--no-build-isolation", "--no-compile", *arguments
        )

    def install_hub(self, origin):
        self.install("--no-index", "--no-deps", "--ignore-installed", origin)

    def accuracy(self):
        truth = pd.read_csv(ROOT / "examples/demo/truth.csv", index_col="item")["label"]
        labels = pd.read_csv(self.folder / "out/consensus.csv", index_col="item")["label"]
        return labels.eq(truth).mean()


def files_in(package):
    found = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(package) for path in found if path.is_file()}


@pytest.fixture(scope="module")
def origins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("origins")
    call(sys.executable, "-m", "hatchling", "build", "--directory", folder, folder=ROOT)
    # A repository of the working tree, since the checkout's own lacks what is not yet committed.
    call("git", "init", "--bare", "hub.git", folder=folder)
    git = ("git", f"--git-dir={folder / 'hub.git'}", f"--work-tree={ROOT}")
    call(*git, "add", "--all", folder=ROOT)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    call(*git, *author, "commit", "--no-gpg-sign", "--message=Test", folder=ROOT)
    return {
        "wheel": next(folder.glob("*.whl")),
        "sdist": next(folder.glob("*.tar.gz")),
        "git": f"git+{(folder / 'hub.git').as_uri()}",
    }


@pytest.mark.parametrize("origin", ["wheel", "sdist", "git"])
def test_an_install_has_every_file_and_runs_the_demo(origin, origins, tmp_path):
    environment = Environment(tmp_path)
    environment.install_hub(origins[origin])
    for package in PACKAGES:
        assert files_in(environment.packages / package.name) == files_in(package)
        assert (environment.packages / package.name / "py.typed").exists()
    said = environment.run("aggregation-hub", "demo", "--out", "out")
    assert (tmp_path / "out/report.html").as_uri() in said
    assert "<svg" in (tmp_path / "out/report.html").read_text("utf-8")
    assert environment.accuracy() > 0.85


def test_a_new_plugin_and_the_crowdkit_example_install_and_run(origins, hub, tmp_path):
    environment = Environment(tmp_path)
    environment.install_hub(origins["wheel"])
    hub("new-plugin", "my-vote")
    shutil.copy(ROOT / "examples/demo/export.json", tmp_path)
    shutil.copytree(ROOT / "examples/crowdkit_plugin", "crowdkit_plugin")
    environment.install("./my-vote", "./crowdkit_plugin")
    assert not (environment.packages / "torch").exists()

    listed = json.loads(environment.run("aggregation-hub", "plugins", "--json"))
    origin_of = {plugin["name"]: plugin["origin"] for plugin in listed}
    assert origin_of["my-vote"] == "aggregation-hub-my-vote 0.1.0"
    assert origin_of["glad"] == origin_of["mace"] == "aggregation-hub-crowdkit 0.1.0"
    environment.run("aggregation-hub", "aggregate", "export.json", "--out=out", "--method=mace")
    assert environment.accuracy() > 0.85
    environment.run("python", "-m", "pytest", "crowdkit_plugin")


def test_uvx_runs_the_demo_with_only_the_declared_dependencies(origins, tmp_path):
    uvx = (sys.executable, "-m", "uv", "tool", "run", "--python", sys.executable)
    said = call(*uvx, "--from", origins["wheel"], "aggregation-hub", "demo", folder=tmp_path)
    assert (tmp_path / "aggregation-hub-demo/report.html").as_uri() in said
