"""From files of Label Studio's tasks to a dataset."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain

import pandas as pd

from aggregation_hub import KINDS, Dataset, InputError, Question
from aggregation_hub_adapters.formats.gold import read_gold
from aggregation_hub_adapters.formats.label_studio import (
    Config,
    Project,
    Reading,
    parse_config,
    read_projects,
)
from aggregation_hub_adapters.formats.labels import with_aliases
from aggregation_hub_adapters.formats.loading import Loaded, blamed_on
from aggregation_hub_adapters.formats.misreadings import free_text_problem
from aggregation_hub_adapters.formats.options import FileOptions
from aggregation_hub_adapters.formats.reader import TaskReader, Warn


def from_tasks(
    files: Sequence[tuple[Loaded, TaskReader]],
    place: str,
    options: FileOptions,
    questions: Mapping[str, Question],
    warn: Warn,
) -> Dataset:
    """Reads exports as one project, or as several that are joined on a data field."""
    if options.worker not in ((), ("annotator",)) or options.wide:
        raise InputError(
            f"{place}: Label Studio's JSON names its annotators. Drop --worker and --wide."
        )
    config = _config(options)
    is_flat = any(reader.is_flat for _, reader in files)
    if is_flat and options.ground_truth:
        warn("Only Label Studio's JSON export shows which annotations are ground truth.")
    projects = [_project(file, reader, config, options, warn) for file, reader in files]
    if not (is_flat or options.worker_from_file or options.join_on):
        # Target storage has a file for each annotation, and a table for each would be slow.
        projects = [Project(place, chain.from_iterable(each.tasks for each in projects), config)]
    layout = "a flat Label Studio export" if is_flat else "a Label Studio export"
    joined = f", joined on {options.join_on}" if options.join_on else ""
    dataset = read_projects(
        projects, _reading(options, questions), f"{place}, {layout}{joined}", warn
    )
    for annotations in dataset.questions if is_flat and not (config or options.kind) else ():
        # A flat export shows a TextArea's entry just as it shows a choice.
        problem = free_text_problem(annotations)
        if problem and not questions.get(annotations.question, Question()).kind:
            raise InputError(f"{place}: {problem} The project's --config would settle it too.")
    return dataset


def _config(options: FileOptions) -> Config | None:
    if options.config is None:
        return None
    with blamed_on(str(options.config)):
        xml = options.config.read_bytes()
    return parse_config(xml, str(options.config))


def _project(
    file: Loaded, reader: TaskReader, config: Config | None, options: FileOptions, warn: Warn
) -> Project:
    with blamed_on(file.place):
        tasks = reader.read(file, options, config, warn)
    return Project(file.place, tasks, config, file.owner if options.worker_from_file else None)


def _reading(options: FileOptions, questions: Mapping[str, Question]) -> Reading:
    fields = [name.strip() for names in options.item for name in names.split(",")]
    on_pairs = options.kind is None or KINDS[options.kind].on_pairs
    if len(fields) > (2 if on_pairs else 1):
        raise InputError("for Label Studio, --item names one data field, or the two of a pair.")
    return Reading(
        questions=questions,
        every_question=Question(
            options.kind, (fields[0], fields[1]) if len(fields) == 2 else None, options.alike
        ),
        only=options.label,
        join_on=options.join_on or (fields[0] if len(fields) == 1 and fields != ["id"] else None),
        alias=options.alias,
        ground_truth=options.ground_truth,
        predictions=options.predictions,
        gold=partial(_gold, options),
    )


def _gold(options: FileOptions, questions: Sequence[str]) -> dict[str, pd.DataFrame]:
    if options.gold is None:
        return {}
    return {
        name: gold.assign(label=with_aliases(gold["label"], options.alias))
        for name, gold in read_gold(options.gold, questions, encoding=options.encoding).items()
    }
