"""The frames that the host and the entry program exchange. docs/frames.md describes each of them.

The other end is images/entry/wire.py. Whatever a container sends is untrusted.
"""

import struct
from enum import Enum

HEADER = struct.Struct("!cII")  # the kind, the length of the payload, and its CRC-32
MAX_FRAME = 2**20
LAID_EPOCH = 1_577_836_800  # the start of 2020. A file is laid as many seconds after this as its rank says
MAX_JOURNAL_BYTES = 32 * 2**20
DATAGRAM_OVERHEAD_BYTES = 64  # counted for each datagram, so that empty ones fill the journal too
# An EXIT frame holds the exit code, whether the command timed out and its milliseconds, then a limit's name.
EXIT_HEAD = struct.Struct("!qqq")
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
    TIME_LOST = b"T"
    JOURNAL = b"J"
    ENTRY = b"E"
    DATA = b"D"
    PATH = b"P"
    LIMIT = b"L"
    PORT = b"O"
    REQUEST = b"Q"
    BODY = b"B"
    PIPE = b"I"


class Message(Enum):
    """What the host asks of the entry program. It is the first item of a MESSAGE frame's tuple."""

    PUT = "put"
    MORE = "more"
    REMOVE = "remove"
    CLEAR = "clear"
    SYNC = "sync"
    RUN = "run"
    COLLECT = "collect"
    LIST = "list"
    READ = "read"
    JOURNAL = "journal"
    RELAY = "relay"
    REPLY = "reply"
    PIPE = "pipe"
    FEED = "feed"
    INTERRUPT = "interrupt"


class Mark(bytes, Enum):
    """What an ENTRY frame says is at its path."""

    FILE = b"f"
    LINK = b"l"
    FOLDER = b"d"
    DELETED = b"-"
