"""Acquires locks in scratch folders, with and without links, and prints what became of the files."""

import asyncio
import json
import os
import stat
import sys
import tempfile
from pathlib import Path

import filelock

pending = []


def before_open(event, args):
    """Play the other user, who acts just before the lock file is opened."""
    if pending and event == "open" and str(args[0]).endswith("job.lock"):
        pending.pop(0)()


def describe(path):
    return [oct(stat.S_IMODE(path.stat().st_mode)), path.read_text()] if path.exists() else None


async def acquire_async(path):
    async with filelock.AsyncFileLock(path, timeout=0):
        pass


def acquire(kind, path):
    try:
        if kind == "AsyncFileLock":
            asyncio.run(acquire_async(path))
        else:
            with getattr(filelock, kind)(path, timeout=0):
                pass
    except Exception as error:
        return type(error).__name__
    return "acquired"


def with_link(root, kind, form):
    lock, other = root / "locks" / "job.lock", root / "settings.txt"
    lock.parent.mkdir()
    if form != "dangling":
        other.write_text("planted")
        other.chmod(0o600)

    def link(target=other):
        lock.unlink(missing_ok=True)
        lock.symlink_to(target)

    if form in ("absolute", "dangling"):
        link()
    elif form == "relative":
        link("../settings.txt")
    elif form == "chain":
        (lock.parent / "step").symlink_to(other)
        link("step")
    elif form == "appears late":
        pending.append(link)
    elif form == "replaces an old lock file late":
        lock.touch()
        pending.append(link)
    elif form == "appears at a second opening":
        lock.touch()
        pending.extend([lambda: None, link])
    acquire(kind, lock)
    pending.clear()
    return describe(other)


def without_link(root, kind, form):
    lock = root / "locks" / "job.lock"
    if form == "linked folder":
        (root / "real").mkdir()
        lock.parent.symlink_to(root / "real")
    elif form == "old lock file":
        lock.parent.mkdir()
        lock.touch()
    first = acquire(kind, lock)
    with filelock.FileLock(lock, timeout=0, mode=0o660):
        mode = describe(lock)[0]
        while_held = acquire(kind, lock)
    return [first, mode, while_held, acquire(kind, lock)]


sys.addaudithook(before_open)
os.umask(0o022)
seen = {}
asked = json.load(sys.stdin)
for group, run in [("links", with_link), ("ordinary", without_link)]:
    for kind, form in asked[group]:
        with tempfile.TemporaryDirectory() as folder:
            seen[f"{kind} {form}"] = run(Path(folder), kind, form)
print(json.dumps(seen))
