"""Files in object storage, which are named by URLs such as s3://bucket/answers.csv.

fsspec does the work, and is imported only when a store is first asked for something. Its own
`isfile` and `exists` answer "no" when a request fails, which would let a run overwrite a file that
it could not see. Here only a missing object is an `OSError`, and any other failure a `RunError`.
"""

import errno
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any, Literal, TypeAlias

from aggregation_hub.errors import InputError, RunError

_URL = re.compile(r"([a-zA-Z][\w+.:-]+)://(.*)", re.DOTALL)
_S3 = ("s3fs", "aggregation-hub[s3]")
_GOOGLE = ("gcsfs", "gcsfs")
_AZURE = ("adlfs", "adlfs")
_STORES = {"s3": _S3, "gs": _GOOGLE, "gcs": _GOOGLE, "az": _AZURE, "abfs": _AZURE}
"""For each scheme, the module that fsspec needs, and what to install for it."""
_CREDENTIALS = re.compile(r"^[^/]*[:@]|\?")
"""A user or a password before the bucket, or a query, as a signed URL has."""
_CREDENTIALS_IN_TEXT = re.compile(r"(?<=://)\S*(?=@)|(?<=\?)[^\s\"']+")
_SECRET_VARIABLE = re.compile(r"(AWS|AZURE|FSSPEC|GOOGLE)_.*(KEY|SECRET|TOKEN|CONNECTION_STRING)")
_VERSION_KEYS = ("ETag", "etag")
_BLOCK = 1 << 23
"""A file that is read bit by bit is fetched this many bytes at a time."""


@dataclass(frozen=True)
class RemotePath:
    """An object, or the prefix of several. Its methods are those of `Path`, as far as they go."""

    bucket: str
    """With its scheme, as in s3://bucket."""
    key: PurePosixPath
    _listed_as: str | None = field(default=None, compare=False, repr=False)
    """The type that a listing gave it, which saves a request for each of a folder's files."""

    def __str__(self) -> str:
        return "/".join([self.bucket, *self.key.parts])

    def __truediv__(self, name: str) -> "RemotePath":
        return RemotePath(self.bucket, self.key / name)

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def stem(self) -> str:
        return self.key.stem

    @property
    def suffix(self) -> str:
        return self.key.suffix

    @property
    def parent(self) -> "RemotePath":
        return RemotePath(self.bucket, self.key.parent)

    def resolve(self) -> "RemotePath":
        """A store has no links and no working folder, so each object has one name."""
        return RemotePath(self.bucket, self.key)

    absolute = resolve

    def is_symlink(self) -> bool:
        return False

    def exists(self) -> bool:
        return self._type() is not None

    def is_file(self) -> bool:
        return self._type() == "file"

    def is_dir(self) -> bool:
        return self._type() == "directory"

    def iterdir(self) -> list["RemotePath"]:
        with self._store("list") as store:
            entries = store.ls(str(self), detail=True)
            own = store._strip_protocol(str(self))
        # Some programs mark a folder with an empty object of the folder's own name.
        return [
            RemotePath(self.bucket, self.key / PurePosixPath(entry["name"]).name, entry["type"])
            for entry in entries
            if entry["name"].rstrip("/") != own
        ]

    def open(self, mode: Literal["rb"]) -> io.BufferedReader:
        return io.BufferedReader(_Download(self))

    def read_bytes(self) -> bytes:
        with self._store("read") as store:
            return bytes(store.cat_file(str(self)))

    def write_bytes(self, content: bytes) -> None:
        """Like `upload` and `copy_to`, this replaces the object whole or not at all."""
        with self._store("write") as store:
            store.pipe_file(str(self), content)

    def upload(self, file: Path) -> None:
        with self._store("write") as store:
            store.put_file(str(file), str(self))

    def copy_to(self, target: "RemotePath") -> None:
        with target._store("write") as store:
            store.cp_file(str(self), str(target))

    def unlink(self, missing_ok: Literal[True]) -> None:
        with self._store("remove") as store:
            store.rm_file(str(self))

    def _info(self) -> dict[str, Any]:
        with self._store("read") as store:
            return dict(store.info(str(self)))

    def _type(self) -> str | None:
        try:
            return self._listed_as or str(self._info()["type"])
        except FileNotFoundError:
            return None

    @contextmanager
    def _store(self, verb: str) -> Iterator[Any]:
        """The file system. Its errors may quote credentials, so none is passed on as it is."""
        try:
            import fsspec

            # A schedule lives long, and must see what others have written since its last run.
            yield fsspec.filesystem(self.bucket.partition(":")[0], use_listings_cache=False)
        except Exception as error:
            if isinstance(error, FileNotFoundError) and verb != "write":
                raise FileNotFoundError(errno.ENOENT, "No such object or bucket") from None
            reason = _without_secrets(str(error) or type(error).__name__).rstrip(".")
            raise RunError(
                f"cannot {verb} {self}: {reason}. Check the bucket, and the endpoint and "
                "credentials in the environment."
            ) from None


