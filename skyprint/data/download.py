"""Fetching a published scene set into DATA/<class>/<image>."""

import hashlib
import lzma
import os
import shutil
import stat
import tempfile
import time
import zipfile
import zlib
from collections import Counter
from dataclasses import dataclass
from http.client import HTTPException, HTTPResponse
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from rich.filesize import decimal
from rich.progress import DownloadColumn, Progress

from skyprint import __version__
from skyprint.console import LOG_INTERVAL_SECONDS, console, track
from skyprint.data.files import IMAGE_SUFFIXES, PARTIAL_SUFFIX, is_hidden
from skyprint.errors import SkyprintError

MAX_BYTES = 8 * 10**9  # of the archive, and of its images; AID, the largest set, is under 3 GB
CHUNK_BYTES = 2**16
TIMEOUT_SECONDS = 60
RETRY = "Try again, or give another copy of the archive with --url."


@dataclass(frozen=True)
class SceneSet:
    credit: str
    url: str
    checksum: tuple[str, str] | None = None  # hashlib's name for the algorithm, and the digest
    counts: tuple[int, int] | None = None  # classes, and images in each


SCENE_SETS = {
    "ucm": SceneSet(
        "UC Merced Land Use, Yang and Newsam 2010; USGS imagery",
        "https://hf.co/datasets/torchgeo/ucmerced/resolve/"
        "7c5ef3454d9b1cccfa7ccde0c01fc8f00a45909a/UCMerced_LandUse.zip",
        checksum=("md5", "5b7ec56793786b6dc8a908e8854ac0e4"),
    ),
    "aid": SceneSet(
        "AID, Xia et al. 2017",
        "https://hf.co/datasets/isaaccorley/aid/resolve/e6767964e40f567a18eac6e6ca5fce397e4ce411/AID.zip",
        checksum=("sha256", "79345ef1766e85f7b92cf556c809c4f32ff24228ae71aadf96780f74f48c26a4"),
    ),
    "whu-rs19": SceneSet(
        "WHU-RS19, Xia et al. 2010; Dai and Yang 2011",
        "https://github.com/CAPTAIN-WHU/BED4RS/raw/main/datasets/WHU-RS19.zip",
        checksum=("sha256", "1b6dc34bcc7ea50c45c7fc74cd41ece25121412eaa923c9b4a30b482c1347cf0"),
    ),
    "rsscn7": SceneSet(
        "RSSCN7, Zou et al. 2015",
        "https://github.com/palewithout/RSSCN7/archive/6d77849df87d242b323184ab096e44dd63730c7e.zip",
        counts=(7, 400),
    ),
}


def download(scene_set: SceneSet, out: Path, url: str | None = None) -> Counter[str]:
    """Fill the new or empty folder `out`, wholly or not at all. Returns the number of images by class."""
    url = scene_set.url if url is None else url
    if not url.lower().startswith(("http://", "https://")):
        raise SkyprintError(f"{url!r} is not a web address. Give --url one that starts with http(s)://.")
    try:
        destination = _vacant(out)
        destination.parent.mkdir(parents=True, exist_ok=True)
        # Beside the destination, because a rename is one step only within a file system.
        with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".", destination.parent) as staging:
            archive, unpacked = Path(staging, "archive.zip"), Path(staging, "images")
            _fetch(url, archive)
            _check_digest(archive, scene_set, url)
            counts = _unpack(archive, unpacked, url)
            _check_counts(counts, scene_set, url)
            if _vacant(out).exists():  # asked again, since a download takes minutes
                destination.rmdir()
            unpacked.rename(destination)
    except OSError as error:
        raise SkyprintError(
            f"Cannot write {out}: {error}. Check the permissions and free space, or choose another --out."
        ) from error
    return counts


def _vacant(out: Path) -> Path:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise SkyprintError(f"{out} exists and is not an empty folder. Choose a new or empty one for --out.")
    destination = out.resolve()
    if destination == Path.cwd() or os.path.ismount(destination):  # neither can be swapped for another
        raise SkyprintError(f"{out} is the current folder or a mount point. Give --out a folder inside it.")
    return destination


def _connect(url: str) -> HTTPResponse:
    try:
        request = Request(url, headers={"User-Agent": f"skyprint/{__version__}"})
        return urlopen(request, timeout=TIMEOUT_SECONDS)
    except HTTPError as error:
        error.close()
        raise SkyprintError(f"{url} answered {error.code} {error.reason}. {RETRY}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise SkyprintError(
            f"Cannot reach {url}: {getattr(error, 'reason', error)}. "
            "Check the address and the connection, or give a mirror with --url."
        ) from error


