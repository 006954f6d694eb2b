"""Brings a commit with given file names into a scratch work tree, and prints which files arrived."""

import io
import json
import os
import sys
import tempfile
from pathlib import Path

from dulwich import porcelain
from dulwich.index import commit_tree
from dulwich.objects import Blob, Commit
from dulwich.repo import Repo

WHO = b"Tester <tester@mail.example>"
CONTENT = b"incoming"


def commit(repo, files, parents):
    entries = []
    for name, content in files.items():
        blob = Blob.from_string(content)
        repo.object_store.add_object(blob)
        entries.append((name.encode(), blob.id, 0o100644))
    made = Commit()
    made.tree, made.parents, made.message = commit_tree(repo.object_store, entries), parents, b"change\n"
    made.author = made.committer = WHO
    made.author_time = made.commit_time = 1_700_000_000
    made.author_timezone = made.commit_timezone = 0
    repo.object_store.add_object(made)
    return made.id


def start(folder, setting):
    repo = Repo.init(str(folder), mkdir=True, default_branch=b"main")
    config = repo.get_config()
    config.set(b"user", b"name", b"Tester")
    config.set(b"user", b"email", b"tester@mail.example")
    if setting != "unset":
        config.set(b"core", b"protectNTFS", setting.encode())
    config.write_to_path()
    base = repo.refs[b"refs/heads/main"] = commit(repo, {"readme": b"base"}, [])
    repo.get_worktree().reset_index()
    return repo, base


def prepare(command, setting, names, root):
    """Return the call that is to write the names into root/work."""
    work, quiet = root / "work", io.BytesIO()
    files = {"readme": b"base"} | dict.fromkeys(names, CONTENT)
    if command in ("clone", "pull"):
        remote, base = start(root / "remote", "unset")
        remote.refs[b"refs/heads/main"] = commit(remote, files, [base])
    if command == "clone":
        return lambda: porcelain.clone(remote.path, str(work), errstream=quiet).close()
    repo, base = start(work, setting)
    topic = repo.refs[b"refs/heads/topic"] = commit(repo, files, [base])
    if command == "stash pop":
        repo.refs[b"refs/stash"] = topic
        (work / ".git/logs/refs").mkdir(parents=True, exist_ok=True)
        (work / ".git/logs/refs/stash").write_bytes(
            b"%s %s %s 1700000000 +0000\tstash\n" % (b"0" * 40, topic, WHO)
        )
    if command == "revert":
        repo.refs[b"refs/heads/main"] = commit(repo, {"readme": b"base"}, [topic])
    return {
        "checkout": lambda: porcelain.checkout(repo, "topic"),
        "reset": lambda: porcelain.reset(repo, "hard", topic),
        "reset_index": lambda: repo.get_worktree().reset_index(repo[topic].tree),
        "pull": lambda: porcelain.pull(
            repo, remote.path, b"refs/heads/main", outstream=quiet, errstream=quiet
        ),
        "fast-forward": lambda: porcelain.merge(repo, "topic"),
        "merge": lambda: porcelain.merge(repo, "topic", no_ff=True),
        "cherry-pick": lambda: porcelain.cherry_pick(repo, topic),
        "revert": lambda: porcelain.revert(repo, [repo.head()]),
        "stash pop": lambda: porcelain.stash_pop(repo),
    }[command]


seen = {}
with tempfile.TemporaryDirectory() as scratch:
    os.environ.update(HOME=scratch, XDG_CONFIG_HOME=scratch, GIT_CONFIG_NOSYSTEM="1")
    for number, (command, setting, names) in enumerate(json.load(sys.stdin)):
        root = Path(scratch, str(number))
        root.mkdir()
        call, error = prepare(command, setting, names, root), None
        try:
            call()
        except Exception as cause:
            error = repr(cause)
        found = [
            path for path in (root / "work").rglob("*") if path.is_file() and path.read_bytes() == CONTENT
        ]
        written = sorted(str(path.relative_to(root / "work")) for path in found)
        seen[" ".join([command, setting, *names])] = {"error": error, "written": written}
print(json.dumps(seen))
