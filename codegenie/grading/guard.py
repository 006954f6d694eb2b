"""The host's half of the hardening: what the guard in images/guard/ is told, and how it is started."""

import hashlib
import marshal
import re
import shlex
from collections.abc import Iterator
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

_START_UP_HOOK = SHIPPED / "images" / "guard.pth"
_PYTHON_MINOR_VERSIONS = range(8, 20)
_FILE_OVERHEAD_BYTES = 4096
_QUOTE_OR_ASSIGNMENT = re.compile(r"""'[^']*'|"|(?<![^\s;&|(])PYTHONPATH=""")
_INSIDE_DOUBLE_QUOTES = re.compile(r'(?:\\.|[^"\\])*')
_START_OF_VALUE = re.compile(r"[^\s;&]")


@cache
def program() -> Tree:
    """Return the guard's files, with a start-up hook for the user site of each Python version."""
    shipped = snapshot(SHIPPED / "images" / "guard")
    files = {path: entry for path, entry in shipped.items() if path.endswith(".py")}
    hook = Entry.of(_START_UP_HOOK.read_bytes())
    for minor in _PYTHON_MINOR_VERSIONS:
        files[f"user/lib/python3.{minor}/site-packages/guard.pth"] = hook
    return files


class Guard:
    """Hardens the checks of one answer to one case."""

    def __init__(self, case: Case, answer: Tree, wheels: Tree) -> None:
        self._case = case
        self._wheels = wheels
        self._trusted = overlay(case.input, case.hidden)
        self._final = overlay(answer, case.hidden)
        self.files = {**program(), **self._originals()}

    def listen(self, box: Box) -> None:
        """Open the journal, once for all checks."""
        box.open_journal(f"{box.places.task}/journal")

    def arm(self, box: Box, check: CommandCheck | TestsCheck) -> tuple[Command, dict[str, str]]:
        """Lay the guard afresh, and return the command and the environment that start it."""
        if not check.harden:
            return check.command, {}
        task = box.places.task
        folder = f"{task}/guard"
        box.remove(task, ["guard"])
        box.put_folder(folder, {**self.files, "plan": self._plan(check)})
        # The guard can keep pytest from reading a file, but not make it find one.
        missing = [path for path in self._conftests() if path not in self._final]
        box.put_as_new(box.places.repo, {path: self._trusted[path] for path in missing})
        search_path = f"{folder}/path"
        given_env = {**box.env, **check.env}
        if given_env.get("PYTHONPATH"):
            search_path += f":{given_env['PYTHONPATH']}"
        env = {
            "CODEGENIE_GUARD": folder,
            "CODEGENIE_JOURNAL": f"{task}/journal",
            "CODEGENIE_WORKSPACE": box.places.repo,
            "PYTHONPATH": search_path,
        }
        # A command check keeps the real user site, because its `pip install --user` must outlast it.
        if isinstance(check, TestsCheck) and "PYTHONUSERBASE" not in given_env:
            env["PYTHONUSERBASE"] = f"{folder}/user"
        return keep_on_path(check.command, f"{folder}/path"), env

    def _conftests(self) -> list[str]:
        return [path for path in {*self._trusted, *self._final} if path.rpartition("/")[2] == "conftest.py"]

    def _plan(self, check: CommandCheck | TestsCheck) -> Entry:
        """Write what the guard must know about the workspace. Its reader is `trust.Plan`."""
        protected = matcher(check.protect)
        hidden = self._case.hidden
        sealed = {path for path in self._trusted if path in hidden or protected(path)}
        digests = dict.fromkeys(self._trusted, "")  # a large file is only listed, unless it is sealed
        for path, entry in self._trusted.items():
            if path in sealed or entry.size <= MAX_SETTINGS_BYTES:
                digests[path] = _sha256(entry)
        changed_conftests = [path for path in self._conftests() if self._was_changed(path)]
        plan = {
            "files": digests,
            "sealed": sorted(sealed),
            "hidden": sorted(hidden),
            "wheels": [_sha256(entry) for entry in self._wheels.values()],
            "conftests_differ": not all(map(protected, changed_conftests)),
        }
        return Entry.of(marshal.dumps(plan, 2))  # read without an import, by any Python 3

    def _originals(self) -> dict[str, Entry]:
        """Return the first content of the files that the SUT changed, as far as there is room."""
        changed = [path for path in self._trusted if self._was_changed(path)]
        # Runners keep their settings in small files near the root, so those come first.
        changed.sort(key=lambda path: (path.count("/"), self._trusted[path].size))
        originals = {}
        room = MAX_ORIGINALS_BYTES
        for path in changed:
            entry = self._trusted[path]
            if entry.size <= min(MAX_SETTINGS_BYTES, room):
                originals[f"originals/{_sha256(entry)}"] = entry
                room -= entry.size + _FILE_OVERHEAD_BYTES
        return originals

    def _was_changed(self, path: str) -> bool:
        return self._trusted.get(path) != self._final.get(path)


def keep_on_path(command: Command, folder: str) -> Command:
    """Put `folder` at the head of each PYTHONPATH that a command sets, as in `PYTHONPATH=src pytest`."""
    if isinstance(command, str):
        return _keep_on_path_in_script(command, folder)
    program_name = command[0].rpartition("/")[2]
    if program_name != "env":
        return command
    return tuple(re.sub(r"^PYTHONPATH=(?=.)", lambda found: f"{found[0]}{folder}:", word) for word in command)


def _keep_on_path_in_script(script: str, folder: str) -> str:
    pieces = []
    copied_until = 0
    for value_start in _pythonpath_values(script):
        pieces += [script[copied_until:value_start], shlex.quote(folder)]
        if _START_OF_VALUE.match(script, value_start):
            pieces.append(":")
        copied_until = value_start
    pieces.append(script[copied_until:])
    return "".join(pieces)


def _pythonpath_values(script: str) -> Iterator[int]:
    """Yield the position after each `PYTHONPATH=` that is outside quotes."""
    position = 0
    unclosed_until = 0  # no double quote before this position is closed, so none is scanned a second time
    while True:
        token = _QUOTE_OR_ASSIGNMENT.search(script, position)
        if token is None:
            return
        position = token.end()
        if token[0] == "PYTHONPATH=":
            yield position
        elif token[0] == '"' and position > unclosed_until:
            quoted = _INSIDE_DOUBLE_QUOTES.match(script, position)
            assert quoted is not None  # the pattern matches empty text too
            if script.startswith('"', quoted.end()):
                position = quoted.end() + 1
            else:
                unclosed_until = quoted.end()


@lru_cache(maxsize=MAX_FILES)
def _sha256(entry: Entry) -> str:
    """Hash an entry with SHA-256, because the guard has no BLAKE3."""
    digest = hashlib.sha256()
    for chunk in entry.chunks():
        digest.update(chunk)
    return digest.hexdigest()
