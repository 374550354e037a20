"""A file's bytes and lines, whether it lies on the disk or in a zip, plain or gzipped."""

import codecs
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, cast

import numpy as np

from tsinsight.io.options import ReadOptions
from tsinsight.io.text import PathLike, existing_file, require_unpacked_size
from tsinsight.support.limits import require_memory

BLOCK_BYTES = 2**20  # the least; blocks of long lines are larger
_BLOCK_LINES = 70_000  # pandas takes its time to start on a block, and about 400 bytes for each of its lines
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile)
_COPIES_WHILE_PARSING = 4


@dataclass(frozen=True)
class Source:
    path: Path  # that of a zip's member runs through the zip
    size: int
    opener: Callable[[], IO[bytes]]

    @classmethod
    def of(cls, path: PathLike) -> "Source":
        file = existing_file(path)
        return cls(file, file.stat().st_size, lambda: file.open("rb"))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        require_unpacked_size(self.size, self.path)
        try:
            with ExitStack() as stack:
                stream = stack.enter_context(self.opener())
                if self.path.suffix.lower() == ".gz":
                    stream = cast(IO[bytes], stack.enter_context(gzip.open(stream)))
                yield stream
        except DAMAGE as error:
            raise ValueError(f"{self.path} is cut off, damaged or not what its suffix says: {error}") from None


class Block(NamedTuple):
    """Whole lines of a text file, joined by line feeds. None of them holds a NUL."""

    first_line: int
    text: str


class RawBlock(NamedTuple):
    """As `Block`, but in UTF-8 and with each line's end, which may be CR LF. pandas parses this as it is."""

    first_line: int
    data: bytes
    lines: int

    def decoded(self) -> Block:
        return Block(self.first_line, self.data.decode().replace("\r\n", "\n").removesuffix("\n"))


def _advice(encoding: str | None) -> str:
    return f"this is not {encoding or 'UTF-8'} text. If it is text, give its --encoding, such as cp1252 or utf-16."


def _utf8_chunks(source: Source, encoding: str | None) -> Iterator[bytes]:
    is_utf8 = codecs.lookup(encoding or "utf-8").name in ("utf-8", "utf-8-sig")
    decoder, total, size = codecs.getincrementaldecoder(encoding or "utf-8")(), 0, BLOCK_BYTES
    with source.open() as stream:
        while chunk := stream.read(size):
            require_unpacked_size(total := total + len(chunk), source.path)
            try:
                yield chunk if is_utf8 else decoder.decode(chunk, final=len(chunk) < size).encode()
            except UnicodeError:
                raise ValueError(f"{source.path}: {_advice(encoding)}") from None
            line_bytes = 2**14 // max(1, chunk.count(b"\n", 0, 2**14))
            size = min(max(BLOCK_BYTES, _BLOCK_LINES * line_bytes), 6 * BLOCK_BYTES)


def _whole_lines(chunks: Iterable[bytes], path: Path) -> Iterator[bytes]:
    """The same bytes, parted at line ends that are not within quotes."""
    pending: list[bytes | memoryview] = []
    quotes = 0
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        is_in_quotes = (quotes + (chunk.count(b'"', 0, end) if b'"' in chunk else 0)) % 2 and len(pending) < 4
        if not end or is_in_quotes or len(chunk) < BLOCK_BYTES // 2:
            pending.append(chunk)
            quotes += chunk.count(b'"')
            require_memory(_COPIES_WHILE_PARSING * sum(map(len, pending)), f"Reading {path}")
        else:
            yield b"".join([*pending, memoryview(chunk)[:end]])
            pending, quotes = [chunk[end:]], chunk.count(b'"', end)
    yield b"".join(pending)


def _checked_block(data: bytes, first_line: int, path: Path, encoding: str | None) -> RawBlock:
    if b"\r" in data:
        codes = np.frombuffer(data + b" ", np.uint8)
        if ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any():
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    fault = data.find(b"\0")
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        fault = error.start
    if fault >= 0:
        line = first_line + data.count(b"\n", 0, fault)
        raise ValueError(f"{path}, line {line}: {_advice(encoding)}")
    ends = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    return RawBlock(first_line, data, ends + (not data.endswith(b"\n")))


def text_blocks(source: Source, options: ReadOptions) -> Iterator[RawBlock]:
    """The file's text from its first block that holds any. Lines that `skip_rows` names are left empty."""
    skipped, line, has_begun = options.skipped_lines(), 1, False
    for data in _whole_lines(_utf8_chunks(source, options.encoding), source.path):
        data = data.removeprefix(codecs.BOM_UTF8) if line == 1 else data
        block = _checked_block(data, line, source.path, options.encoding)
        if any(lines.start < line + block.lines and lines.stop > line for lines in skipped):
            texts = block.data.split(b"\n")
            for lines in skipped:
                cleared = slice(max(0, lines.start - line), max(0, lines.stop - line))
                texts[cleared] = [b""] * len(texts[cleared])
            block = block._replace(data=b"\n".join(texts))
        if block.data and (has_begun := has_begun or not block.data.isspace()):
            yield block
        line += block.lines
    if not has_begun:
        raise ValueError(f"{source.path} is empty{', after --skip-rows' if skipped else ''}.")


def joined(blocks: Iterable[RawBlock], path: Path) -> Block:
    kept, size = [], 0
    for block in blocks:
        kept.append(block.decoded())
        size += len(block.data)
        require_memory(_COPIES_WHILE_PARSING * size, f"Reading {path}")
    return Block(kept[0].first_line, "\n".join(block.text for block in kept))


def content_lines(block: Block, comment_marks: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(block.text.split("\n"), block.first_line):
        if (line := line.strip()) and not line.startswith(comment_marks):
            yield number, line
