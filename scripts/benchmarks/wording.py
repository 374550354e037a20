"""Figures as Markdown."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from tsinsight.evaluation.statistics import wilcoxon
from tsinsight.tables.text import format_seconds

NOTHING = "-"


def table(rows: Sequence[Mapping[str, str]], text: Iterable[str] = ()) -> str:
    """The first column, and those named in `text`, are set flush left."""
    header = list(dict.fromkeys(name for row in rows for name in row))
    flush_left = {header[0], *text}
    rule = ["---" if name in flush_left else "--:" for name in header]
    body = [[row.get(name, NOTHING) for name in header] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *body))


def paragraph(*sentences: str) -> str:
    return textwrap.fill(" ".join(sentences), 120, break_long_words=False, break_on_hyphens=False)


def percent(share: float) -> str:
    return NOTHING if pd.isna(share) else f"{100 * share:.1f}"


def duration(seconds: float) -> str:
    return f"{1e6 * seconds:.3g} µs" if seconds < 0.0009995 else format_seconds(seconds)


def factor(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 9.95 else f"{ratio:.1f}x"


class Contrast:
    """One method's scores less another's, in points, on the datasets that both have."""

    def __init__(self, ours: pd.Series, theirs: pd.Series) -> None:
        # The files hold six digits, so a smaller gap is a tie.
        self.gaps = (100 * (ours - theirs)).dropna().round(3) + 0.0

    @property
    def points(self) -> str:
        return f"{round(self.gaps.mean(), 1) + 0.0:+.1f}"

    @property
    def tally(self) -> str:
        return f"{(self.gaps > 0).sum()}/{(self.gaps == 0).sum()}/{(self.gaps < 0).sum()}"

    def cells(self) -> dict[str, str]:
        return {"Difference": self.points, "Wins/ties/losses": self.tally, "p": f"{wilcoxon(self.gaps.to_numpy()):.2g}"}

    def largest_loss(self) -> str:
        return f"{self.gaps.idxmin()} ({self.gaps.min():+.1f})" if self.gaps.min() < 0 else "none"


def contrast_table(contrasts: Mapping[str, Contrast]) -> str:
    rows = [{"Methods": name, **own.cells(), "Largest loss": own.largest_loss()} for name, own in contrasts.items()]
    return table(rows, text=["Largest loss"])
