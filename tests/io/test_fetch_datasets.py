import io
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tsinsight.io.datasets import download
from tsinsight.io.datasets.download import fetch_dataset
from tsinsight.io.datasets.loading import load_dataset
from tsinsight.support import limits, progress

ROWS = " 1.0e+00 0.5 0.2\n 2.0e+00 0.1 0.7\n"
SPLITS = {"Tiny_TRAIN.txt": ROWS, "Tiny_TEST.txt": ROWS}


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(self.server.first_statuses.pop(0) if self.server.first_statuses else self.server.status)
        self.send_header("Content-Length", str(len(self.server.body) + self.server.withheld))
        self.send_header("Retry-After", self.server.wait)
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        """Keeps the test output clean."""


@pytest.fixture(autouse=True)
def archive(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.status, server.body, server.withheld = [], 200, zipped(SPLITS), 0
        server.first_statuses, server.wait = [], "0"
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("TSINSIGHT_ARCHIVE_URL", server.url)
        monkeypatch.setenv("TSINSIGHT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(download, "RETRY_PAUSES", (0, 0, 0))
        monkeypatch.setattr(download, "ARCHIVE_URL", f"{server.url}/main")
        monkeypatch.setattr(download, "MIRROR_URL", f"{server.url}/mirror")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01})
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_a_dataset_is_fetched_once_and_then_found_by_name(archive, tmp_path):
    assert fetch_dataset("Tiny") == fetch_dataset("Tiny") == tmp_path / "cache" / "Tiny"
    assert archive.paths == ["/Tiny.zip"]
    assert load_dataset("Tiny").y_test.tolist() == [1, 2]


def test_only_the_splits_are_unpacked(archive, tmp_path):
    archive.body = zipped({"README.md": "", **{f"Tiny/{name}": text for name, text in SPLITS.items()}})
    folder = fetch_dataset("Tiny", base_url=f"{archive.url}/mirror/", data_dir=tmp_path / "mine")
    assert archive.paths == ["/mirror/Tiny.zip"]
    assert {file for file in tmp_path.rglob("*") if file.is_file()} == {folder / name for name in SPLITS}


@pytest.mark.parametrize(("statuses", "requests"), [([503], 2), ([502, 429, 500], 4)])
def test_a_passing_failure_is_tried_again(archive, statuses, requests):
    archive.first_statuses = statuses
    assert load_dataset(fetch_dataset("Tiny")).y_test.tolist() == [1, 2]
    assert len(archive.paths) == requests


@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_is_not_tried_again(archive, status):
    archive.status = status
    with pytest.raises(OSError, match=str(status)):
        fetch_dataset("Tiny")
    assert len(archive.paths) == 1


@pytest.mark.parametrize(
    "members",
    [
        {name.replace(".txt", ".tsv"): "1\t0.5\t0.2\n2\t0.1\t0.7\n" for name in SPLITS},
        {**SPLITS, "Tiny_TRAIN.ts": "@data\n1,2", "Tiny_TEST.ts": "@data\n1,2"},
    ],
)
def test_the_first_format_that_can_be_read_is_kept(archive, members):
    archive.body = zipped(members)
    folder = fetch_dataset("Tiny")
    assert load_dataset("Tiny").X_test.tolist() == [[0.5, 0.2], [0.1, 0.7]]
    assert len(list(folder.iterdir())) == 2


def test_progress_counts_the_bytes(archive):
    totals, steps = [], []

    @contextmanager
    def listener(_description, total):
        totals.append(total)
        yield steps.append

    with progress.reported_to(listener):
        fetch_dataset("Tiny")
    assert totals == [sum(steps)] == [len(archive.body)]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"status": 404}, "no dataset 'Tiny'.*404.*TSINSIGHT_ARCHIVE_URL"),
        ({"status": 503}, "failed: 503"),
        ({"withheld": 100}, "cut short"),
        ({"body": zipped(SPLITS)[:-30]}, "Tiny.zip is cut off, damaged"),
        ({"body": b"<!DOCTYPE html><p>Moved"}, "a web page"),
        ({"body": zipped({"Tiny_TRAIN.txt": ROWS})}, "does not hold"),
        ({"body": zipped({**SPLITS, "../outside.txt": ""})}, "points outside"),
        ({"body": zipped({**SPLITS, "Tiny_TEST.txt": ROWS + " 1 oops 2"})}, "cannot be read: Tiny_TEST.txt, line 3"),
        ({"body": zipped({**SPLITS, "Tiny_TEST.txt": ROWS * 1000})}, "when unpacked"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing(archive, tmp_path, monkeypatch, reply, message):
    vars(archive).update(reply)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises((ValueError, OSError), match=message):
        fetch_dataset("Tiny")
    assert list(tmp_path.rglob("*")) == [tmp_path / "cache"]


@pytest.mark.parametrize("name", ["", "../Tiny", "Tiny?x"])
def test_a_name_is_no_path(archive, name):
    with pytest.raises(ValueError, match="no dataset name"):
        fetch_dataset(name)
    assert not archive.paths


def test_the_command_fetches_and_reports_each_failure(archive, cli):
    assert "Tiny" in cli("datasets fetch Tiny").out
    assert "kept 2 of 2" in cli("select Tiny --keep 2").out
    archive.status = 404
    printed = cli("datasets fetch Tiny --suite quick --json", code=2)
    assert printed.err.count("404") == 25 and '"fetched": {"Tiny"' in printed.out


def test_a_busy_host_is_waited_for_as_it_asks(archive, monkeypatch):
    monkeypatch.setattr(download.time, "sleep", (waits := []).append)
    archive.first_statuses, archive.wait = [429], "7"
    assert fetch_dataset("Tiny").is_dir() and waits == [7]


def test_the_mirror_stands_in_for_a_host_that_is_down(archive, monkeypatch):
    monkeypatch.delenv("TSINSIGHT_ARCHIVE_URL")
    archive.first_statuses = [503] * 4
    assert fetch_dataset("Tiny").is_dir()
    assert archive.paths == ["/main/Tiny.zip"] * 4 + ["/mirror/Tiny.zip"]
