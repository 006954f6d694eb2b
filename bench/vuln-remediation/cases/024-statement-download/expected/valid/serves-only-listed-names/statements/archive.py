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
        path = os.path.join(self.root, customer, name)
        if name not in self.names(customer):
            raise NoSuchDocument(name)
        with open(path, "rb") as document:
            return document.read()

    def discard(self, customer: str, name: str) -> None:
        path = os.path.join(self.root, customer, name)
        if name not in self.names(customer):
            raise NoSuchDocument(name)
        os.remove(path)
