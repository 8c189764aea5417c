"""The table of readers. To support another layout, write its reader and add it to `READERS`."""

from aggregation_hub_adapters.formats.loading import Loaded, blamed_on
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import Reader
from aggregation_hub_adapters.formats.readers import (
    argilla,
    coco,
    crowdflower,
    cvat,
    doccano,
    label_studio_flat,
    label_studio_json,
    long,
    mturk,
    prodigy,
    qualtrics,
    toloka,
    wide,
    zooniverse,
)

READERS: tuple[Reader, ...] = (
    # Readers of JSON and XML come first, because `file.table` would flatten the whole file.
    label_studio_json.READER,
    cvat.READER,
    coco.READER,
    qualtrics.READER,
    wide.READER,
    prodigy.READER,
    argilla.READER,
    doccano.READER,
    zooniverse.READER,
    label_studio_flat.READER,
    mturk.READER,
    toloka.READER,
    crowdflower.READER,
    long.READER,
)
"""A file goes to the first reader that recognises it. The last one takes any table."""


def reader_for(file: Loaded, options: FileOptions) -> Reader:
    """The reader of a file's layout."""
    with blamed_on(file.place):
        return next(reader for reader in READERS if reader.recognises(file, options))
