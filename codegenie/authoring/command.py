"""Turning the author's test command into a case's runner, variables, check and $TEST_COMMAND.

What is concluded here from the command's text is written to case.toml, and is tried before the case is kept.
"""

import posixpath
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from codegenie.core.case import Runner
from codegenie.core.tree import Tree, folders

PYTHON_RUNNERS = ("pytest", "unittest")

# The start of a command, with any variables and wrappers that come before its program.
_START = r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+|(?:env|exec|time|xvfb-run|timeout \S+|\w+ run)\s+)*"
_PYTEST = re.compile(rf"{_START}(?:\S*/)?py\.?test(?![^\s;&|)])|\s-m\s*pytest\b")
_OTHER_RUNNERS: dict[Runner, re.Pattern[str]] = {
    "unittest": re.compile(r"\s-m\s*unittest\b"),
    "cargo": re.compile(r"\bcargo(\s+[+-]\S+)*\s+test\b"),
    "go": re.compile(r"\bgo\s+test\b"),
    "tap": re.compile(r"\bnode(\s+-\S+)*\s+--test(?!\S)|\bbats\b|[\s=-]tap\b"),
}
_PYTEST_REPORT = re.compile(r"\s+--junit-?xml(=|\s+)\S+")
_WRITE_REPORT = "--junitxml=$OUT_DIR/junit.xml"
# A module that cannot be imported, or -x in the project's settings, must not hide the other outcomes.
_KEEP_GOING = "--continue-on-collection-errors --maxfail=0"
# After a comment, a bare `--` or the end of a subshell, an added word would be no option of the runner.
_TAKES_NO_MORE_OPTIONS = re.compile(r"\s(#|--\s)|\)$")
_SEPARATOR = re.compile(r"[;&|\n]")
_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")
_TAKES_A_PATH = ("-c", "-m", "-k", "-p", "--cov", "--ignore", "--deselect", "--rootdir", "--confcutdir")
_LITERAL_ASSIGNMENT = re.compile(r"""([A-Za-z_]\w*)=([\w./:,+=-]*|'[^']*'|"[^"$`\\]*")\s+""")


@dataclass(frozen=True)
class Suite:
    """How a project's tests are run. `env` holds the variables that the author's command began with."""

    command: str
    runner: Runner
    env: Mapping[str, str]

    @classmethod
    def of(cls, test_cmd: str, runner: Runner | None = None) -> "Suite":
        """Read the author's command. Unless `runner` is given, it follows from the program that is run."""
        command = test_cmd.strip()
        env = {}
        # In a script, an assignment holds for its first command alone, so it has to stay where it is.
        while not _SEPARATOR.search(command):
            assignment = _LITERAL_ASSIGNMENT.match(command)
            if assignment is None:
                break
            env[assignment[1]] = "".join(shlex.split(assignment[2]))
            command = command[assignment.end() :]
        return cls(command, runner or _runner_of(command), env)

    @property
    def takes_pytest_options(self) -> bool:
        """Whether words that are added to the command go to pytest."""
        return self.runner == "pytest" and _ends_in(_PYTEST, self.command)

    def narrowed(self, tests: Sequence[str], paths: Collection[str]) -> "Suite | None":
        """Return a suite of only these files or ids, in place of any of the project's `paths` that it names.

        None means that the command cannot be told which tests to run.
        """
        if not tests or not self.takes_pytest_options or _SEPARATOR.search(self.command):
            return None
        words = _WORD.findall(self.command)
        own_paths = {*paths, "."}
        kept = words[:1]
        for previous, word in pairwise(words):
            names_tests = posixpath.normpath(word.strip("'\"").partition("::")[0]) in own_paths
            if not names_tests or previous in _TAKES_A_PATH:
                kept.append(word)
        return replace(self, command=" ".join([*kept, shlex.join(tests)]))

    def check_command(self, removed_tests: Sequence[str] = ()) -> str:
        """Return the command that runs and reports every test, but for those that the commit removes."""
        command = self._reporting_command()
        if removed_tests:
            return shlex.join(["rm", "-f", "--", *removed_tests]) + "\n" + command
        return command

    @property
    def check_env(self) -> dict[str, str]:
        """The variables that make pytest report, where a script such as `make test` starts it."""
        if self.runner != "pytest" or "OUT_DIR" in self._reporting_command():
            return {}
        given = self.env.get("PYTEST_ADDOPTS", "")
        return {"PYTEST_ADDOPTS": f"{given} {_WRITE_REPORT} {_KEEP_GOING}".strip()}

    def visible_command(self, start: Tree, hidden: Tree) -> str:
        """Return the command for the SUT, which names no test that only the hidden files hold."""
        command = self.command
        if self.runner == "pytest":
            command = _PYTEST_REPORT.sub("", command)
        absent = {*hidden, *folders(hidden)} - {*start, *folders(start)}

        def visible(word: re.Match[str]) -> str:
            path, separator, _ = word[1].strip("'\"").partition("::")
            path = path.removeprefix("./").removesuffix("/")
            if path in absent:
                return ""
            if separator and path in hidden:
                return f" {shlex.quote(path)}"
            return word[0]

        if self.runner in PYTHON_RUNNERS:  # These find the other tests by themselves.
            return re.sub(r"""[ \t]+('[^']*'|"[^"]*"|[^\s;&|)]+)""", visible, command)
        return command

    def _reporting_command(self) -> str:
        command = self.command
        if self.takes_pytest_options:
            if not _PYTEST_REPORT.search(command):
                command += f" {_WRITE_REPORT}"
            if _KEEP_GOING not in command:
                command += f" {_KEEP_GOING}"
        elif self.runner == "unittest" and _ends_in(_OTHER_RUNNERS["unittest"], command):
            command += " -v"
        elif self.runner == "cargo":
            command = _with_option(command, _OTHER_RUNNERS["cargo"], "--no-fail-fast")
        elif self.runner == "go":
            command = _with_option(command, _OTHER_RUNNERS["go"], "-json")
        elif self.runner == "tap" and "--test-reporter" not in command:
            command = _with_option(command, re.compile(r"\s--test(?!\S)"), "--test-reporter=tap")
        return command


def _runner_of(command: str) -> Runner:
    if _PYTEST.search(command):
        return "pytest"
    if "OUT_DIR" not in command:  # A command that writes a report is taken at its word.
        for runner, pattern in _OTHER_RUNNERS.items():
            if pattern.search(command):
                return runner
    return "junit"


def _ends_in(program: re.Pattern[str], command: str) -> bool:
    """Say whether words that are added to a command become options of this program."""
    last_command = _SEPARATOR.split(command)[-1]
    return bool(program.search(last_command)) and not _TAKES_NO_MORE_OPTIONS.search(command)


def _with_option(command: str, program: re.Pattern[str], option: str) -> str:
    if option in command.split():
        return command
    return program.sub(lambda found: f"{found[0]} {option}", command)
