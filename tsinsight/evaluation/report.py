"""A report holds every ranking of a comparison, as the tables that the commands print and a result folder stores."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tsinsight.evaluation.plan import Settings, describe_budget
from tsinsight.evaluation.protocols import CV, GROUPS, RESAMPLE, SPLIT
from tsinsight.evaluation.results import TIMES
from tsinsight.evaluation.scores import ACCURACY, BALANCED, SCORINGS
from tsinsight.evaluation.summary import (
    Published,
    Ranking,
    Summary,
    check_by,
    check_table,
    describe_verdict,
    leaked_shares,
    name_scoring,
    per_dataset,
    rankings,
    read_published,
    summarize_ranking,
)
from tsinsight.io.output import write_text
from tsinsight.neighbors.base import WHERE_IT_RUNS
from tsinsight.support.notes import warn
from tsinsight.tables.latex import to_latex
from tsinsight.tables.text import Table, format_seconds, format_size, to_markdown


@dataclass(frozen=True, eq=False)
class Report:
    results: pd.DataFrame
    by: list[str]
    scoring: str
    parts: list[tuple[Ranking, Summary]]

    @classmethod
    def of(
        cls, results: pd.DataFrame, by: Sequence[str] = (), scoring: str = ACCURACY, published: Published | None = None
    ) -> "Report":
        """Without `by`, selectors are ranked; or measures, if several stand side by side."""
        scoring = check_table(results, scoring)
        measures = results.groupby(["selector", "classifier"])["measure"].nunique().max()
        by = check_by(by or ("measure" if measures > 1 else "selector"), results)
        theirs = None if published is None else read_published(published)
        settings = results.attrs.get("settings", {})
        with warnings.catch_warnings(record=True) as caught:  # each ranking would say the same
            warnings.simplefilter("always")
            parts = [
                (ranking, summarize_ranking(ranking, scoring, theirs, settings))
                for ranking in rankings(results, by, budgets_apart=by == ["selector"])
            ]
        for note in dict.fromkeys(str(warning.message) for warning in caught):
            warn(note)
        return cls(results, by, scoring, parts)

    def tables(self) -> list[Table]:
        tables = []
        for ranking, summary in self.parts:
            tables += [_score_table(ranking, summary), *self._further_tables(ranking, summary)]
        return tables

    def write_tables(self, folder: Path) -> None:
        settings = settings_tables(self.results.attrs.get("settings", {}))
        write_text(folder / "summary.md", to_markdown([*self.tables(), *settings]))
        label = f"tab:{self.scoring.replace('_', '-')}"
        for_paper = [
            summary.to_latex(label=f"{label}-{number}" if len(self.parts) > 1 else label)
            for number, (_, summary) in enumerate(self.parts, 1)
        ]
        further = [table for part in self.parts for table in self._further_tables(*part)]
        write_text(folder / "table.tex", to_latex(for_paper))
        write_text(folder / "summary.tex", to_latex([*for_paper, *further, *settings]))

    def _further_tables(self, ranking: Ranking, summary: Summary) -> list[Table]:
        what = self.by[0] if len(self.by) == 1 else "method"
        is_testable = min(summary.scores.shape) > 1
        return [_overview(ranking, summary, what), *([_test_table(summary, what)] if is_testable else [])]


def _titled(text: str, summary: Summary) -> str:
    return f"{text} ({summary.title})" if summary.title else text


def _score_table(ranking: Ranking, summary: Summary) -> Table:
    spread = per_dataset(ranking, ranking.rows[summary.scoring], "std").reindex_like(summary.scores)
    title = name_scoring(summary.scoring).capitalize()
    if spread.notna().any(axis=None):
        title += f", mean ± standard deviation over {summary.protocol or 'folds'}"
    if (ranking.rows["protocol"] == SPLIT).all():  # a method that draws nothing has no spread, rather than a small one
        spread = spread.where(spread > 0)

    def cell(mean: float, deviation: float) -> str:
        return f"{mean:.3f}" if math.isnan(deviation) else f"{mean:.3f} ± {deviation:.3f}"

    rows = [[name, *map(cell, summary.scores.loc[name], spread.loc[name])] for name in summary.scores.index]
    header, leaked = ["dataset", *summary.scores.columns], leaked_shares(ranking.rows)
    if leaked.index.isin(summary.scores.index).any():
        header.append("leaked")
        rows = [[*row, f"{100 * leaked[row[0]]:.3g}%" if row[0] in leaked else ""] for row in rows]
    return Table(_titled(title, summary), header, rows)


def _overview(ranking: Ranking, summary: Summary, what: str) -> Table:
    def means(column: str) -> pd.Series:
        return per_dataset(ranking, ranking.rows[column]).loc[summary.scores.index].mean()

    scores = {name: summary.means if name == summary.scoring else means(name) for name in SCORINGS}
    columns = {
        "accuracy": (scores[ACCURACY], "{:.4f}".format),
        "balanced": (scores[BALANCED], "{:.4f}".format),
        "rank": (summary.ranks, "{:.2f}".format),
        "kept": (summary.kept, "{:.1%}".format),
        "model": (means("model_bytes"), format_size),
        **{column.removesuffix("_seconds"): (means(column), format_seconds) for column in TIMES},
    }
    cells = pd.DataFrame(
        {name: values.dropna().map(spell) for name, (values, spell) in columns.items() if values.notna().any()}
    )
    rows = [[name, *row] for name, *row in cells.reindex(summary.scores.columns).fillna("").itertuples()]
    title = _titled(f"Means over {len(summary.scores)} dataset(s); times per fold", summary)
    return Table(title, [what, *cells.columns], rows, notes=summary.notes)


def _test_table(summary: Summary, what: str) -> Table:
    rows = [
        [test.first, test.second, f"{test.wins}/{test.ties}/{test.losses}", f"{test.p:.2g}", f"{test.p_holm:.2g}"]
        for test in summary.tests.itertuples()
    ]
    header = [what, "against", "wins/ties/losses", "p", "p, Holm"]
    title = _titled("Wilcoxon signed-rank tests over datasets", summary)
    return Table(title, header, rows, text_columns=2, notes=(describe_verdict(summary),))


def settings_tables(settings: Settings) -> list[Table]:
    if not settings:
        return []
    protocol = settings["protocol"]
    protocols = {
        CV: f"{protocol['folds']}-fold cross-validation, with any groups kept whole",
        SPLIT: "the dataset's own split",
        RESAMPLE: "stratified resamples; resample 0 is the dataset's own split",
        GROUPS: "one group left out at a time",
    }
    rows = [
        ["protocol", protocols.get(protocol["name"], protocol["name"])],
        ["repeats", str(protocol["repeats"])],
        ["seed", str(protocol["seed"])],
        ["label noise", describe_budget(protocol["label_noise"])],
    ]
    measures = [
        [name, parameter, str(value)]
        for name, metric in settings["metrics"].items()
        for parameter, value in {"class": metric["class"], **metric.get("settings", {})}.items()
        if parameter not in WHERE_IT_RUNS
    ]
    return [
        Table("Settings", ["setting", "value"], rows, text_columns=2),
        Table("Measures; a method with one of its own keeps that", ["measure", "parameter", "value"], measures, 3),
    ]
