"""A `Cluster` on dask.distributed. This is the only module that imports Dask.

Every value is the result of a task, and none is scattered. The scheduler can therefore work out
again whatever a dead Dask worker held.
"""

import pickle
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, field, is_dataclass
from functools import partial, reduce
from importlib.metadata import PackageNotFoundError, version
from threading import Event
from types import ModuleType
from typing import Any

import pandas as pd

from aggregation_hub.errors import InputError, RunError
from aggregation_hub.execution.blocks import add
from aggregation_hub.execution.cluster import Remote, batched

try:
    import cloudpickle
    import dask.config
    from dask.sizeof import sizeof
    from distributed import Client, Future, KilledWorker, as_completed
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError
except ImportError:
    raise InputError(
        "`executor: dask` needs Dask, which is not installed. "
        'Install it with: pip install "aggregation-hub[dask]"'
    ) from None

ADDED_AT_ONCE = 4
"""How many terms of a sum one task adds, which bounds what a Dask worker holds at once."""
INLINE_BYTES = 100_000
"""A function whose copies for all tasks are smaller goes with each, which saves a round trip."""
_SIZED_MEMBERS = 50
"""The size of a longer list, such as a partition's labels, is estimated from this many."""


@dataclass(frozen=True)
class DaskCluster:
    client: Any
    address: str
    progress: Callable[[str, int, int | None], None]
    run_is_over: Event = field(default_factory=Event)

    def map(self, function: Callable[..., Any], *columns: Sequence[Any]) -> list[Remote]:
        pickled, count = cloudpickle.dumps(function), len(columns[0])
        with self._explaining_failures(), warnings.catch_warnings():
            # A model of many workers is large, and only as part of a task can it be sent again.
            warnings.filterwarnings("ignore", "Sending large graph")
            if len(pickled) * count > INLINE_BYTES:
                pickled = self.client.submit(bytes, pickled, pure=False)
            name, sealed = _name(function), [list(map(_sealed, column)) for column in columns]
            return list(self.client.map(_call, [pickled] * count, *sealed, key=name, pure=False))

    def sum(self, terms: Sequence[Remote]) -> Any:
        """Adds along a tree that depends only on the number of terms, so rounding never varies."""
        while len(terms) > ADDED_AT_ONCE:
            terms = self.map(_add_up, batched(terms, ADDED_AT_ONCE))
        return _add_up(self.gather(terms))

    def gather(self, values: Sequence[Remote]) -> list[Any]:
        with self._explaining_failures():
            return [held.value for held in self.client.gather(list(values))]

    def wait(self, values: Sequence[Remote], activity: str) -> None:
        self.progress(activity, 0, len(values))
        with self._explaining_failures():
            for done, value in enumerate(as_completed(values, loop=self.client.loop), 1):
                if value.status in ("error", "cancelled"):
                    value.result()
                self.progress(activity, done, len(values))

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        if self.run_is_over.is_set():
            raise InputError(
                "that needs the answers, which a cluster keeps only during the run. "
                "Ask for it in a sink, or remove `executor`."
            )
        try:
            yield
        except KilledWorker:
            raise RunError(
                "one task killed several Dask workers in a row, most likely for lack of memory. "
                "Give them more, split large files, or lower `answers_per_partition`."
            ) from None
        except (CancelledError, ClosedClientError, CommClosedError):
            raise RunError(
                f"lost the Dask scheduler at {self.address}. Start it again, and run again."
            ) from None


def configured_address() -> str | None:
    """The scheduler's address in Dask's own configuration, if it has one."""
    address: str | None = dask.config.get("scheduler-address", None)
    return address


@contextmanager
def connect(
    address: str,
    *,
    timeout: float,
    progress: Callable[[str, int, int | None], None],
    local_modules: Sequence[ModuleType] = (),
) -> Iterator[DaskCluster]:
    """The cluster at `address`, once it has shown that it can work.

    The cluster cannot import `local_modules`, so their code is sent along with each task.
    """
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise RunError(
            f"cannot reach a Dask scheduler at {address}: {_root_of(error)}. "
            "Check the address, or start one with `dask scheduler`."
        ) from None
    for module in local_modules:
        cloudpickle.register_pickle_by_value(module)
    with client:
        cluster = DaskCluster(client, address, progress)
        with cluster._explaining_failures():
            _require_workers(client, address, timeout)
        yield cluster
        cluster.run_is_over.set()


def _root_of(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return str(error).rpartition(": ")[2].rstrip(".") or "no answer in time"


def _require_workers(client: Any, address: str, timeout: float) -> None:
    # Only a task makes an adaptive cluster start its first Dask worker.
    try:
        client.submit(int, pure=False).result(timeout)
    except TimeoutError:
        raise RunError(
            f"no Dask worker took a task within {timeout:g} s. Start some with "
            f"`dask worker {address}`, or raise the executor's `timeout`."
        ) from None
    release = version("aggregation-hub")
    replies = client.run(version, "aggregation-hub", on_error="return").values()
    try:
        replies = [*replies, client.run_on_scheduler(version, "aggregation-hub")]
    except PackageNotFoundError as missing:
        replies = [missing]
    # A Dask worker that is just dying replies with an OSError.
    if any(reply != release and not isinstance(reply, OSError) for reply in replies):
        raise RunError(
            "the scheduler and every Dask worker need this release of the hub. "
            f"Install {release} on each, with the extra dask."
        )


@dataclass(frozen=True)
class _Held:
    """A task's result. Dask moves and spills results by size, and cannot see into ours."""

    value: Any

    def __sizeof__(self) -> int:
        return _size(self.value, set())


def _size(value: Any, seen: set[int]) -> int:
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, pd.DataFrame):
        labels = (value[name].to_numpy() for name in value if value[name].dtype == object)
        return int(sizeof(value)) + sum(_size_of_members(each, seen) for each in labels)
    if is_dataclass(value) and not isinstance(value, type):
        value = list(getattr(value, "__dict__", {}).values())
    if isinstance(value, list | tuple):
        return sys.getsizeof(value) + _size_of_members(value, seen)
    return int(sizeof(value))


def _size_of_members(members: Any, seen: set[int]) -> int:
    sample = members[:: len(members) // _SIZED_MEMBERS + 1]
    return sum(_size(member, seen) for member in sample) * len(members) // max(len(sample), 1)


def _sealed(argument: Any) -> Any:
    """A constant as bytes. Dask would look for a local file's classes on import, and crash."""
    return argument if isinstance(argument, Future | list) else cloudpickle.dumps(argument)


def _call(function: bytes, *arguments: Any) -> _Held:
    return _Held(pickle.loads(function)(*map(_unwrapped, arguments)))


def _unwrapped(argument: Any) -> Any:
    if isinstance(argument, list):
        return list(map(_unwrapped, argument))
    return argument.value if isinstance(argument, _Held) else pickle.loads(argument)


def _add_up(terms: Sequence[Any]) -> Any:
    return reduce(add, terms)


def _name(function: Callable[..., Any]) -> str:
    """Dask learns how long tasks take by their names."""
    if isinstance(function, partial):
        return _name(function.keywords.get("step", function.func))
    return str(getattr(function, "__name__", "step")).strip("_<>")
