"""Replaces an export's files, and leaves alone whatever else is in its folder, such as pictures."""

import json
from collections.abc import Sequence
from pathlib import Path

from aggregation_hub import InputError, RunError
from aggregation_hub.provisional import AnyPath
from aggregation_hub_adapters.export.format import File
from aggregation_hub_adapters.files.folders import EXPORT_LIST
from aggregation_hub_adapters.files.staging import put_in_place, staging_folder

_VERSION = 1
"""Of the list of files."""


def exported_before(folder: AnyPath) -> set[str]:
    """The files that the last export into `folder` wrote."""
    try:
        names = json.loads((folder / EXPORT_LIST).read_bytes())["files"]
        return {name for name in names if _is_inside(folder, name)}
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _is_inside(folder: AnyPath, name: str) -> bool:
    if isinstance(folder, Path):
        return folder.resolve() in (folder / name).resolve().parents
    return not name.startswith("/") and ".." not in name.split("/")


def require_room(folder: AnyPath, files: Sequence[File]) -> None:
    """Raises if an export would overwrite a file that no export wrote."""
    if not folder.exists():
        return
    ours = exported_before(folder)
    for file in files:
        if file.name not in ours and (folder / file.name).exists():
            raise InputError(f"{folder / file.name} is not from an earlier export. Move it away.")


def replace_export(folder: AnyPath, files: Sequence[File]) -> None:
    """Writes every file aside first, so that a failure leaves the earlier export whole."""
    names, before = [file.name for file in files], exported_before(folder)
    try:
        with staging_folder(folder) as aside:
            for file in files:
                (aside / file.name).parent.mkdir(parents=True, exist_ok=True)
                (aside / file.name).write_bytes(file.as_bytes())
            # Until all is in place, the list has both, so that a run that dies orphans no file.
            _list(before.union(names), aside, folder)
            put_in_place(aside, folder, names, stale=())
            for name in before.difference(names):
                (folder / name).unlink(missing_ok=True)
            _list(set(names), aside, folder)
    except OSError as error:
        raise RunError(f"cannot write to {folder}: {error.strerror or error}.") from None


def _list(names: set[str], aside: Path, folder: AnyPath) -> None:
    content = json.dumps({"version": _VERSION, "files": sorted(names)})
    (aside / EXPORT_LIST).write_text(content, "utf-8")
    put_in_place(aside, folder, [EXPORT_LIST], stale=())
