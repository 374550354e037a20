"""Long loops report their progress here; a front end may listen. Without a listener it costs nothing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[int], None]
Listener: TypeAlias = Callable[[str, int | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


def task(description: str, total: int | None) -> AbstractContextManager[Advance]:
    """A context for `total` units of work. Call what it yields with the number of units just finished."""
    listener = _listener.get()
    return listener(description, total) if listener else nullcontext(lambda _: None)


@contextmanager
def reported_to(listener: Listener | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
