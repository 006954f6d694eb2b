"""Reading a bundle as a tree of folders."""

import io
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
        entry = zipp.Path(folder.root, name)
        if not entry.is_dir() and not entry.name.startswith(".") and "__MACOSX" not in name:
            yield entry
