"""`compare` runs every fold of every dataset, here or on a cluster."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import FunctionType
from typing import Any

import joblib
import numpy as np
import pandas as pd
from joblib.hashing import NumpyHasher
from sklearn.base import clone

from tsinsight.evaluation.plan import SERIES_LIBRARIES, Metrics, Plan, Settings, describe_run, make_plan
from tsinsight.evaluation.pool import Pool
from tsinsight.evaluation.protocols import Fold, Protocol, Splitter
from tsinsight.evaluation.report import Report
from tsinsight.evaluation.results import ResultFolder, Reuse, Row, locked, to_table, versions
from tsinsight.evaluation.trial import collected_notes, run_fold, run_fold_on_worker
from tsinsight.io.datasets.loading import load_dataset
from tsinsight.io.datasets.lookup import Dataset, locate_dataset
from tsinsight.io.matrices import read_matrix
from tsinsight.io.options import MISSING_CHOICES
from tsinsight.support import progress
from tsinsight.support.arguments import check_choice
from tsinsight.support.cluster import completed, connect
from tsinsight.support.notes import warn

# A version stands for the code of these packages. Any other code is the user's own, which may have been edited.
_LIBRARIES = {"tsinsight", "numpy", "scipy", "pandas", "sklearn", "imblearn", *SERIES_LIBRARIES}
_LIBRARIES |= {"builtins", "collections", "copyreg", "fractions", "functools", "joblib"}


@dataclass(eq=False)
class _Job:
    name: str
    load: Callable[[], Dataset]
    files: tuple[Path, ...] = ()
    is_from_file: bool = True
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
    metric: Metrics = None,
    protocol: str | Splitter = "cv",
    folds: int = 10,
    repeats: int = 1,
    seed: int = 0,
    label_noise: float | str = 0,
    layout: str | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    missing: str = "error",
    out: str | os.PathLike[str] | None = None,
    assume_unchanged: bool = False,
    dask: str | None = None,
) -> pd.DataFrame:
    """Measure accuracy and run time: one row per dataset, fold, measure, selector, budget and classifier.

    Parameters
    ----------
    datasets : names, paths or `Dataset` objects
    selectors : {name: selector}; INSIGHT by default. The full set and random selection are always added.
    classifiers : {name: classifier}; "1nn" and "centrality" by default. One of aeon, sktime, tslearn or pyts is given
        its own array layout.
    keep : a budget, or several, for each selector that has one. None leaves each its own.
    metric : for selectors and classifiers that have none; by default DTW with a 5% window. A list, or
        {name: metric}, puts measures side by side. With "precomputed", each `Dataset` holds a distance matrix.
    protocol : "cv", cross-validation on the pooled splits, which keeps a dataset's groups whole; "split", the
        dataset's own; "resample", the field's stratified resamples, of which number 0 is the dataset's own split;
        "groups", which leaves out one group at a time; or a scikit-learn splitter.
    folds : how many "cv" makes.
    repeats, seed : repeat r draws folds and noise from `seed + r`, and adds that to each `random_state`.
    label_noise : the share of training labels to flip.
    layout : "channels-first" or "channels-last"; how a classifier of any other library takes several channels.
    data_dir, missing : as in `load_dataset`.
    out : a folder for the results and reports. A run that was stopped resumes from it, and `load_results` reads it.
    assume_unchanged : resume with methods that hold your own classes or functions too. You vouch that their code is
        that of the folder's last run.
    dask : the address of a scheduler to run the folds on.

    A dataset that fails gives a warning and an entry in the result's `attrs["failures"]`; the others go on.

    Examples
    --------
    >>> import tsinsight as ts
    >>> selectors, classifiers = {"medoids": ts.MedoidSelector()}, {"1nn": ts.NeighborsClassifier()}
    >>> table = ts.compare("Trace", selectors, classifiers, protocol="split")
    >>> table[["selector", "accuracy"]]
      selector  accuracy
    0     full      1.00
    1  medoids      0.90
    2   random      0.86
    """
    check_choice(missing, "missing", MISSING_CHOICES)
    cutting = Protocol(protocol, folds, repeats, seed, label_noise)
    plan = make_plan(selectors, classifiers, keep, metric, cutting, layout)
    return run_comparison(datasets, plan, out, dask, assume_unchanged, data_dir=data_dir, missing=missing)


def run_comparison(
    datasets: Any,
    plan: Plan,
    out: Any,
    dask: str | None,
    assume_unchanged: bool,
    tell: Callable[[str], None] | None = None,
    **reading: Any,
) -> pd.DataFrame:
    jobs = _list_jobs(datasets, reading, plan.metric.takes_series)
    settings = describe_run(plan, dask is not None)
    inputs = [file for job in jobs for file in job.files]
    inputs += [Path(reading["labels"]).expanduser()] if reading.get("labels") else []
    folder = None if out is None else _open_folder(out, settings, plan, inputs, assume_unchanged)
    plan.protocol.note_fixed_split()
    with progress.task("Datasets", len(jobs)) as advance:

        def settle(job: _Job) -> None:
            for note in job.notes if job.failure is None else [f"failed: {job.failure}"]:
                warn(f"{job.name}: {note}")
            if folder and not job.reused and any(other.rows for other in jobs):
                with locked(folder.path):
                    _write_table(folder, jobs, settings)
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
    table = _to_table(jobs, settings)
    if tell and (reused := sum(job.reused for job in jobs)):
        tell(f"{reused} of {len(jobs)} datasets were finished by an earlier run, whose results and times are reused.")
    if folder:
        with locked(folder.path):
            _write_table(folder, jobs, settings)
            Report.of(table).write_tables(folder.path)
    return table


class _MethodHasher(NumpyHasher):
    """This is what joblib.hash runs. It sees settings and no code, so it notes whose code it meets."""

    def __init__(self) -> None:
        super().__init__()
        self.versions: dict[str, str] = {}
        self.own_code: list[str] = []

    def save(self, value: Any) -> None:
        module = str(getattr(value, "__module__", None) or type(value).__module__)
        if (package := module.partition(".")[0]) in _LIBRARIES:
            self.versions[package] = getattr(sys.modules.get(package), "__version__", "")
        else:
            self.own_code.append(f"{module}.{getattr(value, '__qualname__', type(value).__qualname__)}")
            if isinstance(value, type | FunctionType):  # pickle cannot name a lambda, or what a notebook redefined
                value = self.own_code[-1]
        super().save(value)


def fingerprint(methods: list[Any]) -> tuple[str | None, list[str]]:
    """Return a digest of the methods' settings and libraries, and the names of the code that it does not cover."""
    hasher = _MethodHasher()
    try:
        settings = hasher.hash(clone(methods, safe=False))
    except Exception:  # pickling fails in as many ways as there are objects
        return None, hasher.own_code
    return joblib.hash([settings, hasher.versions, versions()]), hasher.own_code


