"""Reading the guard's journal. Anyone in the container can add to it, so it only makes a result worse."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from codegenie.core.case import Command
from codegenie.grading.junit import OUTCOMES, full_name, worst
from codegenie.sandbox.frames import DATAGRAM_OVERHEAD_BYTES

NEVER_REPORTED = (
    "pytest ran without the guard: start it with Python 3.8+, without -S, -E, -I or `env -i`,"
    " or set harden = false"
)
_TAMPERED = "the tests were tampered with"
_CANARY = "the canary, a planted test that must fail,"
_NAME_LIMIT = 500  # the guard cuts a name here
_FULL_BYTES = 30 * 2**20  # the container stops forwarding a little above this

# A command is read word by word. One pattern for all of it would take quadratic time or worse.
_GAP_AND_WORD = re.compile(r"(\s*)(\S+)")
_SEPARATORS = (";", "&", "|", "(")
_ASSIGNMENT = re.compile(r"\w+=")
_ASSIGNMENT_AFTER_SEPARATOR = re.compile(r"[;&|(]\w+=")
_WRAPPER = re.compile(r"\b(?:run|exec|env|time|timeout|nice)$")
_PYTEST = re.compile(r"py\.?test$")
_VERSION_OPTION = re.compile(r"(?:--version|-V)\b")


def starts_pytest(command: Command) -> bool:
    """Tell whether a command runs pytest, as opposed to installing it or searching for the word."""
    if isinstance(command, str):
        return _script_starts_pytest(command)
    is_shell = command[0].endswith("sh") and len(command) > 2
    if is_shell:
        return _script_starts_pytest(command[2])
    return _script_starts_pytest(" ".join(command))


def stands_on_pytest(command: Command) -> bool:
    """Tell whether a failing test must make this command fail."""
    text = command
    if not isinstance(text, str):
        text = " ".join(text)
    may_hide_a_failure = re.search(r"[|!;\n]", text.strip()) is not None
    return starts_pytest(command) and not may_hide_a_failure


def _script_starts_pytest(script: str) -> bool:
    pairs = _GAP_AND_WORD.findall(script.rstrip())
    words = ["", *(word for _, word in pairs), ""]
    is_first = True  # the word is the first of a command, after any variables
    is_wrapped = False  # the word is an argument of a wrapper, such as `timeout`
    for index, (gap, word) in enumerate(pairs):
        previous = words[index]
        following = words[index + 2]
        if index > 0:
            is_first = "\n" in gap or _command_may_follow(previous, is_first)
            is_wrapped = _wrapper_reaches_past(previous, gap, is_wrapped)
        name = _PYTEST.search(word)
        if name is None or _VERSION_OPTION.match(following):
            continue
        before_name = word[: name.start()]
        is_module = before_name == "-m" or (before_name == "" and previous == "-m")
        if is_module or _leads_to_program(before_name, is_first or is_wrapped):
            return True
    return False


def _command_may_follow(word: str, is_first: bool) -> bool:
    if word.endswith(_SEPARATORS) or _ASSIGNMENT_AFTER_SEPARATOR.search(word):
        return True
    return is_first and _ASSIGNMENT.match(word) is not None


def _wrapper_reaches_past(word: str, gap_after: str, is_wrapped: bool) -> bool:
    if _WRAPPER.search(word):
        return True
    ends_the_command = any(separator in word for separator in ";&|") or set(gap_after) != {" "}
    return is_wrapped and not ends_the_command


def _leads_to_program(start_of_word: str, program_expected: bool) -> bool:
    """Tell whether the rest of a word names a program: after nothing, a separator or a program's folder."""
    if start_of_word == "":
        return program_expected
    if not start_of_word.endswith("/"):
        return start_of_word.endswith(_SEPARATORS)
    _, equals_sign, folder = start_of_word.rpartition("=")
    if any(separator in folder for separator in _SEPARATORS):
        return True
    return program_expected and not equals_sign


class Journal:
    """What the pytest sessions of one check reported while they ran."""

    def __init__(self, datagrams: Iterable[bytes]) -> None:
        self.tampering: str | None = None  # the first sign of it
        self._events: Counter[str] = Counter()
        self._collected: set[tuple[str, str]] = set()
        self._outcomes: dict[tuple[str, str], str] = {}  # by the test's scope and name
        self._size = 0
        for datagram in datagrams:
            self._size += len(datagram) + DATAGRAM_OVERHEAD_BYTES
            self._note(datagram.decode(errors="replace").split("\0"))

    def merge(self, reported: Mapping[str, str]) -> dict[str, str]:
        """Return the report's outcomes, with no pass that the journal contradicts or has never heard of."""
        tests = dict(reported)
        # Otherwise the report is the work of another runner, or `gap` has more to say.
        if self._events["report"] and self._every_session_ended():
            tests = self._without_unknown_passes(tests)
        for (scope, name), outcome in self._outcomes.items():
            test = full_name(scope, name)
            if outcome != "passed" and tests.get(test, "passed") == "passed":
                tests[test] = outcome
        return tests

    def failures(self) -> str | None:
        """Name the tests that failed, for a check that has no report."""
        names = [name for (_, name), outcome in self._outcomes.items() if outcome in ("failed", "error")]
        if not names:
            return None
        return f"exited 0, but tests failed: {', '.join(names[:3])}"

    def gap(self, command: Command) -> str | None:
        """Say what is missing from the journal of a check that looks like a pass."""
        if not self._events["start"]:
            if starts_pytest(command):
                return NEVER_REPORTED
            return None
        if self._size > _FULL_BYTES:
            return "the journal of outcomes overflowed: split the tests between several checks"
        if not self._every_session_ended():
            return "pytest was stopped before the end of its session"
        never_run = sorted(name for _, name in self._collected - self._outcomes.keys())
        if never_run:
            return f"collected tests did not run: {', '.join(never_run[:3])}"
        if "passed" in self._outcomes.values() and not self._events["canary"]:
            return f"{_TAMPERED}: {_CANARY} was not run"
        return None

    def _note(self, fields: list[str]) -> None:
        match fields:
            case ["tampered", what]:
                self._note_tampering(what)
            case ["canary", "passed"]:
                self._note_tampering(f"{_CANARY} was reported as passed")
            case ["test", scope, name, "collected"]:
                self._collected.add((scope, name))
            case ["test", scope, name, outcome] if outcome in OUTCOMES:
                earlier = self._outcomes.get((scope, name), "passed")
                self._outcomes[scope, name] = worst([earlier, outcome])
            case ["start" | "end" | "report" | "canary" as event, *_]:
                self._events[event] += 1

    def _note_tampering(self, what: str) -> None:
        if self.tampering is None:
            self.tampering = f"{_TAMPERED}: {what}"

    def _every_session_ended(self) -> bool:
        return self._events["start"] == self._events["end"]

    def _without_unknown_passes(self, tests: Mapping[str, str]) -> dict[str, str]:
        # Tests are matched by name alone, since --junit-prefix changes the rest.
        journalled = {name for _, name in self._outcomes}
        kept = {}
        for test, outcome in tests.items():
            name = test.partition("::")[2][:_NAME_LIMIT]
            if outcome != "passed" or name in journalled or test in journalled:
                kept[test] = outcome
        return kept
