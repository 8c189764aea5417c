"""The source old_source."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing

import pandas as pd

from aggregation_hub import (
    Context,
    Dataset,
    InputError,
    Question,
    Source,
    SpecPath,
    hookimpl,
    read_answers,
)


class OldSourceSource(Source):
    """Reads the answers to one question, "label", from a SQLite database."""

    name = "old_source"

    database: SpecPath
    """The database's file."""
    query: str = "SELECT item, worker, label FROM answers"
    """A query that gives the columns item, worker and label."""

    def read(self, questions: Mapping[str, Question], context: Context) -> Dataset:
        read_only = f"{self.database.resolve().as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(read_only, uri=True)) as connection:
                table = pd.read_sql(self.query, connection)
        except (sqlite3.Error, pd.errors.DatabaseError) as error:
            raise InputError(f"{self.database}: {error}. Check the path and the query.") from None
        kind = questions.get("label", Question()).kind or "choice"
        return Dataset(str(self.database), [read_answers(table, kind=kind, warn=context.warn)])


@hookimpl
def register_sources() -> list[type[Source]]:
    return [OldSourceSource]
