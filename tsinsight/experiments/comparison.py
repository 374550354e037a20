"""`compare`: every dataset through every fold, here or on a cluster."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tsinsight.distances.binding import MetricArgument
from tsinsight.experiments.plan import Plan, make_plan
from tsinsight.experiments.protocols import Fold, Pool, Protocol
from tsinsight.experiments.store import ResultFolder, describe_run
from tsinsight.experiments.summary import settings_table, summarize
from tsinsight.experiments.trial import Row, collected_notes, run_fold, run_fold_on_worker
from tsinsight.io.datasets.lookup import Dataset, load_dataset, locate_dataset
from tsinsight.io.output import write_text
from tsinsight.io.values import MISSING_CHOICES
from tsinsight.reports.csv_tables import csv_report
from tsinsight.reports.tables import to_latex, to_markdown
from tsinsight.support import progress
from tsinsight.support.arguments import check_choice
from tsinsight.support.cluster import completed, connect
from tsinsight.support.notes import warn


@dataclass(eq=False)
class _Job:
    name: str
    load: Callable[[], Dataset]
    key: str = ""
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failure: str | None = None
    reused: bool = False

    def fail(self, error: Exception) -> None:
        expected = isinstance(error, ValueError | OSError | MemoryError)
        message = str(error) if expected else f"{type(error).__name__}: {error}"
        self.rows, self.failure = [], " ".join([message, *getattr(error, "__notes__", [])])


def compare(
    datasets: Any = "Trace",
    selectors: Mapping[str, Any] | None = None,
    classifiers: Mapping[str, Any] | None = None,
    *,
    keep: Any = None,
    metric: MetricArgument = None,
    protocol: str = "cv",
    folds: int = 10,
    repeats: int = 1,
    seed: int = 0,
    label_noise: float | str = 0,
    data_dir: str | os.PathLike[str] | None = None,
    missing: str = "error",
    out: str | os.PathLike[str] | None = None,
    dask: str | None = None,
) -> pd.DataFrame:
    """Measure accuracy and run time: one row per dataset, fold, selector, budget and classifier.

    Parameters
    ----------
    datasets : names, paths or `Dataset` objects
    selectors : {name: selector}; INSIGHT by default. The full set and random selection are always added.
    classifiers : {name: classifier}; "1nn" and "centrality" by default.
    keep : a budget, or several, for each selector that has one. None leaves each its own.
    metric : for selectors and classifiers that have none; by default DTW with a 5% window.
    protocol : "cv", cross-validation on the pooled splits, or "split", the dataset's own.
    repeats, seed : repeat r draws folds and noise from `seed + r`, and adds that to each `random_state`.
    label_noise : the share of training labels to flip.
    out : a folder for the results and reports. A run that was stopped resumes from it.
    dask : the address of a scheduler to run the folds on.

    A dataset that fails gives a warning and an entry in the result's `attrs["failures"]`; the others go on.
    """
    check_choice(missing, "missing", MISSING_CHOICES)
    plan = make_plan(selectors, classifiers, keep, metric, Protocol(protocol, folds, repeats, seed, label_noise))
    return run_comparison(datasets, plan, out, dask, data_dir=data_dir, missing=missing)


def run_comparison(
    datasets: Any, plan: Plan, out: Any, dask: str | None, tell: Callable[[str], None] | None = None, **reading: Any
) -> pd.DataFrame:
    jobs = _list_jobs(datasets, reading)
    folder = None if out is None else ResultFolder(out, describe_run(plan, dask is not None))
    with progress.task("Datasets", len(jobs)) as advance:

        def settle(job: _Job) -> None:
            for note in job.notes if job.failure is None else [f"failed: {job.failure}"]:
                warn(f"{job.name}: {note}")
            if folder and any(other.rows for other in jobs):
                _write_results(folder, jobs)
            advance(1)

        pending = _open_jobs(jobs, plan, folder, settle)
        for job, results in _run_here(pending, plan) if dask is None else _run_on_cluster(pending, plan, dask):
            job.rows = [row for rows, _ in results for row in rows]
            job.notes = list(dict.fromkeys(job.notes + [note for _, notes in results for note in notes]))
            if folder and job.failure is None:
                folder.save(job.key, job.name, job.rows, job.notes)
            settle(job)
    if not any(job.rows for job in jobs):
        raise ValueError(f"No dataset could be compared. {jobs[0].name}: {jobs[0].failure}")
    table = _to_table(jobs)
    if tell and (reused := sum(job.reused for job in jobs)):
        tell(f"{reused} of {len(jobs)} datasets were finished by an earlier run, whose results and times are reused.")
    if folder:
        tables = [*summarize(table), settings_table(plan)]
        write_text(folder.path / "summary.md", to_markdown(tables))
        write_text(folder.path / "summary.tex", to_latex(tables))
    return table


def _list_jobs(datasets: Any, reading: dict[str, Any]) -> list[_Job]:
    def job(item: Any) -> _Job:
        if isinstance(item, Dataset):
            return _Job(item.name, lambda: item)
        if not isinstance(item, str | os.PathLike):
            raise ValueError("Each dataset must be a name, a path, or tsinsight.Dataset(name, X_train, y_train).")
        try:
            name = locate_dataset(item, data_dir=reading["data_dir"]).name
        except (OSError, ValueError):  # loading will say so, as this dataset's failure
            name = os.fspath(item)
        return _Job(name, lambda: load_dataset(item, **reading))

    jobs = [job(item) for item in ([datasets] if isinstance(datasets, str | os.PathLike | Dataset) else datasets)]
    if not jobs:
        raise ValueError("There are no datasets to compare.")
    name, count = Counter(job.name for job in jobs).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} datasets are named {name!r}, so their results could not be told apart.")
    return jobs


def _open_jobs(
    jobs: list[_Job], plan: Plan, folder: ResultFolder | None, settle: Callable[[_Job], None]
) -> Iterator[tuple[_Job, Pool, list[Fold]]]:
    """The jobs that need running. Those that cannot be read, or were finished before, are settled on the way."""
    for job in jobs:
        try:
            with collected_notes() as job.notes:
                pool = Pool.of(job.load())
                folds = plan.protocol.cut(pool)
        except Exception as error:
            job.fail(error)
            settle(job)
            continue
        job.key = folder.key(job.name, pool) if folder else ""
        if folder and (stored := folder.load(job.key)):
            job.rows, job.notes = stored
            job.reused = True
            settle(job)
        else:
            yield job, pool, folds


def _run_here(pending: Iterable[tuple[_Job, Pool, list[Fold]]], plan: Plan) -> Iterator[tuple[_Job, list[Any]]]:
    for job, pool, folds in pending:
        results = []
        try:
            # The tiles within a fold go unreported: drawing them would count towards the measured times.
            with progress.task(job.name, len(folds)) as advance, progress.reported_to(None):
                for fold in folds:
                    results.append(run_fold(pool, fold, plan))
                    advance(1)
        except Exception as error:
            job.fail(error)
        yield job, [] if job.failure is not None else results


def _run_on_cluster(
    pending: Iterable[tuple[_Job, Pool, list[Fold]]], plan: Plan, address: str
) -> Iterator[tuple[_Job, list[Any]]]:
    with connect(address) as client:
        tasks = {}
        for job, pool, folds in pending:
            held = client.submit(Pool, pool.series, pool.labels, pool.training, pure=False)
            tasks[job] = [client.submit(run_fold_on_worker, held, fold, plan, pure=False) for fold in folds]
        owners = {task: job for job, own in tasks.items() for task in own}
        waiting = Counter(owners.values())
        for task in completed(client, owners):
            job = owners.pop(task)
            waiting[job] -= 1
            if not waiting[job]:
                try:
                    results = client.gather(tasks.pop(job))
                except Exception as error:
                    job.fail(error)
                    results = []
                yield job, results


def _to_table(jobs: list[_Job]) -> pd.DataFrame:
    table = pd.DataFrame([{"dataset": job.name, **row} for job in jobs for row in job.rows])
    table["radius"] = pd.to_numeric(table["radius"])
    table.attrs["failures"] = {job.name: job.failure for job in jobs if job.failure is not None}
    return table


def _write_results(folder: ResultFolder, jobs: list[_Job]) -> None:
    table = _to_table(jobs)
    folder.clear_reports()
    write_text(folder.path / "results.csv", csv_report(table))
    folder.write_manifest({job.name: job.key for job in jobs if job.rows}, table.attrs["failures"])
