"""What shows only in a process of its own: imports, the cache of compiled code, and signals."""

import os
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from samples import walks

import tsinsight as ts

PACKAGE = Path(ts.__file__).parent


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True).stdout


def test_help_and_version_load_nothing_heavy():
    code = """
import sys
from tsinsight.cli.main import app, run
for command in ("", *(command.callback.__name__ for command in app.registered_commands), "datasets fetch"):
    assert run([*command.split(), "--help"]) == 0
assert run(["--version"]) == 0
print(sorted({"numba", "sklearn", "pandas", "numpy"} & set(sys.modules)))
"""
    assert python(code).endswith(f"tsinsight {ts.__version__}\n[]\n")


@pytest.mark.slow
def test_a_second_run_compiles_nothing():
    code = """
from numba.core import event
from tsinsight.cli.main import run
with event.install_recorder("numba:compile") as compiled:
    run(["select", "--score", "relative", "--keep", "10%"])
print(len(compiled.buffer))
"""
    python(code)
    assert python(code).endswith("\n0\n")


@pytest.mark.slow
def test_no_writable_cache_folder():
    code = """
import numba.core.caching as caching
def refuse(self):
    raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
import tsinsight as ts
from tsinsight.elastic.plain import fill_tile
print(ts.dtw_matrix([[0, 0]], [[3, 4]])[0, 0], type(fill_tile._cache).__name__)
"""
    assert python(code) == "5.0 NullCache\n"


posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
MAIN = "from tsinsight.cli.main import main; main()"


def command(folder, line, before="", **options):
    words = [sys.executable, "-c", f"{before}\n{MAIN}", *line.split()]
    return subprocess.run(words, cwd=folder, **{"capture_output": "stdout" not in options, **options})


@pytest.mark.slow
@posix
@pytest.mark.parametrize(
    "line", ["distances many.npz --window none --out D.npy", "predict model.npz long.npz --out y.csv"]
)
def test_ctrl_c_ends_long_work_and_leaves_no_file(tmp_path, line):
    ts.write_series(tmp_path / "many.npz", walks(0, 600, 6000))
    ts.write_series(tmp_path / "long.npz", walks(0, 1, 400_000))
    ts.save_model(ts.NeighborsClassifier(metric=ts.DTW()).fit(walks(1, 1, 400_000), [0]), tmp_path / "model.npz")
    code = """
import signal
from tsinsight.elastic import matrices
signal.signal(signal.SIGINT, signal.default_int_handler)
fill = matrices.fill_tile
import tsinsight
tsinsight.dtw_matrix([[1]])
matrices.fill_tile = lambda *arguments: print(flush=True) or fill(*arguments)
"""
    words = [sys.executable, "-c", code + MAIN, *line.split()]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            time.sleep(0.2)  # so that the kernel has begun
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[1].endswith(b"Interrupted.\n")
        finally:
            process.kill()
    assert process.returncode == 130
    assert sorted(file.name for file in tmp_path.iterdir()) == ["long.npz", "many.npz", "model.npz"]


LABELS = ["走", "café", "+", "-", "-0.5", "\x1b[2J"]


@pytest.fixture
def odd_labels(tmp_path):
    ts.write_series(tmp_path / "data.npz", np.eye(6), LABELS)
    ts.save_model(ts.NeighborsClassifier(metric=ts.DTW(0)).fit(np.eye(6), LABELS), tmp_path / "model.npz")
    return tmp_path


def test_redirected_predictions_are_the_bytes_of_out(odd_labels, cli):
    piped = command(odd_labels, "predict model.npz data.npz", env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout
    cli("predict model.npz data.npz --out labels.csv")
    assert piped == Path("labels.csv").read_bytes()
    assert [line.split(",")[1] for line in piped.decode().split("\n")[1:-1]] == LABELS


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Glyph")
def test_control_characters_reach_neither_a_terminal_nor_a_picture(odd_labels, cli, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    printed = cli("predict model.npz data.npz --probabilities --confusion c.svg")
    assert "\x1b" not in printed.out + printed.err and "\\x1b[2J" in printed.out
    cli("select data.npz --keep 6 --plot p.svg")
    cli("hubness data.npz -k 1 --plot h.svg")
    assert all(ElementTree.parse(name).getroot().tag.endswith("svg") for name in ("c.svg", "p.svg", "h.svg"))


@posix
@pytest.mark.parametrize(
    "line",
    ["distances Trace --out D.npy", pytest.param("select Trace --no-evaluate --model D.npz", marks=pytest.mark.slow)],
)
def test_a_failed_write_names_the_file_and_the_cause(tmp_path, line):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    warm = "import tsinsight as ts; ts.Insight().fit(ts.load_dataset('Trace').X_train, [0] * 100); ts.dtw_matrix([[1]])"
    done = command(tmp_path, line, f"{warm}\n{limit}", text=True)
    assert done.returncode == 2 and f"Cannot write {line.split()[-1]}: File too large." in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("line", ["--version", "select --method own:Class --help"])
def test_the_quick_exit_loses_no_output(tmp_path, line):
    """Only a user's own class can have left a file open, and with one the interpreter ends as usual."""
    done = command(tmp_path, line, "log = open('log', 'w'); log.write('x')", env=os.environ | {"PYTHONUNBUFFERED": ""})
    assert done.returncode == 0 and b"tsinsight" in done.stdout
    assert ":" not in line or (tmp_path / "log").read_text() == "x"


def test_without_the_compiler_there_is_one_message(tmp_path):
    done = command(tmp_path, "select Trace", text=True, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert done.returncode == 2 and "Traceback" not in done.stderr and "Unset NUMBA_DISABLE_JIT" in done.stderr


def test_the_public_names_all_load():
    stub = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "write_stub.py"))["stub"]()
    assert (PACKAGE / "__init__.pyi").read_text() == stub, "Run scripts/write_stub.py."
    assert all(getattr(ts, name).__doc__ for name in ts.__all__)
    assert (PACKAGE / "py.typed").exists()
