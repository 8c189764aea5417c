"""Replaces an export's files, and leaves alone whatever else is in its folder, such as pictures."""

import json
from collections.abc import Sequence
from pathlib import Path

from aggregation_hub import InputError, RunError
from aggregation_hub_adapters.export.format import File
from aggregation_hub_adapters.files.folders import EXPORT_LIST
from aggregation_hub_adapters.files.staging import put_in_place, staging_folder

_VERSION = 1
"""Of the list of files."""


def exported_before(folder: Path) -> set[str]:
    """The files that the last export into `folder` wrote."""
    try:
        names = json.loads((folder / EXPORT_LIST).read_bytes())["files"]
        return {name for name in names if folder.resolve() in (folder / name).resolve().parents}
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def require_room(folder: Path, files: Sequence[File]) -> None:
    """Raises if an export would overwrite a file that no export wrote."""
    ours = exported_before(folder)
    for file in files:
        if file.name not in ours and (folder / file.name).exists():
            raise InputError(f"{folder / file.name} is not from an earlier export. Move it away.")


def replace_export(folder: Path, files: Sequence[File]) -> None:
    """Writes every file aside first, so that a failure leaves the earlier export whole."""
    names, before = [file.name for file in files], exported_before(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with staging_folder(folder) as aside:
            for file in files:
                for root in (aside, folder):
                    (root / file.name).parent.mkdir(parents=True, exist_ok=True)
                (aside / file.name).write_bytes(file.as_bytes())
            # Until all is in place, the list has both, so that a run that dies orphans no file.
            _list(before.union(names), aside, folder)
            put_in_place(aside, folder, names, stale=())
            for name in before.difference(names):
                (folder / name).unlink(missing_ok=True)
            _list(set(names), aside, folder)
    except OSError as error:
        raise RunError(f"cannot write to {folder}: {error.strerror or error}.") from None


def _list(names: set[str], aside: Path, folder: Path) -> None:
    content = json.dumps({"version": _VERSION, "files": sorted(names)})
    (aside / EXPORT_LIST).write_text(content, "utf-8")
    (aside / EXPORT_LIST).replace(folder / EXPORT_LIST)
