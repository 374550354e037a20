"""Distances and searches beside five other libraries, on one thread, with a check that the answers agree."""

import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

import tsinsight as ts
from benchmarks.files import read
from benchmarks.jobs import Job, all_jobs
from benchmarks.pages import SPEED, Section
from benchmarks.processes import interpreter_with, run_worker
from benchmarks.recording import Measurement, Run
from benchmarks.wording import NOTHING, factor, paragraph, table
from tsinsight.plotting.canvas import panels

_OURS, _PEERS = "tsinsight", ("tslearn", "dtaidistance", "aeon", "wildboar", "tsdistances")


@cache
def _jobs(run: Run) -> list[Job]:
    jobs = all_jobs(run.data)
    if run.is_smoke:
        smallest = {job.group: job for job in sorted(jobs, key=lambda job: -job.Y.shape[1])}
        return [replace(job, X=job.X[:2], Y=job.Y[:20]) for job in smallest.values()]
    return jobs


def _agrees(library: str, job: Job, answers: np.ndarray) -> str:
    # These differ in their borders, weights or band. They do as much work, so they are timed all the same.
    if job.measure == "erp" or (library == "wildboar" and job.measure != "dtw"):
        return "unchecked"
    metric = getattr(ts, job.measure.upper())(*job.parameters, window=job.radius, n_jobs=1)
    matrix = ts.distance_matrix(job.X[: len(answers)], job.Y, metric)
    return "yes" if np.allclose(answers, matrix.min(axis=1) if job.search else matrix, rtol=1e-9, atol=0) else "no"


def measure(run: Run, library: str) -> pd.DataFrame:
    interpreter = Path(sys.executable) if library == _OURS else interpreter_with(library, run)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        jobs = {Path(folder, f"{number}.npz"): job for number, job in enumerate(_jobs(run))}
        for path, job in jobs.items():
            job.save(path)
        run_worker(interpreter, "time_library", library, *jobs)
        for path, job in jobs.items():
            if (file := path.with_suffix(f".{library}.npz")).exists():
                result = dict(np.load(file))
                work = {"group": job.group, "work": job.name, "queries": len(job.X), "searched": len(job.Y)}
                outcome = {
                    "seconds_a_query": float(result["seconds"]),
                    "agrees": _agrees(library, job, result["answers"]),
                }
                rows.append({"version": str(result["version"]), **work, **outcome})
    return pd.DataFrame(rows)


def _gains(results: pd.DataFrame) -> pd.DataFrame:
    """For each job, how many times as long each peer takes, and the fastest of them."""
    seconds = results.pivot_table("seconds_a_query", ["group", "work"], "library", sort=False)
    gains = seconds.drop(columns=_OURS).div(seconds[_OURS], axis=0)
    return gains.assign(fastest=gains.min(axis=1))


def _row(group: str, gains: pd.DataFrame) -> dict[str, str]:
    fastest = gains.pop("fastest")
    return {
        "Work": group,
        "Over the fastest": f"**{factor(gmean(fastest))}**",
        **{peer: NOTHING if gains[peer].isna().any() else factor(gmean(gains[peer])) for peer in gains},
    }


def blocks(folder: Path) -> dict[str, str]:
    results = read(folder, "peers")
    rows = [_row(*group) for group in _gains(results).groupby("group", sort=False)]
    peers = results[results["library"] != _OURS]
    versions = ", ".join(
        f"{name} {version}" for name, version in peers.groupby("library", sort=False)["version"].first().items()
    )
    checked = peers[peers["agrees"] != "unchecked"]
    notes = paragraph(
        f"The versions are {versions}.",
        f"Of their {len(checked)} results that are checked, {(checked['agrees'] == 'yes').sum()} agree with ours.",
        *(f"{job.library} disagrees on {job.group}, {job.work}." for job in results.itertuples() if job.agrees == "no"),
    )
    return {"peers": f"{table(rows)}\n\n{notes}"}


def draw(folder: Path) -> None:
    groups = _gains(read(folder, "peers"))["fastest"].groupby("group", sort=False)
    with panels(folder / "speed.png", 1, size=(7.5, 3.0)) as (axis,):
        for place, (_, gains) in enumerate(groups):
            axis.barh(place, gmean(gains), color="C0", alpha=0.4)
            axis.plot(gains.to_numpy(), np.full(len(gains), place), ".", color="C0")
        axis.set_yticks(range(len(groups)), [name for name, _ in groups])
        axis.invert_yaxis()
        axis.set(xlabel="speed over the fastest other library; a dot is a job")
        axis.xaxis.set_major_formatter("{x:g}x")


SECTION = Section(SPEED, [Measurement("peers", lambda _: [_OURS, *_PEERS], measure, key="library")], blocks, draw)