def _open_folder(
    out: str | os.PathLike[str], settings: Settings, plan: Plan, inputs: list[Path], assume_unchanged: bool
) -> ResultFolder:
    selectors = [entry.selector for entry in plan.entries]
    digest, own_code = fingerprint([*selectors, *plan.classifiers.values(), *plan.metrics.values()])
    reuse: Reuse = "all"
    if digest is None or own_code:
        # What was finished before the last run may stem from other code, under the same name.
        reuse = "last run" if digest and assume_unchanged else "none"
    folder = ResultFolder(out, settings | {"fingerprint": digest}, inputs, reuse)
    if folder.earlier_keys and digest is None:
        warn("No earlier result is reused, since a method cannot be pickled, and so its settings cannot be compared.")
    elif folder.earlier_keys and reuse == "none":
        warn(
            f"No earlier result is reused, since the code of {own_code[0]} may have changed. If it has not, resume "
            "with assume_unchanged=True (--assume-unchanged)."
        )
    return folder


def _list_jobs(datasets: Any, reading: dict[str, Any], are_series: bool) -> list[_Job]:
    def job(item: Any) -> _Job:
        if isinstance(item, Dataset):
            return _Job(item.name, lambda: item, item.files, is_from_file=False)
        if not isinstance(item, str | os.PathLike):
            raise ValueError("Each dataset must be a name, a path, or tsinsight.Dataset(name, X_train, y_train).")
        if not are_series:
            return _Job(Path(item).stem, lambda: _load_matrix(Path(item)), (Path(item).expanduser(),))
        try:
            location = locate_dataset(item, data_dir=reading["data_dir"])
        except (OSError, ValueError):  # loading will say so, as this dataset's failure
            return _Job(os.fspath(item), lambda: load_dataset(item, **reading))
        return _Job(location.name, lambda: load_dataset(item, **reading), location.files)

    jobs = [job(item) for item in ([datasets] if isinstance(datasets, str | os.PathLike | Dataset) else datasets)]
    if not jobs:
        raise ValueError("There are no datasets to compare.")
    name, count = Counter(job.name for job in jobs).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} datasets are named {name!r}, so their results could not be told apart.")
    return jobs


def _load_matrix(file: Path) -> Dataset:
    matrix, y = read_matrix(file)
    if y is None:
        raise ValueError(f"{file} holds no labels. Give them with --labels FILE, or in Dataset(name, matrix, y).")
    return Dataset(file.stem, matrix, y)


def _open_jobs(
    jobs: list[_Job], plan: Plan, folder: ResultFolder | None, settle: Callable[[_Job], None]
) -> Iterator[tuple[_Job, Pool, list[Fold]]]:
    """Yield the jobs that need running. Those that cannot be read, or were finished before, are settled on the way."""
    for job in jobs:
        try:
            with collected_notes() as job.notes:
                pool = Pool.of(job.load(), plan.metric, job.is_from_file)
                plan.check_layouts(np.atleast_3d(pool.values).shape[2])
                folds = plan.protocol.cut(pool)
        except Exception as error:
            job.fail(error)
            settle(job)
            continue
        job.key = folder.key(job.name, pool, folds) if folder else ""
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
            held = client.submit(Pool, pool.rows, pool.labels, pool.training, pool.groups, pure=False)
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


def _to_table(jobs: list[_Job], settings: Settings) -> pd.DataFrame:
    failures = {job.name: job.failure for job in jobs if job.failure is not None}
    return to_table({job.name: job.rows for job in jobs}, failures, settings)


def _write_table(folder: ResultFolder, jobs: list[_Job], settings: Settings) -> None:
    """A resumed run keeps the rows of the datasets that it has yet to reach."""
    shown = []
    for job in jobs:
        listed = folder.listed(job.name) if not job.rows and job.failure is None else None
        shown.append(replace(job, key=listed[0], rows=listed[1]) if listed else job)
    folder.write_table(_to_table(shown, settings), {job.name: job.key for job in shown if job.rows})
