"""What shows only in a process of its own: imports, the cache of compiled code, and signals."""

import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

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
from tsinsight.cli.main import run
for command in ("", "select", "predict", "compare", "distances", "hubness", "datasets fetch"):
    assert run([*command.split(), "--help"]) == 0
assert run(["--version"]) == 0
print(sorted({"numba", "sklearn", "pandas", "numpy"} & set(sys.modules)))
"""
    assert python(code).endswith(f"tsinsight {ts.__version__}\n[]\n")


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


def test_no_writable_cache_folder():
    code = """
import numba.core.caching as caching
def refuse(self):
    raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
import tsinsight as ts
from tsinsight.engine.plain import fill_tile
print(ts.dtw_matrix([[0, 0]], [[3, 4]])[0, 0], type(fill_tile._cache).__name__)
"""
    assert python(code) == "5.0 NullCache\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_a_long_matrix_and_leaves_no_file(tmp_path):
    ts.write_series(tmp_path / "long.npz", walks(0, 600, 6000))
    code = """
import signal
from tsinsight.cli.main import main
from tsinsight.engine.backends import cpu as index
signal.signal(signal.SIGINT, signal.default_int_handler)
fill = index.fill_tile
index.fill_tile = lambda *arguments: print(flush=True) or fill(*arguments)
main()
"""
    command = [sys.executable, "-c", code, "distances", "long.npz", "--window", "none", "--out", "D.npy"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[1].splitlines()[1:] == [b"Interrupted."]
        finally:
            process.kill()
    assert process.returncode == 130
    assert [file.name for file in tmp_path.iterdir()] == ["long.npz"]


def test_the_public_names_all_load():
    stub = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "write_stub.py"))["stub"]()
    assert (PACKAGE / "__init__.pyi").read_text() == stub, "Run scripts/write_stub.py."
    assert all(getattr(ts, name).__doc__ for name in ts.__all__)
    assert (PACKAGE / "py.typed").exists()
