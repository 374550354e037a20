"""Loads a dataset: its splits, with their labels, groups and channels made to agree."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from tsinsight.io.content import Content, in_memory
from tsinsight.io.datasets.lookup import Dataset, Location, locate_dataset
from tsinsight.io.folders import folder_files
from tsinsight.io.labels import align_labels
from tsinsight.io.options import Context, ReadOptions, Way
from tsinsight.io.reading import LOG, Data, finish, for_test_split, name_of, opened, read_content
from tsinsight.io.text import PathLike


def _locate(data: Data, data_dir: PathLike | None, options: ReadOptions) -> Location:
    if not isinstance(data, str | os.PathLike):
        return Location("DataFrame", ())
    if options.pattern is not None and (folder := Path(data).expanduser()).is_dir():
        return Location(folder.resolve().name, (folder,))
    return locate_dataset(data, data_dir=data_dir)


def _input_files(location: Location, options: ReadOptions) -> tuple[Path, ...]:
    """Every file that is read, and that no output may replace."""
    files = [own for path in location.files for own in [*(each.path for each in folder_files(path).values()), path]]
    files += [split.labels.path for split in location.splits if split.labels]
    if isinstance(options.labels, str | os.PathLike):
        files.append(Path(options.labels).expanduser())
    return tuple(dict.fromkeys(files))


def read_split(
    data: Data, data_dir: PathLike | None, options: ReadOptions, context: Context, *, test: bool = False
) -> tuple[str, Content, tuple[Path, ...]]:
    """The name, one split and the files of a dataset that need have no labels. `test` prefers the test split."""
    location = _locate(data, data_dir, options)
    with opened(location.splits or [*location.files, data][0], options, context, True) as readers:
        is_test = test and len(readers) > 1
        own = for_test_split(options) if is_test else options
        content = finish(readers[is_test], name_of(data), own, context, set())
    which = f"the {'test' if is_test else 'training'} split of " if len(readers) > 1 else ""
    LOG.info("Read %s%s: %s.", which, name_of(data), content)
    return location.name, content, _input_files(location, own)


def read_splits(
    data: Data, data_dir: PathLike | None, options: ReadOptions, test: Path | None, needs_labels: bool = False
) -> tuple[str, list[Content], list[Path]]:
    """Give the name, the splits and the files of a dataset. `test` replaces its test split."""
    location, name, said = _locate(data, data_dir, options), name_of(data), set[str]()
    with opened(location.splits or [*location.files, data][0], options, Context(needs_labels), True) as (
        read_train,
        *read_test,
    ):
        splits = [train := finish(read_train, name, options, Context(), said)]
        context = Context(False, channel_names=train.channel_names, sample_rate=train.sample_rate, is_test=True)
        if test is None and read_test:
            splits.append(finish(read_test[0], f"the test split of {name}", for_test_split(options), context, said))
    LOG.info("Read %s: %s%s.", name, train, "".join(f"; and {len(own.X):,} test series" for own in splits[1:]))
    splits += [read_content(test, for_test_split(options), context)] if test else []
    return location.name, splits, [*_input_files(location, options), *([test] if test else [])]


def with_test_split(dataset: Dataset, test: Content, source: object) -> Dataset:
    if test.y is None:
        raise ValueError(f"The test split in {source} has no labels, but a dataset needs them. Label it with predict.")
    if test.X.shape[2:] != dataset.X_train.shape[2:]:
        raise ValueError(f"The test series in {source} have other channels than the training series.")
    y_train, y_test = align_labels(dataset.y_train, test.y)
    groups_train, groups_test = dataset.groups_train, test.groups
    if groups_train is not None and groups_test is not None:
        if not test.has_own_groups and groups_train.dtype.kind == "i":  # other recordings, so other numbers
            groups_test = groups_test + groups_train.max() + 1
        groups_train, groups_test = align_labels(groups_train, groups_test)
    dataset = replace(dataset, y_train=y_train, groups_train=groups_train, is_inferred_test=test.is_inferred)
    return replace(dataset, X_test=test.X, y_test=y_test, groups_test=groups_test, origins_test=test.origins)


def read_dataset(data: Data, data_dir: PathLike | None, options: ReadOptions) -> Dataset:
    name, (train, *test), files = read_splits(data, data_dir, options, None, needs_labels=True)
    if train.y is None:
        ways: list[Way] = [({"labels": "FILE"}, "for a file of them"), ({"label_column": "NAME"}, "for a column")]
        if any(file.is_dir() or file.suffix == ".zip" for file in files):
            ways.append(({"pattern": "{label}_*"}, "or the like for a part of the paths"))
        elif len(train.X) == 1 and train.X.ndim == 3:
            ways.append(({"transpose": True}, "if each column is a series"))
        raise ValueError(f"{name_of(data)} is read without labels, but a dataset needs them. {options.advice(*ways)}")
    dataset = Dataset(name, train.X, train.y, files=tuple(files), groups_train=train.groups)
    dataset = replace(dataset, origins_train=train.origins, is_inferred_train=train.is_inferred)
    dataset = replace(dataset, channel_names=train.channel_names, sample_rate=train.sample_rate)
    return with_test_split(dataset, test[0], name_of(data)) if test else dataset


def load_dataset(name_or_path: Data, *, data_dir: PathLike | None = None, **options: Any) -> Dataset:
    """Load a labelled dataset by name, or from a folder, a zip, a file or DataFrames. Never downloads.

    A name is looked up in `data_dir`, $TSINSIGHT_DATA, ./datasets, tsinsight's cache, tslearn's cache and tslearn's
    bundled Trace. The `options` are those of `read_series`. Series are grouped by a column that is named for a
    person; without one, windows are grouped by their recording, or by stretches of it.

    References
    ----------
    Dau et al., "The UCR Time Series Archive", IEEE/CAA Journal of Automatica Sinica 6(6), 2019,
    doi:10.1109/JAS.2019.1911747.

    Bagnall et al., "The UEA multivariate time series classification archive, 2018", arXiv:1811.00075, 2018.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset("Trace")
    >>> data.X_train.shape, data.X_test.shape
    ((100, 275), (100, 275))
    """
    dataset = read_dataset(name_or_path, data_dir, ReadOptions(**options))
    X_test = None if dataset.X_test is None else in_memory(dataset.X_test)
    return replace(dataset, X_train=in_memory(dataset.X_train), X_test=X_test)
