"""Sizes past which work is refused at once, instead of failing slowly."""

from collections.abc import Iterator
from pathlib import Path

import psutil

MAX_LENGTH = 1_000_000  # steps in one series; the UCR archive's longest has 2,844
MAX_UNPACKED_BYTES = 4 * 10**9  # one file, or one download, after decompression
_ALWAYS_FITS = 2**26  # spares small requests the system call
_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


class TooLargeError(MemoryError, ValueError):
    """A request past a limit. It is both bad input and a lack of memory, so either handler catches it."""


def format_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"


def _free_memory() -> int:
    """psutil sees the host, even from a container or a job with less."""
    memory = psutil.Process().memory_info()
    held = memory.rss - getattr(memory, "shared", 0)  # the pages of a mapped file can be dropped
    return min([psutil.virtual_memory().available, *(max(0, limit - held) for limit in _cgroup_limits())])


def _cgroup_limits() -> Iterator[int]:
    """Yield the limits of this process' control group and of those above it, under cgroup v2 and v1."""
    for line in _read(_MEMBERSHIP).splitlines() or ["0::/"]:
        _, controllers, group = line.split(":", 2)
        if not controllers:
            root, name = _CGROUPS, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = _CGROUPS / "memory", "memory.limit_in_bytes"
        else:
            continue
        # A container may be told its path on the host, and see its own group at the root.
        path = Path(group.lstrip("/"))
        for folder in (path, *path.parents):
            if (limit := _read(root / folder / name).strip()).isdigit():
                yield int(limit)


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""


def require_memory(size: int, what: str, advice: str = "") -> None:
    if size > _ALWAYS_FITS and size > (free := _free_memory()):
        raise TooLargeError(f"{what} needs {format_bytes(size)}, but {format_bytes(free)} is free. {advice}".strip())


def require_length(length: int) -> None:
    if length > MAX_LENGTH:
        raise TooLargeError(f"A series of {length:,} steps is past the limit of {MAX_LENGTH:,}.")
