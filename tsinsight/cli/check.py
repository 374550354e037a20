"""`tsinsight check` reports, draws and removes the series that should not be in a dataset."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tsinsight.cli import options as shared
from tsinsight.cli.reading_options import reads
from tsinsight.cli.terminal import note, print_json, print_table
from tsinsight.io.options import ReadOptions
from tsinsight.support.arguments import PLOT_SUFFIXES
from tsinsight.tables.text import Table, printable

if TYPE_CHECKING:
    import pandas as pd

    from tsinsight.audit.pool import Pool
    from tsinsight.io.content import Content

_SPLITS = "train", "test"
_LISTED, _MOST_NAMED, _WIDEST_CELL = 10, 8, 42


@reads()
def check(
    data: shared.Data = None,
    test: Annotated[Path | None, Option(help="A test file, labelled or not, in place of the test split.")] = None,
    out: Annotated[Path | None, Option(help="Write every finding: .csv.")] = None,
    clean: Annotated[
        Path | None, Option(help="Write the training series that have no finding: .npz, .csv, .tsv or .ts.")
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the worst findings: .png, .pdf or .svg.")] = None,
    search: Annotated[str, Option(help="exact, or approximate: far quicker among very many series.")] = "exact",
    as_json: shared.Json = False,
    data_dir: shared.DataDir = None,
    jobs: shared.Jobs = -1,
    *,
    reading: ReadOptions,
) -> None:
    """Find wrong labels, copies, leaks and outliers."""
    from tsinsight.audit.findings import audit, count_issues
    from tsinsight.cli import inputs
    from tsinsight.io.datasets.loading import read_splits
    from tsinsight.io.output import write_text
    from tsinsight.io.writing import SERIES_SUFFIXES
    from tsinsight.neighbors.search import check_search
    from tsinsight.plotting.canvas import require_matplotlib
    from tsinsight.support.tiles import count_threads
    from tsinsight.tables.csv import csv_report

    count_threads(jobs)
    check_search(search)
    if plot:
        require_matplotlib()
    name, splits, files = read_splits(inputs.or_example(data), data_dir, reading, test)
    inputs.check_outputs([(out, (".csv",)), (clean, SERIES_SUFFIXES), (plot, PLOT_SUFFIXES)], files)
    if clean:
        _check_clean(clean, splits[0])

    pool = _pool(splits)
    table = audit(pool, jobs, search)
    findings = _for_users(table, pool, splits)
    table = table.assign(name=_names(table["at"], splits), other_name=_names(table["other"], splits))
    report: dict[str, Any] = {
        "dataset": name,
        "total": pool.train_size,
        "test_total": len(pool) - pool.train_size,
        "counts": count_issues(table),
        "shared_groups": _shared_groups(pool, splits),
    }
    if as_json:
        print_json(report | {"findings": findings.astype(object).where(findings.notna(), None).to_dict("records")})
    else:
        _show(report, table, pool, is_all_written=out is not None)
    if out:
        write_text(out, csv_report(findings))
        note(f"Wrote the findings to {out}.")
    if plot:
        from tsinsight.plotting.findings import plot_findings

        plot_findings(plot, pool, table, splits[0].channel_names or (), jobs)
        note(f"Wrote the plot to {plot}.")
    if clean:
        _write_clean(clean, splits[0], table.loc[table["split"] == "train", "row"])
        if "leak" in report["counts"]:
            note("The leaks are test series, so they remain. --out FILE lists their rows.")


def _pool(splits: list["Content"]) -> "Pool":
    from tsinsight.audit.pool import check_pool

    train, test = splits[0], splits[1] if len(splits) > 1 else None
    if test is None:
        return check_pool(train.X, train.y, groups=train.groups, channels_first=False).with_origins(train.origins, None)
    groups: list[Any] = [train.groups, test.groups]
    if not (train.has_own_groups and test.has_own_groups):  # the reader numbers each split's recordings anew
        groups = [None if own is None else [f"{_SPLITS[place]} {x}" for x in own] for place, own in enumerate(groups)]
    pool = check_pool(train.X, train.y, test.X, test.y, groups[0], groups[1], channels_first=False)
    return pool.with_origins(train.origins, test.origins)


def _shared_groups(pool: "Pool", splits: list["Content"]) -> list[object]:
    import numpy as np

    train, test = pool.groups[: pool.train_size], pool.groups[pool.train_size :]
    if splits[0].groups is None:
        return []
    return list(splits[0].groups[np.intersect1d(train, test, return_indices=True)[1]].tolist())


def _origins(rows: "pd.Series", splits: list["Content"]) -> "pd.DataFrame":
    """Look up the recording and start of some rows of the pool, where the reader knows them. -1 is no row."""
    import pandas as pd

    tables, first = [pd.DataFrame()], 0
    for content in splits:
        own = rows[rows.between(first, first + len(content.X) - 1)]
        if content.origins:
            tables.append(pd.DataFrame(content.origins.columns(own.to_numpy() - first), own.index, dtype=object))
        first += len(content.X)
    return pd.concat(tables).reindex(rows.index)


def _names(rows: "pd.Series", splits: list["Content"]) -> list[str]:
    """Name some rows of the pool as a person would look them up, such as "test row 7: walk at 300"."""
    import pandas as pd

    size, names = len(splits[0].X), []
    origins = _origins(rows, splits).reindex(columns=["recording", "start"])
    for row, recording, start in zip(rows, origins["recording"], origins["start"], strict=True):
        is_test = row >= size
        name = f"row {row - size if is_test else row}"
        if not pd.isna(recording):
            source = f"recording {recording}" if recording.isdigit() else recording
            name = f"{name}: {source}" if pd.isna(start) else f"{name}: {source} at {start}"
        names.append("" if row < 0 else f"{_SPLITS[is_test]} {name}" if len(splits) > 1 else name)
    return names


def _for_users(table: "pd.DataFrame", pool: "Pool", splits: list["Content"]) -> "pd.DataFrame":
    """Return the columns of `check_data`, and then what helps a person to look a finding up."""
    from tsinsight.audit.findings import COLUMNS

    findings = table[COLUMNS].assign(label=pool.labels_of(table["at"].to_numpy()), reason=table["reason"])
    return findings.join([_origins(table["at"], splits), _origins(table["other"], splits).add_prefix("other_")])


def _show(report: dict[str, Any], table: "pd.DataFrame", pool: "Pool", is_all_written: bool) -> None:
    from tsinsight.audit.findings import IDLE, worst_of_each_kind

    counts, has_test = report["counts"], report["test_total"] > 0
    sizes = f"{report['total']:,} training and {report['test_total']:,} test" if has_test else f"{report['total']:,}"
    title = f"{report['dataset']}: {sizes} series{'' if len(pool.classes) else ', without labels'}"
    if not counts:
        print(printable(f"{title}. No findings."))
        return
    splits = list(_SPLITS if has_test else _SPLITS[:1])
    found = table.groupby(["issue", "split"]).size()
    rows = [[issue, *(f"{found.get((issue, split), 0):,}" for split in splits)] for issue in counts]
    print_table(Table(title, ["finding", *(splits if has_test else ["series"])], rows))

    worst = worst_of_each_kind(table, _LISTED // len(counts))
    labels, other_labels = (pool.labels_of(worst[column].to_numpy()) for column in ("at", "other"))
    rows = [
        [finding["issue"], _cut(finding["name"]), _cut(label), _why(finding, other_label), f"{finding['score']:.3f}"]
        for finding, label, other_label in zip(worst.to_dict("records"), labels, other_labels, strict=True)
    ]
    rest = "" if len(worst) == len(table) or is_all_written else "; --out FILE lists all"
    print_table(Table(f"The worst; rows count from 0{rest}", ["finding", "series", "label", "why", "score"], rows, 4))
    if shared_groups := report["shared_groups"]:
        more = f" and {len(shared_groups) - _MOST_NAMED:,} more" if len(shared_groups) > _MOST_NAMED else ""
        print(printable(f"Groups in both splits: {', '.join(map(_cut, shared_groups[:_MOST_NAMED]))}{more}."))
    if (table["reason"] == IDLE).any():
        print(f"{pool.is_flat.sum():,} series are flat. As an idle signal, they are listed once.")
    if "wrong label" in counts:
        print("A wrong label is a model's doubt. Look before you change it: --plot FILE draws the worst.")


def _why(finding: dict[Any, Any], other_label: object) -> str:
    if finding["issue"] == "wrong label":
        return f"likelier {_cut(finding['suggested_label'])}"
    if not finding["other_name"]:
        return str(finding["reason"])
    link = "of" if finding["reason"].endswith("copy") else "as"
    label = f", labelled {_cut(other_label)}" if finding["issue"] == "conflict" else ""
    return f"{finding['reason']} {link} {_cut(finding['other_name'])}{label}"


def _cut(value: object) -> str:
    """Shorten a long name in its middle, since a path's end and a row's number tell most."""
    text = "" if value is None else str(value)
    return text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL // 2 - 3]}...{text[-_WIDEST_CELL // 2 :]}"


def _check_clean(path: Path, content: "Content") -> None:
    """A copy without the groups, or the marks of inferred labels, would give too high an estimate."""
    from tsinsight.cli.subsets import RATE, SubsetFile
    from tsinsight.support.limits import require_memory

    file = SubsetFile(path, content)
    if lost := [what for what in file.lacks() if what != RATE]:
        raise ValueError(f"{path} would lose {lost[0]}, which keep an estimate honest. Give --clean an .npz file.")
    file.check()
    require_memory(16 * content.X.size, f"Writing {path}", "--out lists the rows to leave out.")


def _write_clean(path: Path, content: "Content", found: "pd.Series") -> None:
    import numpy as np

    from tsinsight.cli.subsets import SubsetFile, with_groups_apart

    sound = np.setdiff1d(np.arange(len(content.X)), found)
    if not len(sound):
        raise ValueError(f"Every series that {path} would hold has a finding, so it is not written.")
    kept = with_groups_apart(content, sound)  # among so many windows, joining the groups that touch would leave one
    SubsetFile(path, content).write(kept)
    note(f"Wrote {len(kept):,} of {len(content.X):,} series to {path}.")
    if leaky := len(sound) - len(kept):
        note(f"Note: {path} leaves out {leaky:,} window(s) that share steps with another group, and would leak.")
