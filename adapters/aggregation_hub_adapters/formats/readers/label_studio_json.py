"""Label Studio's JSON: an export, a page of the API, or the files of a target storage."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from aggregation_hub_adapters.formats.loading import Loaded, blamed_on
from aggregation_hub_adapters.formats.loading.records import is_records, wrapped_records
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TaskReader, Warn

if TYPE_CHECKING:
    from aggregation_hub_adapters.formats.label_studio import Config


def holds_tasks(file: Loaded) -> bool:
    """Whether a file is JSON with Label Studio's tasks in it."""
    return any(map(_is_task, file.head)) or any(map(_is_task, wrapped_records(file.head)))


def _read(file: Loaded, options: FileOptions, config: "Config | None", warn: Warn) -> Iterator[Any]:
    """The tasks, one at a time, so that the file is never held whole."""
    is_wrapped = not any(map(_is_task, file.head))
    with blamed_on(file.place):
        for value in wrapped_records(file.head) if is_wrapped else file.values():
            yield value["task"] | {"annotations": [value]} if _is_from_storage(value) else value


def _is_task(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    annotations = value.get("annotations", value.get("completions"))
    if is_records(annotations):
        return any(isinstance(annotation.get("result"), list) for annotation in annotations)
    return _is_from_storage(value) or (annotations == [] and isinstance(value.get("data"), dict))


def _is_from_storage(value: Any) -> bool:
    """Whether this is an annotation with its task inside it, as a target storage writes them."""
    return isinstance(value, dict) and "result" in value and isinstance(value.get("task"), dict)


READER = TaskReader(recognises=lambda file, _: holds_tasks(file), read=_read)
