"""A real Label Studio on loopback, for the demo, the tests and the benchmarks.

It is installed on first use, in a virtual environment of its own, because it pins an older SDK
than the hub's. `LABEL_STUDIO_VENV` may name an environment that already has it.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
import venv
from pathlib import Path

import httpx
from filelock import FileLock

VERSION = "1.23.2"
OWNER = "admin@example.com"
PASSWORD = "local-test-only"
TOKEN = "0123456789abcdef" * 2 + "01234567"

_CACHE = Path(__file__).resolve().parents[2] / ".cache" / f"label-studio-{VERSION}"
_DATABASE = "label_studio.sqlite3"
_SECONDS_TO_START = 600

# On import the server pings Redis on localhost, which may be somebody else's, and has no switch.
_SETTINGS = """\
from core.settings.base import *
from label_studio.core.settings.label_studio import *

RQ_QUEUES = {name: {"URL": f"unix://{BASE_DATA_DIR}/no-redis.sock"} for name in RQ_QUEUES}
# The data is thrown away afterwards, so no write has to wait for the disk.
DATABASES["default"].setdefault("OPTIONS", {})["init_command"] = "PRAGMA synchronous = OFF"
"""
_NO_CALLS_OUT = {
    "COLLECT_ANALYTICS": "false",
    "CONVERTER_DOWNLOAD_RESOURCES": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
}


class LocalServer:
    """A server that keeps its data in `folder`, and runs for the length of a `with` block.

    Without a `port`, it takes any that is free. A busy one raises OSError.
    """

    def __init__(self, folder: Path, port: int = 0) -> None:
        self.folder = folder.resolve()
        with socket.create_server(("127.0.0.1", port)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._http = httpx.Client(trust_env=False)

    def __enter__(self) -> "LocalServer":
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "quiet_settings.py").write_text(_SETTINGS)
        _CACHE.mkdir(parents=True, exist_ok=True)
        with FileLock(_CACHE / "lock"):
            self._program = _install()
            # Migrations take most of a first start, so later starts copy their outcome.
            if (_CACHE / _DATABASE).exists():
                shutil.copy(_CACHE / _DATABASE, self.folder)
            self.start()
            if not (_CACHE / _DATABASE).exists():
                shutil.copy(self.folder / _DATABASE, _CACHE / "partial").replace(_CACHE / _DATABASE)
        return self

    def __exit__(self, *error: object) -> None:
        self._http.close()
        self.kill()

    @property
    def pid(self) -> int:
        return self._process.pid

    def start(self) -> None:
        """Starts the server, and returns once it answers."""
        command = [self._program, "start", "--no-browser", "--enable-legacy-api-token"]
        command += ["--internal-host", "127.0.0.1", "--port", str(self.port)]
        command += ["--username", OWNER, "--password", PASSWORD, "--user-token", TOKEN]
        environment = {
            **os.environ,
            **_NO_CALLS_OUT,
            "DJANGO_SETTINGS_MODULE": "quiet_settings",
            "LABEL_STUDIO_BASE_DATA_DIR": str(self.folder),
            "PYTHONPATH": str(self.folder),
        }
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        deadline = time.monotonic() + _SECONDS_TO_START
        try:
            while not self._answers():
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"Label Studio did not start:\n{log.read_text()[-3000:]}")
                time.sleep(0.3)
        except BaseException:
            self.kill()
            raise

    def kill(self) -> None:
        """Ends the server at once, as a power cut would."""
        self._process.kill()
        self._process.wait()

    def _answers(self) -> bool:
        try:
            return self._http.get(f"{self.url}/health").is_success
        except httpx.TransportError:
            return False


def _install() -> str:
    if given := os.environ.get("LABEL_STUDIO_VENV"):
        return str(Path(given, "bin", "label-studio"))
    home = _CACHE / "venv"
    if not (home / "installed").exists():
        print(f"Installing Label Studio {VERSION} (1 GB) in {home}", file=sys.stderr)
        venv.create(home, clear=True, symlinks=True, with_pip=True)
        pip = [home / "bin" / "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, f"label-studio=={VERSION}"], check=True)
        (home / "installed").touch()
    return str(home / "bin" / "label-studio")
