"""The frames that the host and the entry program exchange. docs/frames.md describes each of them.

The other end is images/entry/wire.py. Whatever a container sends is untrusted.
"""

import struct
from enum import Enum

# An ENTRY frame holds a mark, a size, permission bits, whether it was written and when, then a path.
ENTRY_HEAD = struct.Struct("!cQH?16s")


class FrameKind(bytes, Enum):
    """The first byte of a frame, which says what its payload is."""

    MESSAGE = b"M"  # the only kind that the host sends
    READY = b"R"
    DONE = b"."
    FAILED = b"!"
    STDOUT = b"1"
    STDERR = b"2"
    EXIT = b"X"
    JOURNAL = b"J"
    ENTRY = b"E"
    DATA = b"D"
    PATH = b"P"
    LIMIT = b"L"
    PORT = b"O"
    REQUEST = b"Q"
    BODY = b"B"


class Mark(bytes, Enum):
    """What an ENTRY frame says is at its path."""

    FILE = b"f"
    LINK = b"l"
    FOLDER = b"d"
    DELETED = b"-"
