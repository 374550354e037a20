"""A file's bytes and lines, whether it lies on the disk or in a zip, plain or gzipped."""

import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, cast

from tsinsight.io.options import ReadOptions
from tsinsight.io.text import PathLike, existing_file, require_unpacked_size
from tsinsight.support.limits import require_memory

BLOCK_BYTES = 2**21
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


def _decoded_blocks(source: Source, encoding: str | None) -> Iterator[Block]:
    is_utf8 = codecs.lookup(encoding or "utf-8").name == "utf-8"
    decoder = codecs.getincrementaldecoder("utf-8-sig" if is_utf8 else str(encoding))()
    translator = io.IncrementalNewlineDecoder(None, translate=True)
    advice = f"this is not {encoding or 'UTF-8'} text. If it is text, give its --encoding, such as cp1252 or utf-16."
    line, size, pending = 1, 0, ""
    with source.open() as stream:
        while True:
            chunk = stream.read(max(BLOCK_BYTES, len(pending)))  # doubles, so that a long line is not copied often
            size += len(chunk)
            require_unpacked_size(size, source.path)
            require_memory(_COPIES_WHILE_PARSING * len(pending), f"Reading {source.path}")
            try:
                pending += translator.decode(decoder.decode(chunk, final=not chunk), final=not chunk)
            except UnicodeError as error:
                before = error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
                line += pending.count("\n") + before
                raise ValueError(f"{source.path}, line {line}: {advice}") from None
            if (position := pending.find("\0")) >= 0:
                line += pending.count("\n", 0, position)
                raise ValueError(f"{source.path}, line {line}: there is a NUL character, so {advice}")
            if not chunk:
                yield Block(line, pending)
                return
            end = pending.rfind("\n")
            is_in_quotes = '"' in pending and pending.count('"', 0, end) % 2 and len(pending) < 4 * BLOCK_BYTES
            if len(chunk) >= BLOCK_BYTES and end >= 0 and not is_in_quotes:
                yield Block(line, pending[:end])
                line, pending = line + pending.count("\n"), pending[end + 1 :]


def text_blocks(source: Source, options: ReadOptions) -> Iterator[Block]:
    """The file's text from its first block that holds any. Lines that `skip_rows` names are left empty."""
    skipped, has_begun = options.skipped_lines(), False
    for first, text in _decoded_blocks(source, options.encoding):
        if any(lines.stop > first for lines in skipped):
            numbered = enumerate(text.split("\n"), first)
            text = "\n".join("" if any(number in lines for lines in skipped) else line for number, line in numbered)
        if has_begun := has_begun or bool(text and not text.isspace()):
            yield Block(first, text)
    if not has_begun:
        raise ValueError(f"{source.path} is empty{', after --skip-rows' if skipped else ''}.")


def joined(blocks: Iterable[Block], path: Path) -> Block:
    kept, size = [], 0
    for block in blocks:
        kept.append(block)
        size += len(block.text)
        require_memory(_COPIES_WHILE_PARSING * size, f"Reading {path}")
    return Block(kept[0].first_line, "\n".join(block.text for block in kept))


def content_lines(block: Block, comment_marks: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(block.text.split("\n"), block.first_line):
        if (line := line.strip()) and not line.startswith(comment_marks):
            yield number, line