AnyPath: TypeAlias = Path | RemotePath


class _Download(io.RawIOBase):
    """An object's bytes, which are fetched as they are read."""

    def __init__(self, path: RemotePath) -> None:
        self._path = path
        with path._store("read") as store:
            self._file = store.open(str(path), "rb", block_size=_BLOCK)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        with self._path._store("read"):
            return int(self._file.readinto(buffer))

    def readall(self) -> bytes:
        with self._path._store("read"):
            return bytes(self._file.read())


def is_url(given: object) -> bool:
    return isinstance(given, str) and bool(_URL.fullmatch(given))


def parse_url(url: str) -> RemotePath:
    """The path that a URL names. No error repeats the URL, which may hold a secret."""
    scheme, _, rest = url.partition("://")
    if (scheme := scheme.lower()) not in _STORES:
        known = ", ".join(f"{each}://" for each in _STORES)
        raise InputError(f"a URL must start with one of {known}. Or name a local file.")
    if _CREDENTIALS.search(rest):
        raise InputError(
            f"the {scheme}:// URL must name only a bucket and an object. A user, a password, "
            "a port or a query would show in logs: put credentials and endpoint in the environment."
        )
    bucket, _, key = rest.partition("/")
    if not bucket:
        raise InputError(f"the URL names no bucket. Write it as {scheme}://BUCKET/NAME.")
    module, package = _STORES[scheme]
    if find_spec(module) is None:
        raise InputError(f'{scheme}:// needs {module}. Install it: pip install "{package}"')
    return RemotePath(f"{scheme}://{bucket}", PurePosixPath(key.lstrip("/")))


def refuse_url(given: object) -> None:
    """For an option that takes only a local path."""
    if is_url(given):
        raise InputError("a URL is given where only a local path will do. Download the file first.")


def stamp(path: AnyPath) -> tuple[int, str]:
    """A file's size, and something that changes whenever its content does."""
    if isinstance(path, Path):
        status = path.stat()
        return status.st_size, str(status.st_mtime_ns)
    # A store's times are in whole seconds, which would miss a quick change.
    info = path._info()
    return info["size"], "".join(str(info.get(key, "")) for key in _VERSION_KEYS)


def listing(folder: AnyPath) -> list[AnyPath]:
    """What is directly in a folder, in the order of the names."""
    entries: list[AnyPath] = [*folder.iterdir()]
    return sorted(entries, key=lambda entry: os.path.normcase(entry.name))


def same_file(one: AnyPath, other: AnyPath) -> bool:
    """Whether two paths, which must exist, lead to one file."""
    if isinstance(one, Path) and isinstance(other, Path):
        return one.samefile(other)
    return one == other


def _without_secrets(text: str) -> str:
    secrets = [value for name, value in os.environ.items() if _SECRET_VARIABLE.match(name)]
    for secret in sorted(" ".join(secrets).split(), key=len, reverse=True):
        text = text.replace(secret, "***")
    return _CREDENTIALS_IN_TEXT.sub("***", text)
