"""docs/frames.md, the host and the entry program agree on every frame and message."""

import re
import subprocess
import sys

import pytest

from codegenie.core.tree import CHUNK
from codegenie.sandbox import box, frames, relay, returned
from codegenie.sandbox.frames import FrameKind, Mark, Message
from tests.support import REPO

PAGE = (REPO / "docs/frames.md").read_text()


@pytest.fixture
def entry(monkeypatch):
    monkeypatch.syspath_prepend(REPO / "images")
    __import__("entry.relay")
    return __import__("entry.main")  # the package, with all of its modules loaded


def rows(page, heading):
    """The cells of a section's rows that start with code."""
    section = page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("| `")]
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def documented_bytes(page):
    kinds = {name: kind.encode() for kind, name, *_ in rows(page, "Kinds of frame")}
    return kinds | {f"MARK_{name}": mark.encode() for mark, name, _ in rows(page, "Entries")}


def test_the_kinds_and_marks_are_the_same_in_all_three(entry):
    of_host = {name: kind.value for name, kind in FrameKind.__members__.items()}
    of_host |= {f"MARK_{name}": mark.value for name, mark in Mark.__members__.items()}
    of_entry = {name: value for name, value in vars(entry.wire).items() if type(value) is bytes}
    assert documented_bytes(PAGE) == of_host == of_entry
    assert len(set(of_host.values())) == len(of_host)
    assert documented_bytes(PAGE.replace("| `X` |", "| `Y` |")) != of_host
    assert [name for _, name, sender, *_ in rows(PAGE, "Kinds of frame") if sender == "host"] == ["MESSAGE"]


def test_the_messages_and_their_argument_counts_are_the_same_in_all_three(entry):
    documented = {
        row[0]: len(re.findall("[^,]+", row[1].replace("none", ""))) for row in rows(PAGE, "Messages")
    }
    handled = {name: handler.__code__.co_argcount for name, handler in entry.main.HANDLERS.items()}
    assert documented == handled | {"more": 1}  # `put` reads these itself
    assert set(documented) == {message.value for message in Message}


def test_the_limits_are_the_same_in_all_three(entry):
    assert frames.HEADER.size == entry.wire.HEADER_SIZE
    assert entry.wire.CHUNK == CHUNK
    assert entry.main.MAX_JOURNAL_BYTES == frames.MAX_JOURNAL_BYTES
    assert entry.main.DATAGRAM_OVERHEAD_BYTES == frames.DATAGRAM_OVERHEAD_BYTES
    assert entry.walk.MAX_FOLDERS == returned.MAX_FOLDERS
    assert entry.relay.MAX_BODY_BYTES == relay.MAX_BODY_BYTES
    phrases = [
        f"more than {frames.MAX_FRAME:,} from",
        f"{frames.MAX_JOURNAL_BYTES:,} in a container, counting {frames.DATAGRAM_OVERHEAD_BYTES} more",
        f"{box.KEPT_OUTPUT_BYTES:,} bytes, and a line",
        f"{returned.MAX_ENTRIES:,} in a listing, below at most {returned.MAX_FOLDERS:,} folders",
        f"path; {returned.MAX_LISTED_PATHS:,} in a listing",
        f"a body of {relay.MAX_BODY_BYTES:,} bytes; past {relay.MAX_WAITING_BYTES:,} waiting",
        f"chunk has at most {CHUNK:,} bytes",
        f"path: at most {returned.MAX_PATH_BYTES:,} bytes",
        f"1 to {returned.MAX_LINK_BYTES:,} bytes",
        f"silence for {box.STALL_S:g} s, or for {box.GRACE_S:g} s past",
    ]
    assert [phrase for phrase in phrases if phrase not in PAGE] == []


@pytest.mark.parametrize(("module", "is_slow"), [("entry.main", False), ("entry.relay", True)])
def test_the_entry_program_starts_without_slow_imports(module, is_slow):
    program = f"import sys; sys.path.insert(0, sys.argv[1]); import {module}; print(*sys.modules)"
    command = [sys.executable, "-I", "-S", "-c", program, REPO / "images"]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert bool(loaded & {"enum", "typing", "re", "collections", "functools", "dataclasses"}) is is_slow
