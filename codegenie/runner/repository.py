"""`git = true`: the workspace as a repository with one commit. Git runs in the default image.

So the case's own image needs no git, and the host's git never sees the files of a bench.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from codegenie.core.case import Limits
from codegenie.core.store import Store
from codegenie.core.tree import MAX_BYTES, Entry, Tree, raw
from codegenie.grading.workspace import apply, present
from codegenie.sandbox.base import DEFAULT_IMAGE, Sandbox, room_for
from codegenie.sandbox.box import Box, BoxLost
from codegenie.sandbox.environment import SetupFailed
from codegenie.sandbox.returned import TooLarge

_TIMEOUT_S = 600
_MAX_LISTING_BYTES = 128 * 2**20
_COPIES = 3  # of the files: as they are, as loose objects and as a pack
_EXCLUDE = ".git/info/exclude"
_SPECIAL_IN_PATTERNS = re.compile(rb"[\\*?\[ \r]")
# With fixed dates, one input always gives one commit.
_VARIABLES = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_DATE": "2020-01-01T00:00:00Z",
    "GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z",
}
# One pack is quicker to lay in each container than a file for each object.
_PACK = """
git reflog expire --expire=now --all
git repack -adq --window=0
git prune --expire=now
"""
_FIRST_COMMIT = """
git init -q --template=
git symbolic-ref HEAD refs/heads/main
git config user.name sandbox
git config user.email sandbox@localhost
git config gc.auto 0
mkdir .git/hooks .git/info
echo __pycache__/ > .git/info/exclude
git update-index --add -z --stdin < "$OUT_DIR/tracked"
git add -A
git commit -q --allow-empty -m "Initial commit"
"""
_AMEND = """
git add -u
if ! git diff --cached --quiet; then
    tags=$(git tag --points-at HEAD)
    git commit -q --amend --no-edit --no-verify --allow-empty
    for tag in $tags; do git tag -f "$tag"; done
fi
git ls-files -z --others --exclude-standard --directory --no-empty-directory > "$OUT_DIR/untracked"
"""


def with_one_commit(sandbox: Sandbox, store: Store, files: Tree, tracked: Tree) -> Tree:
    """Replace any history among `files` by one commit: of `tracked`, and all else that is not ignored."""
    files = {path: entry for path, entry in files.items() if ".git" not in path.split("/")}
    listing = b"".join(raw(path) + b"\0" for path in tracked if path in files)
    with _box_with(sandbox, files) as box:
        box.put(box.places.out, {"tracked": Entry.of(listing)})
        _run(box, _FIRST_COMMIT + _PACK)
        return _with_repository_of(box, store, files)


def with_clean_status(sandbox: Sandbox, store: Store, files: Tree) -> Tree:
    """Hide the work of `setup` from git: its edits join the commit, and its new files are excluded."""
    with _box_with(sandbox, files) as box:
        _run(box, _AMEND + _PACK)
        untracked = box.read(f"{box.places.out}/untracked", _MAX_LISTING_BYTES) or b""
        cleaned = _with_repository_of(box, store, files)
    patterns = [_pattern_for(path) for path in untracked.split(b"\0") if path]
    if _EXCLUDE in cleaned:
        patterns.insert(0, cleaned[_EXCLUDE].read())
    return {**cleaned, _EXCLUDE: Entry.of(b"\n".join(patterns) + b"\n")}


def _pattern_for(path: bytes) -> bytes:
    """Return the line of an ignore file that matches just this path."""
    escaped = _SPECIAL_IN_PATTERNS.sub(rb"\\\g<0>", path)
    return b"/" + escaped.replace(b"\n", b"?")


@contextmanager
def _box_with(sandbox: Sandbox, files: Tree) -> Iterator[Box]:
    with sandbox.box(DEFAULT_IMAGE, Limits(), _COPIES * room_for(files)) as box:
        try:
            box.put(box.places.repo, files)
            yield box
        except (BoxLost, TooLarge) as cause:
            raise SetupFailed(
                f"The workspace could not be made a repository: {cause}.",
                "Make it smaller, or set git = false.",
            ) from cause


def _run(box: Box, script: str) -> None:
    ran = box.run(["sh", "-ec", script], _VARIABLES, _TIMEOUT_S)
    if ran.exit_code != 0:
        raise SetupFailed(
            f"The workspace could not be made a repository: git {ran.ending}",
            "See with `codegenie doctor` that the default image has git, or set git = false.",
            ran.stdout + ran.stderr,
        )


def _with_repository_of(box: Box, store: Store, files: Tree) -> Tree:
    """Return `files` with the box's .git, which is as old as the input."""
    changed = box.collect_all(box.places.repo, store.keep, MAX_BYTES + room_for(files)).delta
    delta = {path: entry for path, entry in changed.items() if path.partition("/")[0] == ".git"}
    delta |= {path: replace(entry, written=None) for path, entry in present(delta).items()}
    return apply(files, delta, keep=[".git"])
