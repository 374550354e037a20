"""Other people's accuracies: a table with a row for each dataset, and a column for each method."""

import csv
import os
from typing import TypeAlias

import numpy as np
import pandas as pd

from tsinsight.evaluation.protocols import RESAMPLE, SPLIT
from tsinsight.evaluation.results import Settings
from tsinsight.io.text import existing_file
from tsinsight.support.arguments import as_share

Published: TypeAlias = str | os.PathLike[str] | pd.DataFrame
_NO_FIGURE = frozenset({"", "-", "--", "?", "na", "n/a", "nan", "none", "null", "<na>", "#n/a"})


def _cells(published: Published) -> list[list[str]]:
    if isinstance(published, pd.DataFrame):
        is_unnamed = pd.api.types.is_integer_dtype(published.index)
        table = published if is_unnamed else published.reset_index()
        return [list(map(str, row)) for row in (table.columns, *table.itertuples(index=False))]
    try:
        lines = existing_file(published).read_text(encoding="utf-8-sig").strip("\n").splitlines()
    except UnicodeDecodeError:
        raise ValueError(f"{published} is not CSV in UTF-8. In Python, a DataFrame will do in its place.") from None
    delimiter = max(",;\t", key=lines[0].count) if lines else ","
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def read_published(published: Published) -> pd.DataFrame:
    """Accuracies from 0 to 1, by dataset. NaN where there is none."""
    source = "The published table" if isinstance(published, pd.DataFrame) else str(published)
    cells = [[cell.strip() for cell in row] for row in _cells(published) if "".join(row).strip()]
    if len(cells) < 2 or len(cells[0]) < 2:
        raise ValueError(f"{source} must have a header row, the datasets' names first, and a column for each method.")
    header, *rows = cells
    for row in rows:
        if any(row[len(header) :]):
            raise ValueError(f"{source} has more cells in the row of {row[0]} than in its header.")
    table = pd.DataFrame([(row + [""] * len(header))[: len(header)] for row in rows], columns=header)
    table = table.iloc[:, 1:].set_axis(table.iloc[:, 0].tolist())
    table = table.loc[:, table.columns != ""]
    for names, what in ((table.index.str.casefold(), "dataset"), (table.columns, "method")):
        if names.has_duplicates:
            raise ValueError(f"{source} lists the {what} {names[names.duplicated()][0]!r} twice.")
    return pd.DataFrame({name: _as_accuracies(column, f"{source}: {name}") for name, column in table.items()})


def _as_accuracies(cells: pd.Series, source: str) -> pd.Series:
    given = cells.where(~cells.str.casefold().isin(_NO_FIGURE))
    numbers = pd.to_numeric(given.str.removesuffix("%").str.replace(",", "."), errors="coerce").astype(float)
    in_percent = given.str.endswith("%", na=False).any() or numbers.min() > 1
    accuracies = numbers / 100 if in_percent else numbers
    if (wrong := given.notna() & ~accuracies.between(0, 1)).any():
        raise ValueError(f"{source} has {given[wrong].iloc[0]!r} for {wrong.idxmax()}, which is no accuracy.")
    return accuracies.round(12)


def beside(scores: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """The published figures for the datasets of `scores`, under names that none of its methods has."""
    theirs = published.set_axis(published.index.str.casefold()).reindex(scores.index.str.casefold())
    if theirs.isna().all(axis=None):
        raise ValueError(
            f"The published table has no figure for any dataset of the results, such as {scores.index[0]}. "
            f"Its first column must name the datasets, and begins with {published.index[0]!r}."
        )
    names = [f"{name} (published)" if name in scores else name for name in theirs]
    return theirs.set_axis(scores.index).set_axis(names, axis=1)


def doubt_protocol(rows: pd.DataFrame, settings: Settings) -> tuple[str, str] | None:
    """Why these rows may not compare with figures from the archive's own split, and the way out."""
    protocol = settings.get("protocol", {})
    if as_share(protocol.get("label_noise")):
        return "Our training labels had noise added, unlike those of the published figures.", "Leave out label_noise."
    if "protocol" not in rows or rows["protocol"].isna().any():
        return "Our protocol is not recorded, and may not be the archive's split.", "Check that it is."
    is_first = (rows["protocol"] == RESAMPLE) & (rows.get("repeat", np.nan) + protocol.get("seed", 0) == 0)
    others = rows["protocol"][~is_first & (rows["protocol"] != SPLIT)]
    if others.empty:
        return None
    doubt = f"Our protocol is {others.iloc[0]}, not the archive's split, so the published figures may not compare."
    if is_first.any():
        return doubt, "Resample 0 alone is that split: use --repeat 0, or table.query('repeat == 0')."
    return doubt, "Compare with the protocol 'split'."
