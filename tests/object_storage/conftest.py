"""A real S3-compatible server on loopback: rclone's, which has no telemetry."""

import io
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path
from uuid import uuid4

import pandas as pd
import pytest
import s3fs
from filelock import FileLock

KEY, SECRET = "AKIAONLYFORTHETESTS", "only/for+the/tests"
INSTALLED = Path(__file__).parents[2] / ".cache/rclone"


def rclone():
    program = INSTALLED / "bin/rclone"
    INSTALLED.parent.mkdir(exist_ok=True)
    with FileLock(INSTALLED.with_suffix(".lock")):
        if not program.exists() and shutil.which("micromamba"):
            create = ["micromamba", "create", "--quiet", "--yes", "--prefix", INSTALLED]
            subprocess.run([*create, "-c", "conda-forge", "rclone>=1.70"], check=True)
    if not (found := shutil.which(program) or shutil.which("rclone")):
        pytest.fail("These tests need micromamba, or rclone 1.70 or later, on the path.")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(port, server):
    for _ in range(600):
        assert server.poll() is None, "The S3 server did not start."
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail("The S3 server does not answer.")


@pytest.fixture(scope="package")
def store(tmp_path_factory):
    """A client of the server. The environment names that server, and no other credentials."""
    folder, port = tmp_path_factory.mktemp("buckets"), free_port()
    command = [rclone(), "serve", "s3", folder, f"--addr=127.0.0.1:{port}", "--config", os.devnull]
    command += [f"--auth-key={KEY},{SECRET}", "--log-level=CRITICAL"]
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        # With a part of an object, rclone sends the checksum of the whole.
        "AWS_RESPONSE_CHECKSUM_VALIDATION": "when_required",
        "AWS_MAX_ATTEMPTS": "1",
        "FSSPEC_CONFIG_DIR": str(folder / "none"),
    }
    with pytest.MonkeyPatch.context() as patch, subprocess.Popen(command) as server:
        for name in list(os.environ):
            if name.startswith(("AWS_", "FSSPEC_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        for name, value in settings.items():
            patch.setenv(name, value)
        patch.setattr("fsspec.config.conf", {})
        try:
            wait_for(port, server)
            yield s3fs.S3FileSystem(use_listings_cache=False, skip_instance_cache=True)
        finally:
            server.kill()


class Bucket:
    """An empty bucket, as another program sees it."""

    def __init__(self, store):
        self.store, self.url = store, f"s3://{uuid4().hex}"
        store.mkdir(self.url)

    def put(self, name, content):
        content = content.encode() if isinstance(content, str) else content
        self.store.pipe_file(f"{self.url}/{name}", content)

    def table(self, name):
        return pd.read_csv(io.BytesIO(self.store.cat_file(f"{self.url}/{name}")))

    def contents(self, below):
        files = self.store.cat(self.store.find(f"{self.url}/{below}"))
        return {name.partition(f"/{below}/")[2]: content for name, content in files.items()}


@pytest.fixture(autouse=True)
def bucket(store):
    return Bucket(store)


@pytest.fixture
def environment(monkeypatch):
    """Changes the settings that the next connection is made with."""

    def change(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()

    yield change
    s3fs.S3FileSystem.clear_instance_cache()
