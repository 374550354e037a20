"""Downloads a dataset of the UCR/UEA archive. This is the only module that uses the network."""

import math
import os
import shutil
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from tsinsight.io.datasets.loading import load_dataset
from tsinsight.io.datasets.lookup import DATASET_NAME, cache_folder, find_in
from tsinsight.io.labels import whole_number
from tsinsight.io.sources import DAMAGE
from tsinsight.io.text import PathLike, require_unpacked_size
from tsinsight.support import progress

ARCHIVE_URL = "https://www.timeseriesclassification.com/aeon-toolkit"
MIRROR_URL = "https://github.com/sktime/sktime-datasets/raw/main/TSC"
RETRY_PAUSES = (0.5, 1.5, 4.0)  # seconds
_FORMATS = (".ts", ".tsv", ".txt", ".arff", ".csv", "")
_BUSY = (408, 429, 500, 502, 503, 504)
_TIMEOUT_SECONDS, _LONGEST_WAIT = 30, 120


def _transfer(url: str, name: str, target: Path) -> None:
    with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as reply, target.open("wb") as file:
        if reply.status_code == 404:
            raise FileNotFoundError(f"There is no dataset {name!r} at {url} (404). Names are case-sensitive.")
        reply.raise_for_status()
        total = whole_number(reply.headers.get("Content-Length", ""))
        with progress.task(f"Downloading {name}", total) as advance:
            for chunk in reply.iter_content(2**16):
                require_unpacked_size(max(total or 0, file.tell() + len(chunk)), url)
                advance(file.write(chunk))


def _download(url: str, name: str, target: Path) -> None:
    """urllib3's own retries would not cover a body that is cut short."""
    for tries, pause in enumerate((*RETRY_PAUSES, math.inf), 1):
        try:
            _transfer(url, name, target)
            return
        except requests.RequestException as error:
            is_cut = isinstance(error, requests.exceptions.ChunkedEncodingError)
            may_pass = is_cut or isinstance(error, requests.ConnectionError | requests.Timeout)
            if error.response is not None and (may_pass := error.response.status_code in _BUSY):
                with suppress(InvalidHeader):
                    pause = max(pause, Retry().parse_retry_after(error.response.headers.get("Retry-After", "0")))
            if pause > _LONGEST_WAIT or not may_pass:
                cause = "was cut short" if is_cut else "failed"
                raise OSError(f"The download of {url} {cause}: {error} (tried {tries} time(s))") from None
        time.sleep(pause)


def _unpack(archive: zipfile.ZipFile, name: str, folder: Path, url: str) -> None:
    """Leave in `folder` the two splits, in the first format in which they can be read."""
    members, failures = {}, []
    for member in archive.infolist():
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise ValueError(f"{url} is refused: its member {member.filename!r} points outside the dataset's folder.")
        members[path.name] = member
    for suffix in _FORMATS:
        wanted = [f"{name}_{split}{suffix}" for split in ("TRAIN", "TEST")]
        if not all(file in members for file in wanted):
            continue
        # zipfile never yields more than a member's stated size.
        require_unpacked_size(sum(members[file].file_size for file in wanted), url)
        folder.mkdir()
        for file in wanted:
            with archive.open(members[file]) as source, (folder / file).open("wb") as target:
                shutil.copyfileobj(source, target)
        try:
            load_dataset(folder, missing="interpolate")
        except ValueError as error:
            failures.append(str(error).replace(f"{folder}{os.sep}", ""))
            shutil.rmtree(folder)
        else:
            return
    if failures:
        raise ValueError(f"{url} holds a dataset that cannot be read: {failures[0]}")
    raise ValueError(f"{url} does not hold {name}_TRAIN and {name}_TEST as {', '.join(_FORMATS[:-1])} files.")


def _fetch(url: str, name: str, folder: Path) -> None:
    _download(url, name, packed := folder.with_name(f"{name}.zip"))
    try:
        with zipfile.ZipFile(packed) as archive:
            _unpack(archive, name, folder, url)
    except (*DAMAGE, RuntimeError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        with packed.open("rb") as file:
            is_page = file.read(256).lstrip().startswith(b"<")
        cause = "a web page, not a zip file" if is_page else f"a zip file that is cut short or damaged ({error})"
        raise ValueError(f"{url} gave {cause}.") from None


def fetch_dataset(name: str, *, base_url: str | None = None, data_dir: PathLike | None = None) -> Path:
    """Download `name` from the UCR/UEA archive into `data_dir`, or the cache, unless it is there already.

    Returns the dataset's folder, which appears only once both splits have been read. The zip file comes from
    `base_url`, $TSINSIGHT_ARCHIVE_URL or else the archive's own site and then sktime's mirror. A failure that may
    pass is tried three more times, after any wait that the host asks for.

    References
    ----------
    Dau et al., "The UCR Time Series Archive", IEEE/CAA Journal of Automatica Sinica 6(6), 2019,
    doi:10.1109/JAS.2019.1911747.

    Bagnall et al., "The UEA multivariate time series classification archive, 2018", arXiv:1811.00075, 2018.

    Examples
    --------
    >>> import tsinsight as ts
    >>> data = ts.load_dataset(ts.fetch_dataset("GunPoint"))  # doctest: +SKIP
    """
    if not isinstance(name, str) or not DATASET_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is no dataset name; names are letters, digits, _ and -, such as GunPoint.")
    root = cache_folder() if data_dir is None else Path(data_dir).expanduser()
    if present := find_in(root, name):
        return present.files[0].parent
    target = root / name
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise FileExistsError(f"{target} is in the way, and holds no dataset. Move it, or choose another folder.")
    host = base_url or os.environ.get("TSINSIGHT_ARCHIVE_URL")

    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".download-", dir=root) as scratch:
        folder, failures = Path(scratch, name), list[Exception]()
        for base in [host] if host else [ARCHIVE_URL, MIRROR_URL]:
            try:
                _fetch(f"{base.rstrip('/')}/{name}.zip", name, folder)
                break
            except (OSError, ValueError) as error:
                failures.append(error)
        else:
            advice = f"$TSINSIGHT_ARCHIVE_URL names another host of {name}.zip; or unpack that into {target}."
            raise type(failures[0])(" ".join([*map(str, failures), advice]))
        try:
            folder.replace(target)
        except OSError:
            if not find_in(root, name):  # otherwise another process has just fetched it
                raise
    return target
