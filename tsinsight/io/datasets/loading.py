"""Loads a dataset: its splits, with their labels, groups and channels made to agree."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tsinsight.io.content import Content
from tsinsight.io.datasets.lookup import Dataset, Location, locate_dataset
from tsinsight.io.files import SplitReader
from tsinsight.io.folders import folder_files
from tsinsight.io.labels import align_labels
from tsinsight.io.options import AUTO, ColumnChoice, ColumnChoices, Context, GivenLabels, ReadOptions
from tsinsight.io.reading import LOG, finish, for_readers, for_test_split
from tsinsight.io.splits import Data, name_of, opened, split_reader
from tsinsight.io.table.layout import LABEL_ADVICE
from tsinsight.io.text import PathLike
from tsinsight.support.notes import warn


def _locate(data: Data, data_dir: PathLike | None) -> Location:
    return locate_dataset(data, data_dir=data_dir) if isinstance(data, str | os.PathLike) else Location("DataFrame", ())


def _input_files(location: Location, options: ReadOptions) -> tuple[Path, ...]:
    """Every file that is read, and that no output may replace."""
    files = [own for path in location.files for own in [*(each.path for each in folder_files(path).values()), path]]
    files += [split.labels.path for split in location.splits if split.labels]
    if isinstance(options.labels, str | os.PathLike):
        files.append(Path(options.labels).expanduser())
    return tuple(dict.fromkeys(files))


@contextmanager
def _split_readers(
    data: Data, location: Location, options: ReadOptions, context: Context
) -> Iterator[list[SplitReader]]:
    if location.splits:
        yield [split_reader(split, for_readers(options), context) for split in location.splits]
        return
    notes: list[str] = []
    with opened(location.files[0] if location.files else data, for_readers(options), context, True, notes) as readers:
        yield readers
    for note in notes:
        warn(note)


def read_split(
    data: Data, data_dir: PathLike | None, options: ReadOptions, context: Context, *, test: bool = False
) -> tuple[str, Content, tuple[Path, ...]]:
    """The name, one split and the files of a dataset that need have no labels. `test` prefers the test split."""
    location = _locate(data, data_dir)
    with _split_readers(data, location, options, context) as readers:
        is_test = test and len(readers) > 1
        own = for_test_split(options) if is_test else options
        content = finish(readers[is_test], name_of(data), own, context.channel_names, set())
    which = f"the {'test' if is_test else 'training'} split of " if len(readers) > 1 else ""
    LOG.info("Read %s%s: %s.", which, name_of(data), content)
    return location.name, content, _input_files(location, own)


def with_test_split(dataset: Dataset, test: Content, source: object) -> Dataset:
    if test.y is None:
        raise ValueError(
            f"The test split in {source} has no labels, but a dataset needs them. To label it, use predict."
        )
    if test.X.shape[2:] != dataset.X_train.shape[2:]:
        raise ValueError(f"The test series in {source} have other channels than the training series. See --columns.")
    y_train, y_test = align_labels(dataset.y_train, test.y)
    groups_train, groups_test = dataset.groups_train, test.groups
    if groups_train is not None and groups_test is not None:
        if not test.has_own_groups and groups_train.dtype.kind == "i":  # other recordings, so other numbers
            groups_test = groups_test + groups_train.max() + 1
        groups_train, groups_test = align_labels(groups_train, groups_test)
    return replace(
        dataset,
        y_train=y_train,
        X_test=test.X,
        y_test=y_test,
        groups_train=groups_train,
        groups_test=groups_test,
        origins_test=test.origins,
    )


def read_dataset(data: Data, data_dir: PathLike | None, options: ReadOptions) -> Dataset:
    location, name, said = _locate(data, data_dir), name_of(data), set[str]()
    with _split_readers(data, location, options, Context()) as (read_train, *read_test):
        train = finish(read_train, name, options, None, said)
        if train.y is None:
            raise ValueError(f"{name} is read without labels, but a dataset needs them. {LABEL_ADVICE}")
        files = _input_files(location, options)
        dataset = Dataset(
            location.name,
            train.X,
            train.y,
            files=files,
            groups_train=train.groups,
            channel_names=train.channel_names,
            origins_train=train.origins,
            sample_rate=train.sample_rate,
        )
        if read_test:
            test = finish(read_test[0], f"the test split of {name}", for_test_split(options), train.channel_names, said)
            dataset = with_test_split(dataset, test, location.files[-1])
    tested = "" if dataset.X_test is None else f"; and {len(dataset.X_test):,} test series"
    LOG.info("Read %s: %s%s.", name, train, tested)
    return dataset


def load_dataset(
    name_or_path: Data,
    *,
    data_dir: PathLike | None = None,
    missing: str = "error",
    label_column: ColumnChoice = AUTO,
    header: bool | None = None,
    columns: ColumnChoices = None,
    series_column: ColumnChoices = AUTO,
    time_column: ColumnChoice = AUTO,
    group_column: ColumnChoice = AUTO,
    cut: int | None = None,
    hop: int | None = None,
    labels: GivenLabels = None,
    skip_rows: int | str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    channels_first: bool = False,
) -> Dataset:
    """Load a labelled dataset by name, or from a folder, a zip, a file or DataFrames. Never downloads.

    A name is looked up in `data_dir`, $TSINSIGHT_DATA, ./datasets, tsinsight's cache, tslearn's cache and tslearn's
    bundled Trace. The other arguments are those of `read_series`. Overlapping windows that have no `group_column` are
    grouped by their recording, or by stretches of it.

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
    options = ReadOptions(
        label_column, header, missing, columns, series_column, time_column, group_column, cut, hop, labels,
        skip_rows, delimiter, decimal, encoding, channels_first,
    )  # fmt: skip
    return read_dataset(name_or_path, data_dir, options)
