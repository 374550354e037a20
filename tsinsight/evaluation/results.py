"""A comparison's results are a table, which a result folder stores. docs/reference/compare.md describes the format."""

import hashlib
import io
import itertools
import json
import os
import platform
import re
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, TypeAlias

import joblib
import pandas as pd
from filelock import FileLock

from tsinsight.evaluation.plan import Settings, name_metric
from tsinsight.evaluation.pool import Pool
from tsinsight.evaluation.protocols import Fold
from tsinsight.io.output import check_output, write_text
from tsinsight.neighbors.measures.dtw import DTW
from tsinsight.support.arguments import PLOT_SIGNATURE, PLOT_SUFFIXES
from tsinsight.support.notes import warn
from tsinsight.tables.csv import csv_report, spreadsheet_safe
from tsinsight.tables.latex import SIGNATURE

Row: TypeAlias = dict[str, Any]
Reuse: TypeAlias = Literal["all", "last run", "none"]  # which finished datasets may stand in for running them
Record: TypeAlias = dict[str, Any]  # JSON from a file, which may hold anything

TIMES = ["select_seconds", "fit_seconds", "predict_seconds"]
FIRST_COLUMNS = ["dataset", "repeat", "fold", "selector", "budget", "classifier", "total", "kept", "radius", "accuracy"]
FIRST_COLUMNS += TIMES  # those of version 1, which keep their places
COLUMNS = [*FIRST_COLUMNS, "balanced_accuracy", "model_bytes", "measure", "protocol", "leaked"]
_NAMES = ["dataset", "selector", "budget", "classifier", "measure", "protocol"]
_COUNTS = ["repeat", "fold", "total", "kept", "radius", "model_bytes"]

FORMAT, VERSION = "tsinsight-results", 3
MANIFEST, TABLE, FINISHED = "run.json", "results.csv", "finished"
PLOTS = ("accuracy-budget", "accuracy-time", "method-method", "critical-difference")
TEXTS = ("summary.md", "summary.tex", "table.tex")
REPORTS = (*TEXTS, *(name + suffix for name in PLOTS for suffix in PLOT_SUFFIXES))
_REPLACED = (TABLE, *REPORTS, MANIFEST)
# Our LaTeX, that of earlier releases, and our Markdown begin so.
_OUR_TEXT = re.compile(
    re.escape(SIGNATURE) + r"|% Needs \\usepackage\{booktabs\}\.\n|### (Balanced a|A)ccuracy.*\n\n\| dataset \|"
)


def to_table(rows: Mapping[str, list[Row]], failures: Mapping[str, str], settings: Settings) -> pd.DataFrame:
    """Build the table that `compare` returns. `rows` and `failures` are by dataset."""
    table = pd.DataFrame([{**row, "dataset": name} for name, own in rows.items() for row in own], columns=COLUMNS)
    for column in ("radius", "balanced_accuracy", "model_bytes", "leaked"):
        table[column] = pd.to_numeric(table[column])
    table.attrs["failures"] = dict(failures)
    table.attrs["settings"] = {key: settings[key] for key in ("protocol", "metrics") if key in settings}
    return table


def parse_csv(content: bytes) -> dict[str, list[Row]]:
    """Return the rows of each dataset in a results.csv. Anything else raises ValueError."""
    # This engine gives NaN for the cells that a row lacks, and "" for empty ones.
    table = pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False, engine="python")
    if missing := [column for column in FIRST_COLUMNS if column not in table]:
        raise ValueError(f"it has no column {missing[0]!r}")
    if table.isna().any(axis=None):
        raise ValueError("a row is cut short")
    table = table.map(lambda cell: cell[1:] if cell and spreadsheet_safe(cell[1:]) == cell else cell)
    for column in table.columns.intersection(COLUMNS).difference(_NAMES):
        numbers = table[column].mask(table[column] == "").astype(float)
        table[column] = numbers.round().astype("Int64") if column in _COUNTS else numbers.astype("Float64")
    return {name: rows.to_dict("records") for name, rows in table.groupby("dataset", sort=False)}


