"""From the options of `tsinsight report` to its rows and its folder, and from a summary to JSON."""

import math
from pathlib import Path

import pandas as pd

from tsinsight.cli.options import parse_amount, parse_list
from tsinsight.evaluation.plan import OWN_SIZE, WHOLE_SET, describe_budget
from tsinsight.evaluation.published import read_published
from tsinsight.evaluation.store import MANIFEST, REPORTS, folder_of
from tsinsight.evaluation.summary import Summary
from tsinsight.io.output import check_output


def _require_known(asked: list[str], known: list[str], owner: object, what: str) -> None:
    if unknown := [name for name in asked if name not in known]:
        raise ValueError(f"There is no {what} {unknown[0]!r} in {owner}. Choose from {', '.join(known)}.")


def choose_rows(results: pd.DataFrame, **wanted: list[str] | None) -> pd.DataFrame:
    """Those whose value in each named column is among the wanted ones."""
    for column, texts in wanted.items():
        if names := parse_list(texts):
            if column == "budget":
                names = [describe_budget(parse_amount(name)) for name in names]
            values = results[column].astype(str)
            _require_known(names, list(values.unique()), "the results", column)
            results = results[values.isin(names + [WHOLE_SET, OWN_SIZE] * (column == "budget"))]
    return results


def choose_rivals(published: Path | None, rivals: list[str] | None) -> pd.DataFrame | None:
    names = parse_list(rivals)
    if published is None:
        if names:
            raise ValueError("--rivals chooses among the columns of a table. Give that with --published FILE.")
        return None
    table = read_published(published)
    _require_known(names, list(table.columns), published, "column")
    return table[names] if names else table


def prepare_target(folder: Path, out: Path | None, published: Path | None) -> Path:
    source = folder_of(folder)
    target = source if out is None else out.expanduser()
    if (target / MANIFEST).exists() and not target.samefile(source):
        raise ValueError(f"{target} holds the results of another run, and its own reports. Choose another folder.")
    if target.exists() and not target.is_dir():
        raise NotADirectoryError(f"{target} is a file, but the reports need a folder.")
    target.mkdir(parents=True, exist_ok=True)
    for name in REPORTS:
        check_output(target / name, inputs=[published] if published else [])
    return target


def as_json(summary: Summary) -> dict[str, object]:
    return {
        "title": summary.title,
        "scoring": summary.scoring,
        "scores": summary.scores.to_dict("index"),
        "means": summary.means.to_dict(),
        "ranks": summary.ranks.to_dict(),
        "kept": summary.kept.to_dict(),
        "friedman": None if math.isnan(summary.friedman.pvalue) else summary.friedman._asdict(),
        "tests": summary.tests.to_dict("records"),
        "notes": summary.notes,
    }
