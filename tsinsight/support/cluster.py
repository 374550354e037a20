"""The connection to a Dask cluster, for matrices, searches and comparisons alike."""

import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from tsinsight.support.notes import warn

_CONNECT_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator[Any]:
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
        if not client.nthreads():
            warn(f"The Dask scheduler at {address} has no workers yet. Waiting a minute for one.")
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        except TimeoutError:
            raise ConnectionError(f"The Dask scheduler at {address} has no workers.") from None
        try:
            yield client
        except (CancelledError, KilledWorker) as error:
            raise ConnectionError(f"The Dask cluster at {address} gave up the work: {error}") from None
