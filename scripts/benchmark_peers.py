"""Times tsinsight beside five other libraries, on one thread, and checks that the answers agree.

Each peer is installed at its newest version into an environment of its own. Run nothing else meanwhile.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from benchmark_jobs import Job, add_data_options, all_jobs
from scipy.stats import gmean

from tsinsight.reports.canvas import panels
from tsinsight.reports.tables import Table, to_markdown

PEERS = ("tslearn", "dtaidistance", "aeon", "wildboar", "tsdistances")


def has_own_definition(library: str, job: Job) -> bool:
    """These differ in their borders, weights or band. They do as much work, so they are timed but not checked."""
    return job.measure == "erp" or (library == "wildboar" and job.measure != "dtw")


def install(peer: str, folder: Path, python: str) -> Path:
    interpreter = folder / f"peer-{peer}" / "bin" / "python"
    if not interpreter.exists():
        subprocess.run([python, "-m", "venv", interpreter.parents[1]], check=True)
        subprocess.run([interpreter, "-m", "pip", "install", "--quiet", "--upgrade", peer, "numpy"], check=True)
    return interpreter


def run(jobs: list[Job], interpreters: dict[str, Any], folder: Path) -> list[dict[str, float]]:
    """Per job, each library's seconds per query."""
    paths = [folder / f"{number}.npz" for number in range(len(jobs))]
    for job, path in zip(jobs, paths, strict=True):
        job.save(path)
    one_thread = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "NUMBA", "RAYON", "OPENBLAS")}
    timings: list[dict[str, float]] = [{} for _ in jobs]
    for library, python in interpreters.items():
        worker = Path(__file__).with_name("peer_worker.py")
        subprocess.run([python, worker, library, *paths], env=os.environ | one_thread, check=True)
        version = "has none of these"
        for job, path, timing in zip(jobs, paths, timings, strict=True):
            if (file := path.with_suffix(f".{library}.npz")).exists():
                result, ours = np.load(file), np.load(path.with_suffix(".tsinsight.npz"))["answers"]
                shared = min(len(ours), len(result["answers"]))
                agrees = np.allclose(result["answers"][:shared], ours[:shared], rtol=1e-9, atol=0)
                if not agrees and not has_own_definition(library, job):
                    print(f"DISAGREES: {library} on {job.group}, {job.name}", flush=True)
                timing[library] = float(result["seconds"])
                version = result["version"]
        print(f"{library} {version}", flush=True)
    return timings


def report(jobs: list[Job], timings: list[dict[str, float]], chart: Path | None) -> None:
    gains = [min(timing.get(peer, np.inf) for peer in PEERS) / timing["tsinsight"] for timing in timings]
    groups = {job.group: [row for row, other in enumerate(jobs) if other.group == job.group] for job in jobs}
    tables = []
    for group, rows in groups.items():
        lines = [
            [jobs[row].name, f"{len(jobs[row].X)} x {len(jobs[row].Y)}"]
            + [f"{1000 * timings[row][name]:.3g}" if name in timings[row] else "-" for name in ("tsinsight", *PEERS)]
            + [f"{gains[row]:.1f}x"]
            for row in rows
        ]
        title = f"{group}: ms per query. Geometric mean of the gains: {gmean([gains[row] for row in rows]):.1f}x"
        tables.append(Table(title, ["work", "size", "tsinsight", *PEERS, "gain"], lines))
    print(to_markdown(tables))
    if chart:
        with panels(chart, 1, size=(7.5, 1 + 0.2 * len(jobs))) as (axis,):
            for group, rows in groups.items():
                axis.bar_label(axis.barh(rows, [gains[row] for row in rows], label=group), fmt="%.0fx", padding=3)
            axis.set_yticks(range(len(jobs)), [job.name for job in jobs])
            axis.set(xlabel="speed over the fastest peer, one thread", ylim=(len(jobs) - 0.4, -0.6))
            axis.set_xscale("log")
            axis.xaxis.set_major_formatter("{x:g}")
            axis.set_xlim(1, 2 * max(gains))
            axis.figure.legend(loc="outside lower center", ncols=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_options(parser)
    parser.add_argument("--envs", type=Path, default=Path("build"), help="where the peers are installed")
    parser.add_argument("--python", default="python3.12", help="the interpreter for the peers")
    parser.add_argument("--only", default="", help="the groups whose names hold this text")
    parser.add_argument("--chart", type=Path, help="a picture to write")
    arguments = parser.parse_args()
    jobs = [job for job in all_jobs(arguments.ucr, arguments.uea) if arguments.only in job.group]
    interpreters = {"tsinsight": sys.executable} | {
        peer: install(peer, arguments.envs, arguments.python) for peer in PEERS
    }
    with tempfile.TemporaryDirectory() as folder:
        report(jobs, run(jobs, interpreters, Path(folder)), arguments.chart)


if __name__ == "__main__":
    main()
