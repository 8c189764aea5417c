"""The spec's `executor`, and the ways in which people nearly write it."""

import re
from collections.abc import Mapping

from aggregation_hub.errors import suggest
from aggregation_hub.spec.document import Document
from aggregation_hub.spec.shape import DaskKeys, ThreadsKeys, validate

ON_DASK = "`executor: {use: dask, with: {address: tcp://HOST:8786}}`"
ON_THREADS = "`executor: {use: threads, with: {count: 4}}`"

_ADDRESS = re.compile(r"(\w+://)?([\w.-]+|\[[\w:.%]+\]):(?P<port>\d{1,5})")
_NAMES_FOR_THE_ADDRESS = ("scheduler", "scheduler_address", "scheduler-address", "url", "host")


def read_executor(given: object, document: Document) -> ThreadsKeys | DaskKeys:
    """The options of the executor that the spec names."""
    keys = given if isinstance(given, Mapping) else {"use": given}
    name, options = keys.get("use"), keys.get("with", {})
    if isinstance(name, str) and name.isalpha() and name not in ("threads", "dask"):
        message = f'unknown executor "{name}". {suggest(name, ["threads", "dask"])}'
        raise document.error(("executor", "use"), message)
    forms = {"dask": ON_DASK, "threads": ON_THREADS}
    if str(name) not in forms or keys.keys() - {"use", "with"} or not isinstance(options, Mapping):
        form = forms.get(str(name), f"{ON_DASK} or as {ON_THREADS}")
        raise document.error(("executor",), f"write the executor as {form}.")
    at = ("executor", "with")
    if name == "threads":
        return validate(ThreadsKeys, options, document, at, "threads")
    if stray := next((key for key in _NAMES_FOR_THE_ADDRESS if key in options), None):
        message = f'unknown option "{stray}" of dask. Did you mean "address"?'
        raise document.error((*at, stray), message)
    dask = validate(DaskKeys, options, document, at, "dask")
    if dask.address is not None and not _is_address(dask.address):
        raise document.error(
            (*at, "address"),
            "the address should be the scheduler's, such as tcp://10.0.0.5:8786, and not its "
            "dashboard's. `dask scheduler` prints it when it starts.",
        )
    return dask


def refuse_stray_address(document: Document) -> None:
    """Beside `executor`, the key `scheduler` would be taken for a misspelt `schedule`."""
    for key in ("address", "with", "dask", *_NAMES_FOR_THE_ADDRESS):
        if key in document.content and "executor" in document.content:
            raise document.error((key,), f'unknown key "{key}". Write the executor as {ON_DASK}.')


def _is_address(text: str) -> bool:
    match = _ADDRESS.fullmatch(text)
    return match is not None and int(match["port"]) < 1 << 16 and not re.match("https?://", text)
