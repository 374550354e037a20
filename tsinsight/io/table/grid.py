"""What the guesses and the readers need of a table, whether it came as text or as a DataFrame."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tsinsight.data.series import Floats
from tsinsight.io.table.layout import Layout
from tsinsight.io.text import format_of, shown, without_gz

_SAMPLE_ROWS, _SAMPLE_CELLS = 25, 2000


class Grid(ABC):
    path: Path
    names: list[str] | None
    line_numbers: Sequence[int]
    declared_text: frozenset[int] | None = None  # in a format that states the type of each column

    def __len__(self) -> int:
        return len(self.line_numbers)

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def place(self, row: int) -> str: ...

    @abstractmethod
    def cells(self, row: int) -> list[str]: ...

    @abstractmethod
    def column(self, position: int) -> list[str]:
        """One cell per row, empty where the row is too short. A negative position counts from each row's end."""

    @abstractmethod
    def numbers(self, layout: Layout) -> Floats:
        """The layout's values as a (rows, columns) array. Short rows are padded with NaN."""

    @property
    def has_archive_layout(self) -> bool:
        """Named as in the UCR archive, whose rows are all series and whose first column is always the label."""
        is_named_so = format_of(self.path) != ".csv" and without_gz(self.path).stem.endswith(("_TRAIN", "_TEST"))
        return is_named_so and not self.names

    def sample(self) -> list[list[str]]:
        """The cells of some rows, spread evenly and ending with the last."""
        if not len(self):
            return []
        count = max(3, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(self.cells(-1))))
        return [self.cells(row) for row in range(len(self) - 1, -1, -math.ceil(len(self) / count))]

    def title(self, position: int) -> str:
        if self.names and self.names[position]:
            return f"column {shown(self.names[position])}"
        return {0: "the first column", -1: "the last column"}.get(position, f"column {position}")

    def short_title(self, position: int) -> str:
        return shown(self.names[position]) if self.names and self.names[position] else self.title(position)


class Blocks(NamedTuple):
    """A long table's rows in order, a block at a time. Any thread may call a maker."""

    makers: Iterable[Callable[[], Grid]]
    expected_rows: int = 0
