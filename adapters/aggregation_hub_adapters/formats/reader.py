"""The two sorts of reader: one that finds answers in a table, and one that gives tasks.

Each has two steps, so that the layouts of all files are known before any of them is read. A reader
of JSON looks at `file.head`, and goes through `file.values()`. Others use `file.table`, into
which JSON can be flattened too. An InputError from either step gets the file's name put before it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from aggregation_hub_adapters.formats.layout import Layout
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.options import FileOptions

if TYPE_CHECKING:
    from aggregation_hub_adapters.formats.label_studio import Config

Warn: TypeAlias = Callable[[str], None]


@dataclass(frozen=True)
class TableReader:
    """Makes a table of a file, and says which columns are the item, the worker and the labels."""

    recognises: Callable[[Loaded, FileOptions], bool]
    read: Callable[[Loaded, FileOptions], Layout]


@dataclass(frozen=True)
class TaskReader:
    """Gives a file's content as tasks in the form of Label Studio's JSON export."""

    recognises: Callable[[Loaded, FileOptions], bool]
    read: Callable[[Loaded, FileOptions, "Config | None", Warn], Iterable[Mapping[str, Any]]]
    is_flat: bool = False
    """Whether the export has lost the ground truth marks and the types of the controls."""


Reader: TypeAlias = TableReader | TaskReader
