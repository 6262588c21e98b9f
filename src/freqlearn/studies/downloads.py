"""The authors' data files: downloaded on first use, and verified on every use."""

import csv
import hashlib
import os
from pathlib import Path
from typing import NamedTuple

import platformdirs
lazy import requests
lazy from requests.adapters import HTTPAdapter, Retry
lazy from tqdm import tqdm

from freqlearn.paths import IN_CHECKOUT, PROJECT
from freqlearn.wording import ExplainedError

TIMEOUT_SECONDS = 10
RETRIES, BACKOFF_SECONDS = 4, 1.0  # for a busy server, as when a whole class asks at once


class Source(NamedTuple):
    """Where a file comes from, and what it must hash to."""

    sha256: str
    url: str


class DataUnavailableError(ExplainedError, OSError):
    """A data file is not on this computer, or is not the published one."""


with (PROJECT / "data" / "sources.csv").open(encoding="utf-8", newline="") as _file:
    SOURCES = {row["name"]: Source(row["sha256"], row["url"]) for row in csv.DictReader(_file)}


def data_folder() -> Path:
    """``FREQLEARN_DATA`` if set, else ``data/raw`` in a checkout, else the user's cache."""
    if folder := os.environ.get("FREQLEARN_DATA"):
        return Path(folder).expanduser().resolve()
    if IN_CHECKOUT:
        return PROJECT / "data" / "raw"
    return platformdirs.user_cache_path("freqlearn") / "data"


def fetch(name: str) -> Path:
    """The path of one of the authors' files, checked against its SHA-256.

    A missing file is downloaded, unless ``FREQLEARN_OFFLINE=1``. A file that is already there is
    never replaced.

    Parameters
    ----------
    name
        A name in ``data/sources.csv``.

    Raises
    ------
    DataUnavailableError
        With what to do, and the address of every missing file.
    """
    if name not in SOURCES:
        raise ValueError(f"There is no data file {name!r}. The files are {', '.join(SOURCES)}.")
    path = data_folder() / name
    if path.exists():
        if not _is_published(name, path.read_bytes()):
            raise _unavailable(
                name, "is not the published file (its SHA-256 differs): move it away"
            )
        return path
    if os.environ.get("FREQLEARN_OFFLINE", "") not in ("", "0"):
        raise _unavailable(name, "is missing, and FREQLEARN_OFFLINE forbids downloads")
    try:
        content = _download(name)
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the server answered {status}" if status else type(error).__name__
        raise _unavailable(name, f"could not be downloaded ({cause})") from None
    if not _is_published(name, content):
        raise _unavailable(name, "arrived damaged (its SHA-256 differs)")
    part = path.with_name(f".{name}.{os.getpid()}")  # so that nobody reads half a file
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        part.write_bytes(content)
        return part.replace(path)
    except OSError as error:
        raise _unavailable(name, f"could not be saved ({error.strerror})") from None
    finally:
        if part.exists():
            part.unlink()


def fetch_all() -> list[Path]:
    """Fetch every file, and stop at the first that cannot be had."""
    return [fetch(name) for name in SOURCES]


def _is_published(name: str, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == SOURCES[name].sha256


def _download(name: str) -> bytes:
    busy = Retry(
        status=RETRIES,
        connect=0,
        read=0,
        other=0,
        status_forcelist=(429, 500, 502, 503, 504),
        backoff_factor=BACKOFF_SECONDS,
        respect_retry_after_header=False,  # which may ask for an hour
        raise_on_status=False,
    )
    with requests.Session() as session:
        session.mount(SOURCES[name].url, HTTPAdapter(max_retries=busy))
        response = session.get(SOURCES[name].url, stream=True, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
        size, content = int(response.headers.get("Content-Length", 0)), bytearray()
        with tqdm(desc=name, total=size or None, unit="B", unit_scale=True) as bar:
            for piece in response.iter_content(2**16):
                content += piece
                bar.update(response.raw.tell() - bar.n)  # as sent, which may be compressed
    return bytes(content)


def _unavailable(name: str, problem: str) -> DataUnavailableError:
    folder = data_folder()
    wanted = [each for each in SOURCES if each == name or not (folder / each).exists()]
    return DataUnavailableError(
        f"{name} {problem}.\n"
        "With a network, `freqlearn data` downloads all the data. To try a chapter without them, "
        "start it with `import freqlearn.studies; freqlearn.studies.use_simulated()`.\n"
        f"Or save these files in {folder}\n" + "\n".join(f"  {SOURCES[x].url}" for x in wanted)
    )
