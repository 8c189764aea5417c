"""Label Studio's flat exports: CSV, TSV and JSON_MIN.

Every table is shown to this reader, so it imports Label Studio's codecs only for a likely export.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from aggregation_hub_adapters.formats.columns import named, with_role
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TaskReader, Warn

if TYPE_CHECKING:
    from aggregation_hub_adapters.formats.label_studio import Config


def _recognises(file: Loaded, options: FileOptions) -> bool:
    table = file.table
    task, annotator = named(table.columns, "id"), named(table.columns, "annotator")
    if not (task and annotator) or options.worker not in ((), ("annotator",)):
        return False
    if with_role(table.columns, "item", slice(1)) and table[task].is_unique:
        return False
    if named(table.columns, "annotation_id", "lead_time"):
        return True
    from aggregation_hub_adapters.formats.readers.label_studio_flat.rows import has_control_shapes

    # Early releases wrote no annotation id, but their cells still have a control's shape.
    return has_control_shapes(table)


def _read(
    file: Loaded, options: FileOptions, config: "Config | None", warn: Warn
) -> Iterator[dict[str, Any]]:
    from aggregation_hub_adapters.formats.readers.label_studio_flat.rows import as_tasks

    return as_tasks(file, options, config, warn)


READER = TaskReader(_recognises, _read, is_flat=True)
