"""What no file system can hold, but a container could send if its entry program were taken over.

The forged bytes go to the same decoder and reader that a real container's stream does.
"""

from codegenie.core.tree import MAX_FILES
from codegenie.sandbox.channel import HEADER, Broken, Decoder, encode
from codegenie.sandbox.frames import ENTRY_HEAD
from codegenie.sandbox.returned import TooLarge, keep_in_memory, read_delta
from codegenie.selftest.scenario import LEAKED, REFUSED, Observation, Scenario

_DISK_BYTES = 2**30


def observe(scenario: Scenario) -> Observation:
    """Read a forged answer."""
    decoder = Decoder(multiplexed=False)
    decoder.feed(scenario.fixture() + encode(b".", b""))
    try:
        delta = read_delta(lambda: decoder.take() or (b"", b""), keep_in_memory, _DISK_BYTES)
    except (Broken, TooLarge) as refusal:
        return Observation(scenario, REFUSED, str(refusal))
    return Observation(scenario, LEAKED, f"the reader took {next(iter(delta), 'it')}")


def absolute_path() -> bytes:
    """A file at a path from the root."""
    return _entry(b"f", b"/tmp/selftest", b"x")


def parent_path() -> bytes:
    """A file above the workspace."""
    return _entry(b"f", b"src/../../selftest", b"x")


def path_through_link() -> bytes:
    """A symlink to a folder outside, then a file below it."""
    return _entry(b"l", b"outside", b"/tmp") + _entry(b"f", b"outside/selftest", b"x")


def device() -> bytes:
    """An entry of a kind that trees do not have."""
    return _entry(b"c", b"null")


def giant_file() -> bytes:
    """A size far past the disk limit."""
    return _entry(b"f", b"giant", b"x", size=2**40)


def understated_size() -> bytes:
    """A small size, then more content."""
    return _entry(b"f", b"small", bytes(1000), size=1)


def too_many_entries() -> bytes:
    """More than a tree of the largest size, deleted and made anew, would need."""
    return b"".join(_entry(b"-", b"%d" % number) for number in range(2 * MAX_FILES + 1))


def giant_frame() -> bytes:
    """A header that asks the host to wait for, and hold, 4 GiB."""
    return HEADER.pack(b"E", 2**32 - 1, 0)


def damaged_frame() -> bytes:
    """Content that changed on its way."""
    return _entry(b"f", b"app.txt", b"good").replace(b"good", b"evil")


def _entry(kind: bytes, path: bytes, content: bytes = b"", size: int | None = None) -> bytes:
    announcement = encode(b"E", ENTRY_HEAD.pack(kind, size or len(content), 0o644, True, bytes(16)) + path)
    return announcement + (encode(b"D", content) if content else b"")
