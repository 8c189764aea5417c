"""Thumbnails of the items' pictures, which a page carries inside it."""

import base64
import hashlib
import io
import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

_MAX_FILE_BYTES = 30_000_000
_MAX_PIXELS = 64_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
"""Pillow reads more, but some of them by starting another program."""
_LONGEST_SIDE = 720
_JPEG_QUALITY = 70
_MAX_PICTURES = 500
"""For all the pages of a run, since each picture may cost a request."""
_MAX_FAILURES_IN_A_ROW = 5
"""After these, a server is taken to be down, and the run stops waiting for it."""
_TIMEOUT_SECONDS = 10
_SIDEWAYS = (5, 6, 7, 8)
"""The EXIF orientations that swap a picture's width and height."""
_NO_FILE, _NOT_ASKED = "no file was found", "its server may not be asked"


class Picture(NamedTuple):
    """A thumbnail, with the size in pixels of the picture that it was made from."""

    id: str
    uri: str
    width: int
    height: int


class Unavailable(Exception):
    """Says why a picture is not shown, to follow "Not shown:"."""


@dataclass
class Pictures:
    """Finds each picture once: in its address, in a folder, or on a server that may be asked."""

    folders: Sequence[Path] = ()
    """No file outside these is read, whatever an item's data says."""
    by_name_in: Path | None = None
    """A folder with copies of the pictures, which are found there by their file names."""
    hosts: Collection[str] = ()
    fetch_own: Callable[[str, int], bytes | None] | None = None
    """The source's way to fetch from its own server. It gives None for any other address."""
    _found: dict[str, Picture | str] = field(default_factory=dict)
    _attempts: int = 0
    _failures_in_a_row: int = 0

    def get(self, address: str) -> Picture | str:
        """The thumbnail, or the reason why there is none."""
        if address not in self._found:
            try:
                self._found[address] = self._load(address)
            except Unavailable as reason:
                self._found[address] = str(reason)
        return self._found[address]

    def _load(self, address: str) -> Picture:
        if self._attempts >= _MAX_PICTURES:
            raise Unavailable(f"a run embeds at most {_MAX_PICTURES} pictures")
        try:
            content = self._inline(address) or self._local(address) or self._remote(address)
        except (OSError, ValueError):
            raise Unavailable("it could not be read") from None
        if not content:
            is_link = address.lower().startswith(("http://", "https://"))
            raise Unavailable(_NOT_ASKED if is_link else _NO_FILE)
        self._attempts += 1
        return thumbnail(content)

    @staticmethod
    def _inline(address: str) -> bytes | None:
        head, _, content = address.partition(";base64,")
        return base64.b64decode(content) if head.startswith("data:image/") else None

    def _local(self, address: str) -> bytes | None:
        candidates = [Path(os.path.normpath(folder / address)) for folder in self.folders]
        paths = [path for path in candidates if any(map(path.is_relative_to, self.folders))]
        if self.by_name_in:
            link = urlsplit(address)
            # Label Studio's addresses of local files hold the path in their query.
            path = link.query.removeprefix("d=") if link.query.startswith("d=") else link.path
            paths.append(self.by_name_in / PurePosixPath(unquote(path).replace("\\", "/")).name)
        for path_on_disk in filter(os.path.isfile, paths):
            with path_on_disk.open("rb") as file:
                return file.read(_MAX_FILE_BYTES + 1)
        return None

    def _remote(self, address: str) -> bytes | None:
        if self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW:
            raise Unavailable("fetching was given up after several failures")
        try:
            own = self.fetch_own(address, _MAX_FILE_BYTES) if self.fetch_own else None
            content = own or download(address, self.hosts)
        except OSError:
            self._failures_in_a_row += 1
            raise Unavailable("it could not be fetched") from None
        if content:
            self._failures_in_a_row = 0
        return content


@dataclass
class Gallery:
    """The pictures of one page, each of which is embedded once, up to a total size."""

    pictures: Pictures
    max_bytes: int
    shown: dict[str, Picture] = field(default_factory=dict)
    needs_a_source: bool = False
    """Whether a picture is missing that a folder or a host, if the user named one, could supply."""

    @property
    def is_full(self) -> bool:
        return sum(len(picture.uri) for picture in self.shown.values()) >= self.max_bytes

    def get(self, address: str) -> Picture | str:
        """The thumbnail, or the reason why there is none."""
        was_full, picture = self.is_full, self.pictures.get(address)
        self.needs_a_source |= picture in (_NO_FILE, _NOT_ASKED)
        if isinstance(picture, Picture) and picture.id not in self.shown:
            if was_full:
                return "this page has no room for more pictures"
            self.shown[picture.id] = picture
        return picture


def download(address: str, hosts: Collection[str]) -> bytes | None:
    """The start of what one of `hosts` serves, or None for any other address.

    It sends no credentials of the source, and follows no redirect.
    """
    link = urlsplit(address)
    if link.scheme not in ("http", "https") or link.hostname not in hosts:
        return None
    import httpx

    content = bytearray()
    try:
        with httpx.stream("GET", address, timeout=_TIMEOUT_SECONDS) as response:
            for chunk in response.raise_for_status().iter_bytes():
                content += chunk
                if len(content) > _MAX_FILE_BYTES:
                    break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise OSError from error
    return bytes(content)


def thumbnail(content: bytes) -> Picture:
    """A small JPEG, upright as a browser would show it, without the original's metadata."""
    from PIL import ExifTags, Image, ImageOps

    if len(content) > _MAX_FILE_BYTES:
        raise Unavailable(f"it is larger than {_MAX_FILE_BYTES // 10**6} MB")
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            width, height = image.size
            if width * height > _MAX_PIXELS:
                raise Image.DecompressionBombError
            if image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS:
                width, height = height, width
            image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            small = ImageOps.exif_transpose(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise Unavailable(f"it has over {_MAX_PIXELS // 10**6} million pixels") from None
    except (OSError, ValueError, SyntaxError):
        raise Unavailable("it is damaged, or in a format that is not read") from None
    on_white, jpeg = Image.new("RGB", small.size, "white"), io.BytesIO()
    on_white.paste(small, mask=small)
    on_white.save(jpeg, "JPEG", quality=_JPEG_QUALITY)
    uri = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    return Picture(f"picture-{hashlib.sha256(content).hexdigest()[:16]}", uri, width, height)
