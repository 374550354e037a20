"""The connection to a Dask cluster, for matrices, searches and comparisons alike."""

import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, TypeVar

from tsinsight.support.notes import warn

if TYPE_CHECKING:
    from distributed import Client, Future

Result = TypeVar("Result")

_CONNECT_SECONDS, _POLL_SECONDS = 10, 1


@contextmanager
def connect(address: str) -> Iterator["Client"]:
    """A `distributed.Client` whose cluster has a worker."""
    if not isinstance(address, str):
        raise ValueError("dask must be a scheduler's address, such as client.scheduler.address.")
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ImportError("A cluster needs Dask: install tsinsight with the extra [dask].") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise ConnectionError(f"No Dask scheduler answers at {address}: {error}") from None
    with client, warnings.catch_warnings():
        # Data travels inside tasks on purpose. Scattered data would be lost with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        _await_a_worker(client, "has no workers yet", 6 * _CONNECT_SECONDS)
        try:
            yield client
        except (CancelledError, KilledWorker) as error:
            raise ConnectionError(f"The Dask cluster at {address} gave up the work: {error}") from None


def completed(client: "Client", tasks: Iterable["Future[Result]"]) -> Iterator["Future[Result]"]:
    """The tasks as they finish. Dask alone would wait for good once the last worker has gone."""
    finished: SimpleQueue[Future[Result]] = SimpleQueue()
    waiting = 0
    for task in tasks:
        task.add_done_callback(finished.put)
        waiting += 1
    while waiting:
        try:
            task = finished.get(timeout=_POLL_SECONDS)
        except Empty:
            _await_a_worker(client, "has lost its last worker", 3 * _CONNECT_SECONDS)
        else:
            waiting -= 1
            yield task


def _await_a_worker(client: "Client", state: str, seconds: float) -> None:
    if client.nthreads():
        return
    scheduler = f"The Dask scheduler at {client.scheduler.address}"
    warn(f"{scheduler} {state}. Waiting {seconds:g} s for one.")
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError:
        raise ConnectionError(f"{scheduler} has no workers. Start one, and run again.") from None
