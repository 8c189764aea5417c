"""The options of the `files` source, which are also the flags of `aggregate`."""

import codecs
from itertools import combinations
from typing import Annotated, Literal, Self

import pandas as pd
from pydantic import BeforeValidator, InstanceOf, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from aggregation_hub import Source, quoted
from aggregation_hub.provisional import SpecPathOrUrl

_ONE_OR_MORE = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])


class FileOptions(Source):
    """How to read files. Whatever is left out is worked out from the files themselves."""

    paths: Annotated[tuple[SpecPathOrUrl, ...], _ONE_OR_MORE] = ()
    """The files or folders to read."""
    table: SkipJsonSchema[InstanceOf[pd.DataFrame] | None] = None
    """From Python, a DataFrame to read instead."""
    kind: str | None = None
    """The kind of answer, such as choice or spans."""
    item: Annotated[tuple[str, ...], _ONE_OR_MORE] = ()
    """The item's column, the columns of its key, or a pair's two."""
    worker: Annotated[tuple[str, ...], _ONE_OR_MORE] = ()
    """The worker's column, or with `wide` the workers' columns."""
    label: Annotated[tuple[str, ...], _ONE_OR_MORE] = ()
    """The column or control of each question."""
    alike: str | None = None
    """For similarity, the label that means alike."""
    alias: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    """Labels to replace, from old to new."""
    gold: SpecPathOrUrl | SkipJsonSchema[InstanceOf[pd.DataFrame] | None] = None
    """A table of known labels: item, label and, for several questions, question."""
    items: SpecPathOrUrl | SkipJsonSchema[InstanceOf[pd.DataFrame] | None] = None
    """A table of the items' own data, such as their text, with a column `item`."""
    ground_truth: bool = False
    """Take the export's own ground truth, control tasks or test questions as gold."""
    config: SpecPathOrUrl | None = None
    """The labeling config of a Label Studio export."""
    predictions: Literal["ignore", "score", "vote"] = "ignore"
    """Whether the models' predictions in Label Studio's JSON are scored, or vote."""
    wide: bool = False
    """Each worker has a column."""
    worker_from_file: bool = False
    """Each file, or sheet, is one worker's."""
    join_on: str | None = None
    """The field that names the same item in every file."""
    sheet: str | None = None
    """The sheet of a workbook."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where the numbers do not show it."""
    encoding: str = "utf-8"
    """The encoding of text files."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f'unknown encoding "{encoding}". Try cp1252 or utf-16') from None
        return codecs.lookup(encoding).name

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        for one, other in combinations(("item", "worker", "label"), 2):
            if shared := set(getattr(self, one)) & set(getattr(self, other)):
                raise ValueError(f"{quoted(min(shared))} cannot be both the {one} and the {other}")
        return self