def _fetch(url: str, archive: Path) -> None:
    console.print(f"Downloading {url}")
    columns = *Progress.get_default_columns(), DownloadColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with _connect(url) as response, archive.open("wb") as file, bar:
        total = response.length  # None when the server builds the archive as it sends it
        task = bar.add_task("Downloading", total=total)
        logged = time.monotonic()
        while chunk := _read_chunk(response, url):
            bar.advance(task, file.write(chunk))
            if file.tell() > MAX_BYTES:
                raise SkyprintError(f"{url} is larger than {decimal(MAX_BYTES)}. {RETRY}")
            if bar.disable and time.monotonic() - logged > LOG_INTERVAL_SECONDS:
                console.print(f"Downloading: {decimal(file.tell())}/{decimal(total) if total else '?'}")
                logged = time.monotonic()
        if total and file.tell() < total:
            raise SkyprintError(f"{url} broke off after {file.tell():,} of {total:,} bytes. {RETRY}")


def _read_chunk(response: HTTPResponse, url: str) -> bytes:
    """Apart from the writing, so that a lost connection is not reported as a full disk."""
    try:
        return response.read(CHUNK_BYTES)
    except (OSError, HTTPException) as error:
        raise SkyprintError(f"{url} broke off: {error}. {RETRY}") from error


def _check_digest(archive: Path, scene_set: SceneSet, url: str) -> None:
    if scene_set.checksum is None:
        console.print("No checksum is published for this data set, so only its image counts are checked.")
        return
    algorithm, expected = scene_set.checksum
    with archive.open("rb") as file:
        # Systems in FIPS mode refuse MD5 without the flag.
        found = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()
    if found != expected:
        raise SkyprintError(f"{url} has the {algorithm} checksum {found}, not {expected}. {RETRY}")


def _check_counts(counts: Counter[str], scene_set: SceneSet, url: str) -> None:
    if scene_set.counts is None:
        return
    classes, images = scene_set.counts
    if list(counts.values()) != [images] * classes:
        raise SkyprintError(
            f"{url} holds {counts.total()} images in {len(counts)} classes, "
            f"not {classes} classes of {images} each. {RETRY}"
        )


def _unpack(archive: Path, folder: Path, url: str) -> Counter[str]:
    try:
        with zipfile.ZipFile(archive) as zipped:
            images = _images_in(zipped, url)
            for path, member in track(images.items(), len(images), "Unpacking"):
                (folder / path.parent).mkdir(parents=True, exist_ok=True)
                with zipped.open(member) as source, (folder / path).open("xb") as target:
                    shutil.copyfileobj(source, target)
    # RuntimeError is zipfile's answer to encryption and to compression that it lacks.
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError) as error:
        raise SkyprintError(f"{url} is not a readable zip archive: {error}. {RETRY}") from error
    return Counter(path.parent.name for path in images)


def _images_in(zipped: zipfile.ZipFile, url: str) -> dict[Path, zipfile.ZipInfo]:
    """The members to unpack, by <class>/<image>. The folders above the class are dropped."""
    images = {}
    for member in zipped.infolist():
        name = PurePosixPath(member.filename.replace("\\", "/"))
        # A drive in any part would start the path afresh on Windows.
        escapes = name.is_absolute() or any(p == ".." or PureWindowsPath(p).drive for p in name.parts)
        if escapes or stat.S_ISLNK(member.external_attr >> 16):
            raise SkyprintError(f"{url} holds {member.filename!r}, a link or a path that leads out. {RETRY}")
        is_image = name.suffix.lower() in IMAGE_SUFFIXES and not member.is_dir()
        if is_image and len(name.parts) > 1 and not any(map(is_hidden, name.parts)):
            path = Path(*name.parts[-2:])
            if path in images:
                raise SkyprintError(f"{url} holds {path.as_posix()!r} twice. {RETRY}")
            images[path] = member
    if not images:
        raise SkyprintError(f"{url} holds no class folders with images. {RETRY}")
    # The declared sizes can be trusted: zipfile yields no more of a member than it declares.
    if sum(member.file_size for member in images.values()) > MAX_BYTES:
        raise SkyprintError(f"{url} unpacks to more than {decimal(MAX_BYTES)}. {RETRY}")
    return images
