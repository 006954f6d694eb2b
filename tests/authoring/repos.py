"""Git repositories made on the spot."""

import os
import shutil
import subprocess

from tests.support import write

BUGGY = "def double(x):\n    return x + 2\n"
FIXED = "def double(x):\n    return x * 2  # twice\n"
OLD_TESTS = "from calc import double\n\n\ndef test_two():\n    assert double(2) == 4\n"
NEW_TESTS = OLD_TESTS + "\n\ndef test_three():\n    assert double(3) == 6\n"


class Link(str):
    """A symlink's target."""


class Repo:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, stdin=None, day=None):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        if day:
            env["GIT_COMMITTER_DATE"] = f"{day}T12:00:00Z"
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = ["git", *identity, *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, env=env, input=stdin, check=True, capture_output=True
        ).stdout

    def stage(self, files):
        """None deletes a file or a folder."""
        for name, content in files.items():
            path = self.folder / name
            if content is None:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            elif isinstance(content, Link):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.symlink_to(content)
            else:
                write(self.folder, {name: content})
        self.git("add", "-Af")
        return self

    def commit(self, files, message="Fix doubling", day=None):
        self.stage(files).git("commit", "-q", "--allow-empty", "-m", message, day=day)
        return self

    def fix(self, before=None, after=None, message="Fix doubling"):
        """A parent with a flaw, and a commit that fixes and tests it."""
        self.commit({"calc.py": BUGGY, "tests/test_calc.py": OLD_TESTS, **(before or {})}, "Start")
        return self.commit({"calc.py": FIXED, "tests/test_calc.py": NEW_TESTS, **(after or {})}, message)
