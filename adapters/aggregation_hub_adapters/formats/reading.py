"""From loaded files to a dataset, through the reader of each file's layout."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from aggregation_hub import KINDS, Dataset, InputError, Question, suggest
from aggregation_hub_adapters.formats.from_tables import from_tables
from aggregation_hub_adapters.formats.loading import Loaded
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TableReader, TaskReader, Warn
from aggregation_hub_adapters.formats.readers import reader_for


def read_files(
    files: Sequence[Loaded],
    place: str,
    options: FileOptions,
    questions: Mapping[str, Question],
    warn: Warn,
    reader: TableReader | None = None,
) -> Dataset:
    """The answers in all the files, as one dataset. `place` names the files in messages.

    Unless `reader` is given, each file goes to the reader that recognises it.
    """
    # Checked here and not with the options, which are read before a spec's plugins add kinds.
    if options.kind is not None and options.kind not in KINDS:
        raise InputError(f'unknown kind "{options.kind}". {suggest(options.kind, KINDS)}')
    readers = [(file, reader or reader_for(file, options)) for file in files]
    tables = [(file, reader) for file, reader in readers if isinstance(reader, TableReader)]
    exports = [(file, reader) for file, reader in readers if isinstance(reader, TaskReader)]
    if exports and tables:
        raise InputError(
            f"{exports[0][0].place} is a Label Studio export, but {tables[0][0].place} is not. "
            "Name only the files of one of the two."
        )
    if exports:
        # Label Studio's codecs are slow to import, and a table needs none of them.
        from aggregation_hub_adapters.formats.from_tasks import from_tasks

        roles = {"item": options.join_on or "the task", "worker": "the annotator"}
        roles |= {"worker": "the file's name"} if options.worker_from_file else {}
        dataset = from_tasks(exports, place, options, questions, warn)
        return replace(dataset, roles=roles | {"question": "each control"})
    if options.config or options.predictions != "ignore":
        raise InputError(f"{place} is no Label Studio export. Drop --config and --predictions.")
    return from_tables(tables, place, options, questions, warn)
