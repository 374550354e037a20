"""Opens a file as bytes or as text, whether it lies on the disk or in a zip, plain or gzipped."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from tsinsight.io.options import ReadOptions
from tsinsight.io.text import PathLike, existing_file, require_unpacked_size, without_gz
from tsinsight.support.limits import require_memory

DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile)
_COPIES_WHILE_PARSING = 3


class _Unpacked(gzip.GzipFile):
    """Stops text at the limits, since a gzipped file does not state its size."""

    path: Path

    def read(self, size: int | None = -1) -> bytes:
        return b"".join(iter(lambda: self.read1(2**20), b"")) if size is None or size < 0 else super().read(size)

    def read1(self, size: int = -1) -> bytes:
        data = super().read1(size)
        require_unpacked_size(total := self.tell(), self.path)
        if total % 2**26 < len(data):
            require_memory(total, f"Reading {self.path}")
        return data


@dataclass(frozen=True)
class Source:
    path: Path  # that of a zip's member runs through the zip
    size: int
    opener: Callable[[], IO[bytes]] | None = None  # None for a file on the disk

    @classmethod
    def of(cls, path: PathLike) -> "Source":
        file = existing_file(path)
        return cls(file, file.stat().st_size)

    @classmethod
    def of_text(cls, text: str, name: PathLike) -> "Source":
        return cls(without_gz(Path(name)), len(text), lambda: io.BytesIO(text.encode()))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        require_unpacked_size(self.size, self.path)
        try:
            with ExitStack() as stack:
                stream = stack.enter_context(self.opener() if self.opener else self.path.open("rb"))
                if self.path.suffix.lower() == ".gz":
                    unpacked = stack.enter_context(_Unpacked(fileobj=stream, mode="rb"))
                    unpacked.path, stream = self.path, cast(IO[bytes], unpacked)
                yield stream
        except DAMAGE as error:
            raise ValueError(f"{self.path} is cut off, damaged or not what its suffix says: {error}") from None

    @contextmanager
    def open_text(self, encoding: str | None) -> Iterator[IO[str]]:
        try:
            with self.open() as stream:
                yield io.TextIOWrapper(stream, encoding or "utf-8-sig")
        except UnicodeError:
            others = " or ".join(f"encoding={name!r}" for name in ("cp1252", "utf-16") if name != encoding)
            raise ValueError(f"{self.path} is not {encoding or 'UTF-8'} text. If it is text, try {others}.") from None

    def text(self, options: ReadOptions, rows: int | None = None) -> str:
        """Read the text, or about its first `rows` lines with text. Lines that `skip_rows` names are left empty."""
        require_memory(0 if rows else _COPIES_WHILE_PARSING * self.size, f"Reading {self.path}")
        lines, filled, size = [], 0, 0
        with self.open_text(options.encoding) as stream:
            for number, line in enumerate(stream, 1):
                if "\0" in line:
                    raise UnicodeError
                lines.append(line := "\n" if options.skip_rows and options.skips(number) else line)
                filled, size = filled + (not line.isspace()), size + len(line)
                if rows and (filled >= rows or (size > 2**18 and filled > 10)):
                    break
        return "".join(lines).removeprefix("\ufeff")


def content_lines(text: str, comment_marks: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if (line := line.strip()) and not line.startswith(comment_marks):
            yield number, line
