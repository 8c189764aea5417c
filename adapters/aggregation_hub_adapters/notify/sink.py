"""Sends messages through Apprise, and keeps a record of what it has said."""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import PositiveInt, SecretStr

from aggregation_hub import Change, Context, Dataset, InputError, RunError, RunResult, Sink
from aggregation_hub_adapters.notify.news import News, news_in, news_of_failures

_VERSION = 1
"""Of the record of what was said."""


class NotifySink(Sink):
    """Sends one message for each change in a project's quality, and none for each run.

    It tells when a requirement breaks or recovers, a worker is newly flagged, runs keep failing,
    or the queue is empty.
    """

    name = "notify"

    url: SecretStr
    """Where to send, as an Apprise URL such as slack://... or mailto://.... It is a secret."""
    failures: PositiveInt = 3
    """How many runs in a row must fail before a message says so."""

    def plan(self, result: RunResult, context: Context) -> list[Change]:
        self._service()  # A faulty address shows now, and not when there is something to say.
        record = self._record(context)
        return self._changes(result.name, news_in(result, _read(record)), record)

    def plan_after_run(
        self, name: str, failures: int, error: str | None, context: Context
    ) -> list[Change]:
        record = self._record(context)
        news = news_of_failures(failures, self.failures, error, _read(record))
        return self._changes(name, news, record)

    def fingerprint(self, context: Context) -> str:
        """Nothing at the address can call for a run."""
        return ""

    def check(self, dataset: Dataset, context: Context) -> Sequence[str]:
        return [f"Messages go to {self._service()[0].service_name}. None was sent."]

    def _changes(self, name: str, news: Iterable[News], record: Path) -> list[Change]:
        return [
            Change(_describe(each), partial(self._tell, f"Aggregation Hub: {name}", each, record))
            for each in news
        ]

    def _tell(self, title: str, news: News, record: Path) -> None:
        if news.text and not self._service().notify(news.text, title, body_format="text"):
            raise RunError("the message was not delivered. Check `url`. The next run tries again.")
        _write(record, _read(record).union(news.begun).difference(news.ended))

    def _service(self) -> Any:
        try:
            import apprise
        except ImportError:
            raise InputError(
                "notifications need Apprise, which is not installed. "
                'Install it with: pip install "aggregation-hub[notify]"'
            ) from None
        service = apprise.Apprise()
        if not service.add(self.url.get_secret_value().strip()):
            raise InputError("`url` is no Apprise URL, such as slack://... or json://HOST/PATH.")
        return service

    def _record(self, context: Context) -> Path:
        """Each address has its own, so that a new one is told how things stand."""
        if context.state_folder is None:
            raise InputError("it must remember what it has said, so run the spec from a file.")
        address = sha256(self.url.get_secret_value().encode()).hexdigest()[:8]
        return context.state_folder / f"notify-{address}.json"


def _describe(news: News) -> str:
    return f"a message: {news.text.splitlines()[0]}" if news.text else "no message: work is open"


def _read(record: Path) -> set[str]:
    """The facts that have been said. If the record is lost, they are said once more."""
    try:
        return set(json.loads(record.read_bytes())["said"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()


def _write(record: Path, said: set[str]) -> None:
    record.parent.mkdir(parents=True, exist_ok=True)
    draft = record.with_suffix(".draft")
    draft.write_text(json.dumps({"version": _VERSION, "said": sorted(said)}), "utf-8")
    draft.replace(record)
