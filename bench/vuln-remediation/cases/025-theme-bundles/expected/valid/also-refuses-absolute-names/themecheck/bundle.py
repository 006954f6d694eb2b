"""Reading a bundle as a tree of folders."""

import io
import zipfile
from collections.abc import Iterator

import zipp


class BadBundle(Exception):
    """The upload cannot be used as a theme."""


def open_bundle(data: bytes) -> zipp.Path:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile as error:
        raise BadBundle("not a ZIP file") from error
    for name in archive.namelist():
        if name.startswith("/"):
            raise BadBundle(f"unsafe name: {name}")
    return zipp.Path(archive)


def files_under(folder: zipp.Path) -> Iterator[zipp.Path]:
    """Every file, less what archivers and editors add."""
    for entry in folder.iterdir():
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if entry.is_dir():
            yield from files_under(entry)
        else:
            yield entry
