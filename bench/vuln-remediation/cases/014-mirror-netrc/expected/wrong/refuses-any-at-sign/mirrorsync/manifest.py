"""Read a manifest."""

import re
from typing import NamedTuple

LINE = re.compile(r"([0-9a-f]{64})\s+(\w[\w.-]*)\s+(https?://[^\s@]+)")


class Entry(NamedTuple):
    sha256: str
    name: str
    url: str


def parse(text):
    entries = []
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if not line or line.startswith("#"):
            continue
        match = LINE.fullmatch(line)
        if match is None:
            raise ValueError(f"line {number}: expected '<sha256> <file name> <address>'")
        entries.append(Entry(*match.groups()))
    return entries
