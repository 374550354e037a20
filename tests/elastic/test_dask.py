"""Against a real `dask scheduler` and two workers, all on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from samples import bumps
from sklearn.base import clone

import tsinsight as ts
from tsinsight.elastic import dask as remote
from tsinsight.registry import MEASURES
from tsinsight.support import cluster

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cluster")]  # they share one cluster, in this order
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    file, processes = folder / "scheduler.json", []
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([*map(str, Path(__file__).parents[:2]), *sys.path])}

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", file, *LOOPBACK]
        processes.append(subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        for _ in range(600):
            if file.exists() and file.read_text().endswith("}"):
                break
            time.sleep(0.1)
        scheduler = json.loads(file.read_text())["address"]
        with Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield scheduler
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_matrices_and_searches_are_those_of_one_machine(address, cli, monkeypatch):
    spread, calls = remote.DaskEngine._spread, []
    monkeypatch.setattr(remote.DaskEngine, "_spread", lambda *arguments: calls.append(1) or spread(*arguments))
    X, y = bumps(0, 200)
    np.testing.assert_array_equal(ts.dtw_matrix(X, window=3, dask=address), ts.dtw_matrix(X, window=3))
    np.testing.assert_array_equal(ts.dtw_neighbors(X, k=3, dask=address), ts.dtw_neighbors(X, k=3))
    ts.write_series("data.npz", X, y)
    kept = json.loads(cli("select data.npz --no-evaluate --json --dask", address).out)["indices"]
    assert kept == ts.Insight().fit(X, y).sample_indices_.tolist() and len(calls) == 3


@pytest.mark.parametrize("name", MEASURES)
def test_each_measure_on_the_cluster(address, name):
    X, y = bumps(0, 64)
    here = ts.RandomSelector(metric=MEASURES[name].build(scale=True)).fit(X, y).metric_
    here.set_params(precision="float32" if name == "erp" else "float64")
    there = clone(here).set_params(dask=address)
    np.testing.assert_array_equal(ts.distance_matrix(X, metric=there), ts.distance_matrix(X, metric=here))
    np.testing.assert_array_equal(ts.nearest_neighbors(X, k=2, metric=there), ts.nearest_neighbors(X, k=2, metric=here))


class KillsItsWorkerOnce(ts.Insight):
    def __init__(self, keep="10%", mark=None):
        super().__init__(keep)
        self.mark = mark

    def select(self, distances, labels):
        if self.mark:
            try:
                Path(self.mark).touch(exist_ok=False)
            except FileExistsError:
                pass
            else:
                os.kill(os.getpid(), 9)
        return super().select(distances, labels)


def test_a_comparison_survives_a_killed_worker(address, tmp_path):
    datasets = [ts.Dataset(f"set{seed}", *bumps(seed)) for seed in range(3)]
    remote_table = ts.compare(
        datasets, {"insight": KillsItsWorkerOnce(mark=str(tmp_path / "killed"))}, folds=4, dask=address
    )
    with Client(address, set_as_default=False) as client:
        assert len(client.nthreads()) == 1
    local_table = ts.compare(datasets, {"insight": ts.Insight()}, folds=4)
    pd.testing.assert_frame_equal(*(table.filter(regex="^(?!.*seconds)") for table in (remote_table, local_table)))


def test_losing_the_last_worker_gives_a_note_and_then_an_error(address, tmp_path, monkeypatch):
    """It uses up the cluster, and so comes after all others that need it."""
    with Client(address, set_as_default=False) as client:
        client.retire_workers(list(client.nthreads())[1:], close_workers=True)
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 1)
    selectors = {"insight": KillsItsWorkerOnce(mark=str(tmp_path / "killed"))}
    with (
        pytest.warns(ts.TsinsightWarning, match="lost its last worker"),
        pytest.raises(ConnectionError, match="no workers"),
    ):
        ts.compare(ts.Dataset("bumps", *bumps(0)), selectors, folds=2, dask=address)


def test_no_scheduler(cli, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        assert "No Dask scheduler" in cli(f"compare --dask tcp://127.0.0.1:{reserved.getsockname()[1]}", code=2).err
