"""Medoids and random selection also shrink data that has no labels. There is then no accuracy to report."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tsinsight.cli import inputs
from tsinsight.cli.metric_options import describe_distance
from tsinsight.cli.select_report import Outputs
from tsinsight.cli.subsets import SubsetFile
from tsinsight.cli.terminal import note, print_json
from tsinsight.io.content import Content
from tsinsight.io.datasets.loading import read_split
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.options import Context, ReadOptions
from tsinsight.io.output import write_text
from tsinsight.neighbors.base import SeriesMetric
from tsinsight.plotting.series import plot_kept
from tsinsight.tables.csv import csv_report
from tsinsight.tables.text import printable


@dataclass(frozen=True)
class Unlabelled:
    name: str
    content: Content
    files: tuple[Path, ...]

    @classmethod
    def read(cls, data: str, data_dir: Path | None, reading: ReadOptions, precomputed: bool) -> Self | None:
        """Return None if DATA has labels."""
        if precomputed:
            name, matrix, y, files = inputs.read_precomputed(data, reading)
            content = Content(matrix, y)
        else:
            name, content, files = read_split(data, data_dir, reading, Context(needs_labels=False))
        return cls(name, content, files) if content.y is None else None

    def select(self, selector: Any, method: str, outputs: Outputs, as_json: bool) -> None:
        X, precomputed = self.content.X, isinstance(selector.metric, str)
        one_class = np.zeros(len(X), int)
        dataset = Dataset(self.name, X, one_class, files=self.files, channel_names=self.content.channel_names)
        outputs.check(dataset, None, precomputed)
        rows = selector.fit(X).sample_indices_
        self._write(outputs, rows, selector.metric)
        metric = None if precomputed else selector.metric_.describe()
        if as_json:
            settings = {"method": method, "keep": selector.keep, "seed": selector.random_state, "metric": metric}
            found = {"radius": selector.radius_, "total": len(X), "kept": len(rows), "indices": rows}
            print_json({"dataset": self.name, "precomputed": precomputed, **settings, **found})
        else:
            print(printable(f"{self.name}: kept {len(rows):,} of {len(X):,} series ({len(rows) / len(X):.1%})."))
            print(f"Settings: method {method}, keep {selector.keep}; {describe_distance(metric, selector.radius_)}.")
            print("There are no labels, and so no accuracy.")
        for path, what in (outputs.out, "the reduced set"), (outputs.scores, "the scores"), (outputs.plot, "the plot"):
            if path:
                note(f"Wrote {what} to {path}.")

    def _write(self, outputs: Outputs, rows: Any, metric: SeriesMetric) -> None:
        X, names = self.content.X, self.content.channel_names
        if outputs.out:
            SubsetFile(outputs.out, self.content).write(rows)
        if outputs.scores:
            is_kept = np.isin(np.arange(len(X)), rows)
            table = {"row": np.arange(len(X)), "score": is_kept.astype(float), "kept": is_kept.astype(int)}
            write_text(outputs.scores, csv_report(pd.DataFrame(table)))
        if outputs.plot:
            series = metric.check(X)
            plot_kept(outputs.plot, metric.preprocessor(series).apply(series), rows, names or ())
