"""What a table's columns hold, and the notes on what was guessed from that."""

from collections.abc import Callable
from functools import cache

from tsinsight.io.table.grid import Grid
from tsinsight.io.table.layout import LABEL_ADVICE, Layout
from tsinsight.io.text import list_names
from tsinsight.io.values import is_fraction, is_number, is_text


class Evidence:
    def __init__(self, grid: Grid, stated: Layout) -> None:
        self.grid, self.sample, self.column, self.notes = grid, grid.sample(), cache(grid.column), list[str]()
        self.names = grid.names or [""] * grid.width
        taken = {position % len(self.names) for position in (*stated.key_columns(), *stated.values)}
        self.free = [position for position in range(len(self.names)) if position not in taken]

    def note(self, position: int, text: str) -> None:
        self.notes.append(f"{self.grid.path}: {self.grid.title(position)} {text}")

    def holds_text(self, position: int) -> bool:
        cells = [row[position] for row in self.sample if position < len(row)]
        return position in (self.grid.declared_text or ()) or sum(map(is_text, cells)) > sum(map(is_number, cells))

    def holds_fractions(self, position: int) -> bool:
        return any(map(is_fraction, set(self.column(position))))

    def distinct(self, *positions: int) -> int:
        return len(set(zip(*map(self.column, positions), strict=True)))

    def named(self, *tests: Callable[[str], object]) -> list[int]:
        """The columns that no option claims, and whose name passes one of the tests."""
        return [p for p in self.free if any(test(self.names[p]) for test in tests)] if self.grid.names else []

    def only_label(self, candidates: list[int]) -> int | None:
        if len(candidates) > 1:
            listed = list_names([self.names[position] or str(position) for position in candidates])
            raise ValueError(f"{self.grid.path}: any of the columns {listed} may hold the labels. {LABEL_ADVICE}")
        return candidates[0] if candidates else None
