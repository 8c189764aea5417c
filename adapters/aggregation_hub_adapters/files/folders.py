"""Which files a path stands for, and which of a folder's files an earlier run wrote."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from aggregation_hub.provisional import AnyPath, listing
from aggregation_hub_adapters.formats.loading import SUFFIXES, suffix

RECORD = "run.json"
EXPORT_LIST = ".exported"
"""In a folder of training data, the list of the files that the hub wrote there."""


def files_at(path: AnyPath) -> list[AnyPath]:
    """A file itself, or the tables in and below a folder, but for the hub's own output.

    XML and zip files count only where there are no tables, since beside those they are usually a
    labeling config, or the archive that the tables came in.
    """
    if not path.is_dir():
        return [path]
    return (
        list(_below(path, SUFFIXES))
        or list(_below(path, (".xml",)))
        or list(_below(path, (".zip",)))
    )


def _below(path: AnyPath, suffixes: tuple[str, ...]) -> Iterator[AnyPath]:
    own = written_before(path)
    for entry in listing(path):
        if entry.name in own or entry.name.startswith((".", "~$")):
            continue
        if entry.is_dir():
            if not entry.is_symlink() and not (entry / EXPORT_LIST).exists():
                yield from _below(entry, suffixes)
        elif suffix(entry) in suffixes or entry.name.isdigit():
            # Label Studio's target storage names each file by a bare number.
            yield entry


def written_before(folder: AnyPath) -> set[str]:
    """The names of the files that the last run into `folder` wrote."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        names = {name for name in record["files"] if Path(name).name == name}
        return {RECORD, *names} if "release" in record else set()
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return set()


def owners_by_path(paths: Sequence[AnyPath]) -> dict[AnyPath, str]:
    """Where files share a name, as ana/export.json and ben/export.json do, the path tells whose."""
    stems = Counter(path.stem for path in paths)
    return {path: str(path) for path in paths if stems[path.stem] > 1}