def versions() -> dict[str, str]:
    libraries = ("numpy", "numba", "scipy", "scikit-learn", "pandas")
    return {"python": platform.python_version(), **{name: version(name) for name in libraries}}


def locked(folder: Path) -> FileLock:
    """Return the lock that a run holds while it replaces the folder's table or reports, so that runs take turns."""
    return FileLock(folder / ".lock")


def refuse_foreign_reports(folder: Path, plot_suffixes: Iterable[str] = ()) -> None:
    """The user did not name these files, so they are replaced only if tsinsight wrote them."""
    texts = (folder / name for name in TEXTS)
    foreign = [file for file in texts if file.is_file() and not _OUR_TEXT.match(file.read_text("utf-8", "replace"))]
    if not _is_ours(folder):  # in a result folder, the plots of earlier releases lack the signature
        plots = (folder / f"{name}{suffix}" for name in PLOTS for suffix in plot_suffixes)
        foreign += [file for file in plots if file.is_file() and PLOT_SIGNATURE.encode() not in file.read_bytes()]
    if foreign:
        raise ValueError(f"{foreign[0]} is not tsinsight's, and would be replaced. Move it, or choose another folder.")


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:24]


def _read_record(path: Path) -> Record:
    """Read one of our JSON files. The record is empty if the file is absent, damaged or another program's."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    if not (isinstance(content, dict) and content.get("format") == FORMAT and isinstance(content.get("version"), int)):
        return {}
    if content["version"] > VERSION:
        raise ValueError(f"{path} has result format {content['version']}, newer than {VERSION}. Upgrade tsinsight.")
    return content


def _read_manifest(folder: Path) -> Record:
    manifest = _read_record(folder / MANIFEST)
    return manifest if all(isinstance(manifest.get(key), dict) for key in ("settings", "datasets", "failures")) else {}


def _checksum(record: Record) -> str:
    return _digest(json.dumps([record.get(key) for key in ("dataset", "notes", "rows")], sort_keys=True).encode())


def _read_finished(folder: Path, key: object) -> Record:
    """Read a finished dataset. The record is empty unless it is whole; version 1 has no checksum to show that."""
    record = _read_record(folder / FINISHED / f"{Path(str(key)).name}.json")
    if not record or not record.get("rows"):
        return {}
    return record if record["version"] == 1 or record.get("checksum") == _checksum(record) else {}


def _figures(content: bytes) -> set[tuple[object, ...]]:
    """Return the rows of a results.csv without their times, which no two runs share."""
    rows = itertools.chain.from_iterable(parse_csv(content).values())
    return {tuple(cell for column, cell in row.items() if column not in TIMES) for row in rows}


class ResultFolder:
    """Each finished dataset is a file named by the digest of its data, folds and methods, so no other run finds it."""

    def __init__(self, path: str | os.PathLike[str], settings: Settings, inputs: Iterable[Path], reuse: Reuse) -> None:
        self.path = Path(path).expanduser()
        self._settings, self._reuse = settings, reuse
        self._check_may_write(list(inputs))
        (self.path / FINISHED).mkdir(parents=True, exist_ok=True)
        check_output(self.path / MANIFEST)
        with locked(self.path):
            manifest = _read_manifest(self.path)
            self.earlier_keys = manifest["datasets"] if manifest.get("settings") == settings else {}
            if not any((self.path / name).exists() for name in (MANIFEST, TABLE)):
                self._write_manifest({}, {})

    def _check_may_write(self, inputs: list[Path]) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise NotADirectoryError(f"{self.path} is a file, but the results need a folder.")
        for source in inputs:
            if source.is_dir() and self.path.resolve().is_relative_to(source.resolve()):
                raise ValueError(f"The results would become part of the input {source}. Choose another folder.")
        present = [self.path / name for name in _REPLACED if (self.path / name).exists()]
        for file, source in itertools.product(present, inputs):
            if source.exists() and file.samefile(source):
                raise ValueError(f"The results would replace the input {source}. Choose another folder for them.")
        if present and not _is_ours(self.path):
            raise ValueError(f"{self.path} holds results that are not tsinsight's. Choose another folder.")
        refuse_foreign_reports(self.path)

    def key(self, name: str, pool: Pool, folds: list[Fold]) -> str:
        data = [pool.values, pool.labels.codes, list(map(str, pool.labels.classes)), pool.groups]
        splits = [(fold.protocol, fold.train, fold.test) for fold in folds]
        return joblib.hash([json.dumps(self._settings), name, data, splits], coerce_mmap=True)

    def load(self, key: str) -> tuple[list[Row], list[str]] | None:
        may_reuse = self._reuse == "all" or (self._reuse == "last run" and key in self.earlier_keys.values())
        record = _read_finished(self.path, key) if may_reuse else {}
        return (record["rows"], record["notes"]) if record else None

    def listed(self, name: str) -> tuple[str, list[Row]] | None:
        """Return the key and rows that an earlier run of the same methods has in the table, whatever its data was."""
        key = self.earlier_keys.get(name, "")
        stored = self.load(key)
        return (key, stored[0]) if stored else None

    def save(self, key: str, name: str, rows: list[Row], notes: list[str]) -> None:
        record = {**self._header(), "dataset": name, "notes": notes, "rows": rows}
        write_text(self.path / FINISHED / f"{key}.json", json.dumps(record | {"checksum": _checksum(record)}))

    def write_table(self, table: pd.DataFrame, keys: Mapping[str, str]) -> None:
        """Replace the table, and keep one that would be lost. The caller holds the lock."""
        text, file = csv_report(table), self.path / TABLE
        old = file.read_bytes() if file.exists() else None
        if old is not None and self._would_lose(old, text.encode()):
            self._set_aside()
        if old != text.encode():
            for name in REPORTS:  # they describe other results
                (self.path / name).unlink(missing_ok=True)
        self._write_manifest(keys, table.attrs["failures"])
        write_text(file, text)

    def _would_lose(self, old: bytes, new: bytes) -> bool:
        if new.startswith(old):
            return False
        if (manifest := _read_manifest(self.path)) and manifest["settings"] != self._settings:
            return True
        try:
            return not _figures(old) <= _figures(new)
        except ValueError:
            return True

    def _set_aside(self) -> None:
        shelves = (self.path / "earlier" / str(number) for number in itertools.count(1))
        shelf = next(shelf for shelf in shelves if not shelf.exists())
        shelf.mkdir(parents=True)
        for name in _REPLACED:
            if (self.path / name).exists():
                (self.path / name).rename(shelf / name)
        warn(f"{self.path} held the table of another run. It is kept, with its reports, in {shelf}.")

    def _write_manifest(self, keys: Mapping[str, str], failures: Mapping[str, str]) -> None:
        manifest = {**self._header(), "datasets": keys, "failures": failures}
        write_text(self.path / MANIFEST, json.dumps(manifest, indent=1))

    def _header(self) -> Record:
        return {
            "format": FORMAT,
            "version": VERSION,
            "settings": self._settings,
            "versions": versions(),
            "machine": {"platform": platform.platform(), "cores": joblib.cpu_count()},
        }


def _is_ours(folder: Path) -> bool:
    """Tell whether tsinsight wrote the folder. Any one file that is whole enough shows it."""

    def begins(name: str, start: str) -> bool:
        if not (folder / name).is_file():
            return False
        with (folder / name).open("rb") as stream:
            return stream.read(len(start)) == start.encode()

    if _read_record(folder / MANIFEST) or any(map(_read_record, (folder / FINISHED).glob("*.json"))):
        return True
    return begins(TABLE, ",".join(FIRST_COLUMNS)) or begins(MANIFEST, f'{{\n "format": "{FORMAT}"')


def folder_of(given: str | os.PathLike[str]) -> Path:
    """Return the result folder, for which its results.csv or run.json may stand."""
    path = Path(given).expanduser()
    return path.parent if path.name in (TABLE, MANIFEST) and path.is_file() else path


def load_results(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """The table that `compare(out=folder)` returned, from a result folder of any release. Nothing is run.

    Columns that a release did not yet measure are NaN.

    Examples
    --------
    >>> import tsinsight as ts
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     table = ts.compare("Trace", protocol="split", out=folder)
    ...     ts.load_results(folder)["accuracy"].equals(table["accuracy"])
    True
    """
    path = folder_of(folder)
    if not path.is_dir():
        raise FileNotFoundError(f"There is no result folder {folder}. One is written by compare, with --out or out=.")
    if not _is_ours(path):
        raise ValueError(f"{folder} holds no results of tsinsight. They are written by compare, with --out or out=.")
    manifest = _read_manifest(path) or _rebuild_manifest(path)
    rows = {name: _read_finished(path, key).get("rows") for name, key in manifest["datasets"].items()}
    if not rows or not all(rows.values()):
        listed = _read_table(path)
        rows = {name: own or listed.get(name) for name, own in rows.items()} or dict(listed)
    if lost := [name for name, own in rows.items() if not own]:
        warn(f"The results of {', '.join(lost)} are damaged, and left out. Run the comparison again to redo them.")
    whole = {name: own for name, own in rows.items() if own}
    if not whole:
        raise ValueError(f"{folder} holds no finished dataset. Run the comparison again.")
    settings = manifest["settings"]
    if settings and manifest["version"] == 1:
        settings = from_version_1(settings, [row for own in whole.values() for row in own])
    return to_table(whole, manifest["failures"], settings)


def _read_table(folder: Path) -> dict[str, list[Row]]:
    try:
        return parse_csv((folder / TABLE).read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise ValueError(f"{folder / TABLE} is damaged: {error}. Run the comparison again to redo it.") from None


def _rebuild_manifest(folder: Path) -> Record:
    """Rebuild a lost run.json from the finished files that match results.csv."""
    listed = _read_table(folder)
    manifest: Record = {"version": VERSION, "settings": {}, "datasets": dict.fromkeys(listed), "failures": {}}
    for file in (folder / FINISHED).glob("*.json"):
        record = _read_finished(folder, file.stem)
        rows = listed.get(record.get("dataset", ""))
        if rows and all(rows[0][column] == record["rows"][0][column] for column in TIMES):
            manifest["datasets"][record["dataset"]] = file.stem
            manifest.update(version=record["version"], settings=record["settings"])
    return manifest


def _name_version_1_metric(described: Settings) -> str:
    given = described.get("settings", {})
    return name_metric(DTW(given.get("window"), given.get("normalize", False)))


def _own_metric(described: Settings | None) -> Settings | None:
    """Find the metric in the description of one of our estimators, or else of the selector inside it."""
    given = (described or {}).get("settings", {})
    if isinstance(metric := given.get("metric"), dict):
        return metric
    return _own_metric(given["selector"]) if isinstance(given.get("selector"), dict) else None


def from_version_1(settings: Settings, rows: list[Row]) -> Settings:
    """Upgrade the settings of version 1, which had one DTW a run, and give each row its measure and protocol."""
    selectors = {entry["name"]: _own_metric(entry["selector"]) for entry in settings["selectors"]}
    classifiers = {entry["name"]: _own_metric(entry["classifier"]) for entry in settings["classifiers"]}
    for row in rows:
        metric = classifiers.get(row["classifier"]) or selectors.get(row["selector"]) or settings["metric"]
        row.update(measure=_name_version_1_metric(metric), protocol=settings["protocol"]["name"])
    return settings | {"metrics": {_name_version_1_metric(settings["metric"]): settings["metric"]}}
