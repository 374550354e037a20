"""The files that `tsinsight select` writes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tsinsight.cli.inputs import check_outputs
from tsinsight.cli.terminal import note
from tsinsight.deploy.model_file import save_model
from tsinsight.evaluation.reduction import Evaluation, Reduction
from tsinsight.io.datasets.lookup import Dataset
from tsinsight.io.output import write_text
from tsinsight.io.writing import SERIES_SUFFIXES, check_writable_as, write_series
from tsinsight.plotting import canvas
from tsinsight.tables.csv import csv_report


@dataclass(frozen=True)
class Outputs:
    out: Path | None
    model: Path | None
    scores: Path | None
    plot: Path | None
    confusion: Path | None

    def check(self, dataset: Dataset, test: Path | None, precomputed: bool) -> None:
        if precomputed and (self.out or self.plot):
            raise ValueError("--out and --plot need series. With --precomputed, --scores FILE lists the kept rows.")
        paths = [
            (self.out, SERIES_SUFFIXES),
            (self.model, [".npz"]),
            (self.scores, [".csv"]),
            (self.plot, canvas.SUFFIXES),
            (self.confusion, canvas.SUFFIXES),
        ]
        check_outputs(paths, [*dataset.files, *([test] if test else [])])
        if self.out:
            check_writable_as(self.out, dataset.X_train, dataset.y_train, channel_names=dataset.channel_names)
        if self.plot or self.confusion:
            canvas.require_matplotlib()

    def write(self, job: Reduction) -> None:
        selection, labels = job.selection, job.training.labels
        if self.out:
            groups, names = job.dataset.groups_train, job.dataset.channel_names
            groups = groups[selection.indices] if groups is not None and self.out.suffix.lower() == ".npz" else None
            y = labels.classes[selection.codes]
            write_series(self.out, selection.prototypes(), y, groups=groups, channel_names=names)
        if self.model:
            save_model(job.fit(job.chosen, selection), self.model)
        if self.scores:
            rows = np.arange(len(labels.codes))
            table = {"row": rows, "label": labels.classes[labels.codes], "score": selection.scores_or_flags()}
            write_text(
                self.scores, csv_report(pd.DataFrame({**table, "kept": np.isin(rows, selection.indices).astype(int)}))
            )
        if self.plot:
            from tsinsight.plotting.series import plot_prototypes

            distances = selection.distances.elastic()
            drawn = distances.bound.view.apply(selection.prototypes())
            moved, names = selection.moved is not None, job.dataset.channel_names
            plot_prototypes(self.plot, distances.prepared, labels, drawn, selection.codes, moved, names or ())

    def draw_confusion(self, job: Reduction, results: list[Evaluation]) -> None:
        if self.confusion:
            outcomes = {(result.classifier, result.training_set): result.outcome for result in results}
            title = f"{job.dataset.name}: {job.chosen} on {len(job.selection.indices):,} prototypes"
            outcomes[job.chosen, "reduced"].plot(self.confusion, title)

    def announce(self, job: Reduction) -> None:
        reduced = "the reduced set" if job.selection.moved is None else "the refined prototypes"
        for path, what in (
            (self.out, reduced),
            (self.model, f"the {job.chosen} model"),
            (self.scores, "the scores"),
            (self.plot, "the plot"),
            (self.confusion, "the confusion matrix"),
        ):
            if path:
                note(f"Wrote {what} to {path}.")
