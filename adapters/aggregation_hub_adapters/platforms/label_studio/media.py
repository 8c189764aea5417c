"""Fetches the files that a project's own server holds for its tasks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from aggregation_hub import InputError, RunError

_FILE_PATHS = ("/data/", "/storage-data/", "/static/")
"""Where Label Studio serves files. A task's data cannot aim the token at anything else."""
_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class OwnMedia:
    """A `Dataset.fetch_media` for the server at `url`."""

    url: str
    credentials: Callable[[], Mapping[str, str]]
    """Gives the headers that authorize a request."""

    def __call__(self, address: str, max_bytes: int) -> bytes | None:
        path = address.removeprefix(self.url)
        if not path.startswith(_FILE_PATHS) or ".." in unquote(path.partition("?")[0]):
            return None
        import httpx

        content = bytearray()
        try:
            # httpx follows no redirect, so the token stays with this server.
            with httpx.stream(
                "GET", self.url + path, headers=self.credentials(), timeout=_TIMEOUT_SECONDS
            ) as response:
                for chunk in response.raise_for_status().iter_bytes():
                    content += chunk
                    if len(content) > max_bytes:
                        break
        except (httpx.HTTPError, httpx.InvalidURL, InputError, RunError):
            raise OSError(f"{self.url} did not serve {path}") from None
        return bytes(content)
