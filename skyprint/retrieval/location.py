"""Where an index lies, with its copy of the model: in a folder, or on S3-compatible storage."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from skyprint.data.files import PARTIAL_SUFFIX, PathName, absolute, is_hidden, sole_writer
from skyprint.data.saved_model import SavedModel, is_model
from skyprint.errors import SkyprintError

os.environ.setdefault("LANCE_LOG", "error")
import lancedb

TABLE, MODEL = "images", "model"
S3 = "s3://"
PIECE_BYTES = 2**22


def locate(path: PathName) -> Folder | Bucket:
    name = os.fspath(path)
    if name.startswith(S3):
        return Bucket(name.rstrip("/"))
    if "://" in name or name.startswith("s3:"):  # a Path swallows the second slash
        raise SkyprintError(f"{name} is no place for an index. Give a folder, or the text s3://BUCKET/PREFIX.")
    return Folder(Path(name))


class Folder:
    unreadable = "is damaged ({}). Index the images again into a new folder."
    unwritable = "Check the free space and the permissions"
    excludes_writers = True

    def __init__(self, path: Path) -> None:
        self.path = path

    def __str__(self) -> str:
        return str(self.path)

    def connect(self) -> Any:
        return lancedb.connect(absolute(self.path))

    def has_index(self) -> bool:
        return (self.path / f"{TABLE}.lance").is_dir()

    def has_model(self) -> bool:
        return is_model(self.path / MODEL)

    def sole_writer(self) -> AbstractContextManager[None]:
        return sole_writer(self.path)

    def check_free(self) -> None:
        is_ours = [p.name == MODEL or is_hidden(p.name) or p.suffix == ".lance" for p in self.path.glob("*")]
        if self.path.is_file() or not all(is_ours):
            raise SkyprintError(f"{self} exists and is not an index. Choose a new or empty folder.")

    def create(self, saved: SavedModel, schema: pa.Schema) -> None:
        model = self.path / MODEL
        if not self.has_model():
            saved.save(model)
        elif SavedModel.load(model, "retrieval").loaded_as != saved.fingerprint():  # else from an interrupted start
            raise SkyprintError(f"{model} holds another model. Choose a new or empty folder for the index.")
        aside = self.path / f".table{PARTIAL_SUFFIX}"  # a table without its first commit would look damaged
        with writing(self):
            lancedb.connect(absolute(aside)).create_table(TABLE, schema=schema)
            (aside / f"{TABLE}.lance").rename(self.path / f"{TABLE}.lance")

    def model(self) -> SavedModel:
        return SavedModel.load(self.path / MODEL, "retrieval")


class Bucket:
    """The model's files are a second table, so that LanceDB's is the only S3 client."""

    unwritable = "Check that the bucket exists, and AWS_ENDPOINT_URL, AWS_REGION and the keys"
    unreadable = "cannot be read ({}). " + unwritable + "."
    excludes_writers = False

    def __init__(self, address: str) -> None:
        self.address = address

    def __str__(self) -> str:
        return self.address

    def connect(self) -> Any:
        # Plain HTTP is used only if the user's endpoint says http://.
        return lancedb.connect(self.address, storage_options={"allow_http": "true", "client_max_retries": "3"})

    def has_index(self) -> bool:
        with reading(self):
            try:
                self.connect().open_table(TABLE)
            except ValueError as error:
                if "not found" not in str(error):
                    raise
                return False
        return True

    has_model = has_index  # one that an interrupted start left is overwritten

    def sole_writer(self) -> AbstractContextManager[None]:
        return nullcontext()  # S3 has no locks; each commit is whole all the same

    def check_free(self) -> None:
        """Other objects under the prefix are left alone."""

    def create(self, saved: SavedModel, schema: pa.Schema) -> None:
        with TemporaryDirectory() as folder, writing(self):
            saved.save(folder)
            contents = {file.name: file.read_bytes() for file in Path(folder).iterdir() if not is_hidden(file.name)}
            pieces = [
                {"name": name, "piece": content[start : start + PIECE_BYTES]}
                for name, content in contents.items()
                for start in range(0, len(content), PIECE_BYTES)
            ]
            self.connect().create_table(f"{TABLE}_{MODEL}", pa.Table.from_pylist(pieces), mode="overwrite")
            self.connect().create_table(TABLE, schema=schema)

    def model(self) -> SavedModel:
        with TemporaryDirectory() as folder, reading(self):
            for row in self.connect().open_table(f"{TABLE}_{MODEL}").to_arrow().to_pylist():
                with Path(folder, Path(row["name"]).name).open("ab") as file:
                    file.write(row["piece"])
            return SavedModel.load(folder, "retrieval")


@contextmanager
def reading(location: Folder | Bucket) -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError, KeyError, TypeError, OSError) as error:
        raise SkyprintError(f"{location} {location.unreadable.format(_first_line(error))}") from error


@contextmanager
def writing(location: Folder | Bucket) -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError, OSError) as error:
        raise SkyprintError(
            f"{location} could not be written ({_first_line(error)}). It keeps what it had. "
            f"{location.unwritable}, and run the command again."
        ) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(", /")[0]  # the rest is a place in Lance's source
