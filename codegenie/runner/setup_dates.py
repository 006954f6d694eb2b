"""Dating the files of $ENV_DIR.

Build output may lie there, as with CARGO_TARGET_DIR. It must be older than anything that a SUT writes, so it
takes its dates from the workspace's and never from the clock.
"""

import re
from bisect import bisect_right
from dataclasses import replace

from codegenie.core.tree import Entry, Tree
from codegenie.grading.workspace import present
from codegenie.sandbox.frames import LAID_EPOCH
from codegenie.sandbox.returned import Listing

_COMPILED_MODULE = re.compile(r"(.*/)?__pycache__/([^/.]+)\.[^/]+\.pyc|(.+\.py)c", re.DOTALL)
_MAX_COMPILED_BYTES = 16 * 2**20
# A compiled module names its source's time in four bytes: here from Python 3.7 on, and there before.
_TIME_FIELDS = (slice(8, 12), slice(4, 8))


def dated_with_workspace(installed: Listing, changed: Listing, workspace: Tree, newest_laid: int) -> Tree:
    """Give each file of $ENV_DIR the rank of the last entry of the workspace that was written before it."""
    writes = sorted((time, workspace[path].written or 0) for path, time in changed.write_times.items())
    times = [time for time, _ in writes]
    dated = {}
    for path, entry in present(installed.delta).items():
        rank = newest_laid
        earlier_writes = bisect_right(times, installed.write_times.get(path, 0))
        if earlier_writes:
            rank = max(rank, writes[earlier_writes - 1][1])
        dated[path] = replace(entry, written=rank)
    for path, entry in dated.items():
        source = _source_of(path)
        if source in dated and entry.kind == "file" and entry.size <= _MAX_COMPILED_BYTES:
            real_seconds = installed.write_times.get(source, 0) // 10**9
            dated[path] = _naming_new_time(entry, real_seconds, dated[source].written or 0)
    return dated


def _source_of(path: str) -> str:
    """Return the path of a compiled module's source, or nothing for any other path."""
    found = _COMPILED_MODULE.fullmatch(path)
    if found is None:
        return ""
    folder, module, beside_it = found.groups(default="")
    return beside_it or f"{folder}{module}.py"


def _naming_new_time(compiled: Entry, old_seconds: int, new_seconds: int) -> Entry:
    """Keep a compiled module valid when its source is dated anew. Both times count from the laid epoch."""
    content = bytearray(compiled.read())
    for field in _TIME_FIELDS:
        if content[field] == _time_field(old_seconds):
            content[field] = _time_field(new_seconds)
            return replace(Entry.of(bytes(content)), mode=compiled.mode, written=compiled.written)
    return compiled


def _time_field(seconds: int) -> bytes:
    return ((LAID_EPOCH + seconds) % 2**32).to_bytes(4, "little")
