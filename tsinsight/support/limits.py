"""Sizes past which work is refused at once, instead of failing slowly."""

from pathlib import Path

import psutil

MAX_LENGTH = 1_000_000  # steps in one series; the UCR archive's longest has 2,844
MAX_UNPACKED_BYTES = 4 * 10**9  # one file, or one download, after decompression
_ALWAYS_FITS = 2**26  # spares small requests the system call


class TooLargeError(MemoryError, ValueError):
    """A request past a limit. It is both bad input and a lack of memory, so either handler catches it."""


def format_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"


def _free_memory() -> int:
    free = psutil.virtual_memory().available
    # psutil sees the host, even from a container with less.
    quota = Path("/sys/fs/cgroup/memory.max")
    limit = quota.read_text().strip() if quota.exists() else ""
    return min(free, max(0, int(limit) - psutil.Process().memory_info().rss)) if limit.isdigit() else free


def require_memory(size: int, what: str, advice: str = "") -> None:
    if size > _ALWAYS_FITS and size > (free := _free_memory()):
        raise TooLargeError(f"{what} needs {format_bytes(size)}, but {format_bytes(free)} is free. {advice}".strip())


def require_length(length: int) -> None:
    if length > MAX_LENGTH:
        raise TooLargeError(f"A series of {length:,} steps is past the limit of {MAX_LENGTH:,}.")
