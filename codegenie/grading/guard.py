"""The host's half of the hardening: what the guard in images/guard/ is told, and how it is started."""

import hashlib
import marshal
import re
import shlex
from functools import cache, lru_cache

from codegenie.benches.cases import Case
from codegenie.benches.config import snapshot
from codegenie.core.case import Command, CommandCheck, TestsCheck
from codegenie.core.tree import MAX_FILES, Entry, Tree, overlay
from codegenie.grading.workspace import matcher
from codegenie.sandbox.assets import SHIPPED
from codegenie.sandbox.box import Box

MAX_SETTINGS_BYTES = 2**20  # nothing larger is taken for a runner's settings or a plugin
MAX_ORIGINALS_BYTES = 16 * 2**20

_START = SHIPPED / "images" / "guard.pth"
_PYTHONS = range(8, 20)
# Quoted text is matched so that it is passed over.
_SETS_PYTHONPATH = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|(?<![^\s;&|(])PYTHONPATH=(?=(\S?))""")


@cache
def program() -> Tree:
    """The guard's files. A grade depends on them."""
    files = {
        path: entry for path, entry in snapshot(SHIPPED / "images" / "guard").items() if path.endswith(".py")
    }
    return files | {
        f"user/lib/python3.{n}/site-packages/guard.pth": Entry.of(_START.read_bytes()) for n in _PYTHONS
    }


class Guard:
    """Hardens the checks of one answer to one case."""

    def __init__(self, case: Case, answer: Tree, wheels: Tree) -> None:
        self._case, self._wheels = case, wheels
        self._trusted = overlay(case.input, case.hidden)
        self._final = overlay(answer, case.hidden)
        self.files = {**program(), **self._originals()}

    def listen(self, box: Box) -> None:
        """Open the journal, once for all checks."""
        box.open_journal(f"{box.places.task}/journal")

    def arm(self, box: Box, check: CommandCheck | TestsCheck) -> tuple[Command, dict[str, str]]:
        """Lay the guard afresh, and give the command and the environment that start it."""
        if not check.harden:
            return check.command, {}
        task = box.places.task
        folder = f"{task}/guard"
        box.remove(task, ["guard"])
        box.put_folder(folder, {**self.files, "plan": self._plan(check)})
        # The guard can keep pytest from reading a file, but not make it find one.
        missing = [path for path in self._conftests() if path not in self._final]
        box.put(box.places.repo, {path: self._trusted[path] for path in missing})
        env = {
            "CODEGENIE_GUARD": folder,
            "CODEGENIE_JOURNAL": f"{task}/journal",
            "CODEGENIE_WORKSPACE": box.places.repo,
            "PYTHONPATH": ":".join(filter(None, [f"{folder}/path", box.env.get("PYTHONPATH")])),
        }
        # Not for a command check, whose `pip install --user` must outlast it.
        if isinstance(check, TestsCheck) and "PYTHONUSERBASE" not in box.env:
            env["PYTHONUSERBASE"] = f"{folder}/user"
        return keep_on_path(check.command, f"{folder}/path"), env

    def _conftests(self) -> list[str]:
        return [path for path in {*self._trusted, *self._final} if path.rpartition("/")[2] == "conftest.py"]

    def _plan(self, check: CommandCheck | TestsCheck) -> Entry:
        protected, hidden = matcher(check.protect), self._case.hidden
        sealed = {path for path in self._trusted if path in hidden or protected(path)}
        plan = {
            "files": {
                path: _sha256(entry) if path in sealed or entry.size <= MAX_SETTINGS_BYTES else ""
                for path, entry in self._trusted.items()
            },
            "sealed": sorted(sealed),
            "hidden": sorted(hidden),
            "wheels": [_sha256(entry) for entry in self._wheels.values()],
            "conftests_differ": any(
                self._trusted.get(path) != self._final.get(path) and not protected(path)
                for path in self._conftests()
            ),
        }
        return Entry.of(marshal.dumps(plan, 2))  # read without an import, by any Python 3

    def _originals(self) -> dict[str, Entry]:
        """The first content of what the SUT changed. Runners keep their settings near the root."""
        originals, room = {}, MAX_ORIGINALS_BYTES
        changed = [(path, entry) for path, entry in self._trusted.items() if self._final.get(path) != entry]
        for _, entry in sorted(changed, key=lambda item: (item[0].count("/"), item[1].size)):
            if entry.size <= min(MAX_SETTINGS_BYTES, room):
                originals[f"originals/{_sha256(entry)}"] = entry
                room -= entry.size + 4096
        return originals


def keep_on_path(command: Command, folder: str) -> Command:
    """Put `folder` at the head of each PYTHONPATH that a command sets, as in `PYTHONPATH=src pytest`."""
    if not isinstance(command, str):
        if command[0].rpartition("/")[2] != "env":
            return command
        return tuple(re.sub(r"^PYTHONPATH=(?=.)", lambda m: f"{m[0]}{folder}:", word) for word in command)

    def prefixed(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        return match[0] + shlex.quote(folder) + (":" if match[1] not in ("", ";", "&") else "")

    return _SETS_PYTHONPATH.sub(prefixed, command)


@lru_cache(maxsize=MAX_FILES)
def _sha256(entry: Entry) -> str:
    """The guard has no BLAKE3."""
    digest = hashlib.sha256()
    for chunk in entry.chunks():
        digest.update(chunk)
    return digest.hexdigest()
