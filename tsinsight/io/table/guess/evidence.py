"""What a table's columns hold."""

from collections.abc import Callable, Iterable
from functools import cache

from tsinsight.data.column_names import is_label_name
from tsinsight.io.table.grid import Grid
from tsinsight.io.table.layout import LABEL_ADVICE, Layout
from tsinsight.io.text import list_names
from tsinsight.io.values import is_fraction, is_number, is_text


class Evidence:
    def __init__(self, grid: Grid, stated: Layout) -> None:
        self.grid, self.sample, self.column = grid, grid.sample(), cache(grid.column)
        self.names = grid.names or [""] * grid.width
        taken = {position % grid.width for position in (*stated.keys(), *stated.values)}
        self.free = [position for position in range(len(self.names)) if position not in taken]
        self.notes: list[str] = []

    def note(self, position: int, text: str) -> None:
        self.notes.append(f"{self.grid.path}: {self.grid.title(position)} {text}")

    def holds_text(self, position: int) -> bool:
        cells = [row[position] for row in self.sample if position < len(row)]
        return position in (self.grid.declared_text or ()) or sum(map(is_text, cells)) > sum(map(is_number, cells))

    def holds_fractions(self, position: int) -> bool:
        return any(map(is_fraction, set(self.column(position))))

    def repeats(self, position: int) -> bool:
        return len(set(self.column(position))) < len(self.grid)

    def named(self, *tests: Callable[[str], object], among: Iterable[int] | None = None) -> list[int]:
        positions = (self.free if among is None else among) if self.grid.names else []
        return [position for position in positions if any(test(self.names[position]) for test in tests)]

    def label_named(self) -> list[int]:
        """Columns named as labels, but for y, which may be a coordinate."""
        return [position for position in self.named(is_label_name) if self.names[position].lower() != "y"]

    def only_label(self, candidates: list[int]) -> int | None:
        if len(candidates) > 1:
            listed = list_names([self.names[position] or str(position) for position in candidates])
            raise ValueError(f"{self.grid.path}: any of the columns {listed} may hold the labels. {LABEL_ADVICE}")
        return candidates[0] if candidates else None
