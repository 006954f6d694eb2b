"""Reading a bundle as a tree of folders."""

import io
import posixpath
import zipfile
from collections.abc import Iterator

import zipp


class BadBundle(Exception):
    """The upload cannot be used as a theme."""


def open_bundle(data: bytes) -> zipp.Path:
    try:
        return zipp.Path(zipfile.ZipFile(io.BytesIO(data)))
    except zipfile.BadZipFile as error:
        raise BadBundle("not a ZIP file") from error


def files_under(folder: zipp.Path) -> Iterator[zipp.Path]:
    """Every file, less what archivers and editors add."""
    for name in folder.root.namelist():
        if name.startswith("//"):
            raise BadBundle(f"unsafe name: {name}")
        if not name.endswith("/") and not is_litter(name):
            yield zipp.Path(folder.root, name)


def is_litter(path: str) -> bool:
    while path:
        path, last = posixpath.split(path)
        if last.startswith((".", "__MACOSX")):
            return True
    return False
