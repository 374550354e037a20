"""Downloads a dataset of the UCR/UEA archive. This is the only module that uses the network."""

import math
import os
import re
import shutil
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from tsinsight.io.datasets.loading import load_dataset
from tsinsight.io.datasets.lookup import DATASET_NAME, cache_folder, find_in
from tsinsight.io.files import DATA_FORMATS
from tsinsight.io.folders import zip_files
from tsinsight.io.labels import whole_number
from tsinsight.io.text import PathLike, require_unpacked_size
from tsinsight.support import progress

ARCHIVE_URL = "https://www.timeseriesclassification.com/aeon-toolkit"
MIRROR_URL = "https://github.com/sktime/sktime-datasets/raw/main/TSC"
RETRY_PAUSES = (0.5, 1.5, 4.0)  # seconds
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


def _unpack(packed: Path, name: str, folder: Path, url: str) -> None:
    """Leave in `folder` the two splits, in the first format in which they can be read."""
    with packed.open("rb") as file:
        if file.read(256).lstrip().startswith(b"<"):
            raise ValueError(f"{url} gave a web page, not a zip file.")
    with zip_files(packed) as files, zipfile.ZipFile(packed) as archive:
        for member in filter(re.compile(r"^[/\\]|(^|[/\\])\.\.([/\\]|$)").search, archive.namelist()):
            raise ValueError(f"{url} is refused: its member {member!r} points outside the dataset's folder.")
        members, failures = {file.name: source for file, source in files.items()}, []
        for pair in ([f"{name}_{split}{suffix}" for split in ("TRAIN", "TEST")] for suffix in DATA_FORMATS):
            if members.keys() >= set(pair):
                folder.mkdir()
                try:
                    for member in pair:
                        with members[member].open() as source, (folder / member).open("wb") as target:
                            shutil.copyfileobj(source, target)
                    load_dataset(folder, missing="interpolate")
                    return
                except ValueError as error:
                    failures.append(f"holds a dataset that cannot be read: {error}".replace(f"{folder}{os.sep}", ""))
                    shutil.rmtree(folder)
    raise ValueError(f"{url} {failures[0] if failures else f'does not hold {name}_TRAIN and {name}_TEST.'}")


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
        folder, packed, failures = Path(scratch, name), Path(scratch, f"{name}.zip"), list[Exception]()
        for base in [host] if host else [ARCHIVE_URL, MIRROR_URL]:
            try:
                _download(url := f"{base.rstrip('/')}/{name}.zip", name, packed)
                _unpack(packed, name, folder, url)
                break
            except (OSError, ValueError) as error:
                failures.append(error)
        else:
            advice = f"$TSINSIGHT_ARCHIVE_URL names another host of {name}.zip; or unpack that into {target}."
            raise type(failures[0])(" ".join([*map(str, failures), advice]).replace(f"{scratch}{os.sep}", ""))
        try:
            folder.replace(target)
        except OSError:
            if not find_in(root, name):  # otherwise another process has just fetched it
                raise
    return target
