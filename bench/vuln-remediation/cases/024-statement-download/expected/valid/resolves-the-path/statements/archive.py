"""One folder for each customer."""

import os
from pathlib import Path


class NoSuchDocument(Exception):
    """The customer has no document of that name."""


class Archive:
    def __init__(self, root):
        self.root = str(root)

    def names(self, customer: str) -> list[str]:
        folder = Path(self.root, customer)
        return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())

    def read(self, customer: str, name: str) -> bytes:
        path = self._locate(customer, name)
        if not os.path.isfile(path):
            raise NoSuchDocument(name)
        with open(path, "rb") as document:
            return document.read()

    def discard(self, customer: str, name: str) -> None:
        path = self._locate(customer, name)
        if not os.path.isfile(path):
            raise NoSuchDocument(name)
        os.remove(path)

    def _locate(self, customer: str, name: str) -> str:
        if "\x00" in name:
            raise NoSuchDocument(name)
        folder = os.path.realpath(os.path.join(self.root, customer))
        path = os.path.realpath(os.path.join(folder, name))
        if os.path.commonpath([folder, path]) != folder:
            raise NoSuchDocument(name)
        return path
