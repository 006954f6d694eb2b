"""Answers no file system can hold, but a container could send if its entry program were taken over.

The forged bytes go to the same decoder and reader that a real container's stream does.
"""

from codegenie.core.tree import PLAIN_MODE
from codegenie.sandbox.channel import Broken, Decoder, encode
from codegenie.sandbox.frames import ENTRY_HEAD, HEADER, FrameKind, Mark
from codegenie.sandbox.returned import MAX_ENTRIES, TooLarge, keep_in_memory, read_delta
from codegenie.selftest.scenario import LEAKED, REFUSED, Observation, Scenario

_DISK_BYTES = 2**30


def observe(scenario: Scenario) -> Observation:
    """Give a scenario's forged answer to the reader, and report whether it was refused."""
    decoder = Decoder(multiplexed=False)
    decoder.feed(scenario.fixture() + encode(FrameKind.DONE, b""))

    def next_frame() -> tuple[bytes, bytes]:
        frame = decoder.take()
        if frame is None:
            raise Broken("the stream ended in the middle of a listing")
        return frame

    try:
        delta = read_delta(next_frame, keep_in_memory, _DISK_BYTES)
    except (Broken, TooLarge) as refusal:
        return Observation(scenario, REFUSED, str(refusal))
    first_path = next(iter(delta), "it")
    return Observation(scenario, LEAKED, f"the reader took {first_path}")


def absolute_path() -> bytes:
    """Forge a file at a path from the root."""
    return _entry(Mark.FILE, b"/tmp/selftest", b"x")


def parent_path() -> bytes:
    """Forge a file above the workspace."""
    return _entry(Mark.FILE, b"src/../../selftest", b"x")


def path_through_link() -> bytes:
    """Forge a symlink to a folder outside, then a file below it."""
    return _entry(Mark.LINK, b"outside", b"/tmp") + _entry(Mark.FILE, b"outside/selftest", b"x")


def device() -> bytes:
    """Forge an entry of a kind that trees do not have."""
    return _entry(b"c", b"null")


def giant_file() -> bytes:
    """Announce a size far past the disk limit."""
    return _entry(Mark.FILE, b"giant", b"x", size=2**40)


def understated_size() -> bytes:
    """Announce a small size, then send more content."""
    return _entry(Mark.FILE, b"small", bytes(1000), size=1)


def too_many_entries() -> bytes:
    """Send more entries than a tree of the largest size, deleted and made anew, would need."""
    return b"".join(_entry(Mark.DELETED, b"%d" % number) for number in range(MAX_ENTRIES + 1))


def giant_frame() -> bytes:
    """Forge a header that asks the host to wait for, and hold, 4 GiB."""
    return HEADER.pack(FrameKind.ENTRY, 2**32 - 1, 0)


def damaged_frame() -> bytes:
    """Change a frame's content after its checksum was made."""
    return _entry(Mark.FILE, b"app.txt", b"good").replace(b"good", b"evil")


def _entry(mark: bytes, path: bytes, content: bytes = b"", size: int | None = None) -> bytes:
    """Make the frames of one entry. `size` is what it announces, if that is not its content's size."""
    if size is None:
        size = len(content)
    head = ENTRY_HEAD.pack(mark, size, PLAIN_MODE, True, bytes(16))
    frames = encode(FrameKind.ENTRY, head + path)
    if content:
        frames += encode(FrameKind.DATA, content)
    return frames
