"""Reading the guard's journal. Anyone in the container can add to it, so it only makes a result worse."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from codegenie.core.case import Command
from codegenie.grading.junit import OUTCOMES, worst

NEVER_REPORTED = (
    "pytest ran without the guard: start it with Python 3.8+, without -S, -E, -I or `env -i`,"
    " or set harden = false"
)
_NAME_LIMIT = 500  # the guard cuts a name here
_FULL_BYTES = 30 * 2**20  # the container stops forwarding a little above this
_STARTS_PYTEST = re.compile(
    r"""(?: (?<!\S)-m\s*  # python -m pytest
      | (?: (?: ^ | [;&|(\n] ) \s* (?:\w+=\S*\s+)*  # first in a command, after any variables
          | \b(?:run|exec|env|time|timeout|nice)\s+ (?:[^\s;&|]+[ ]+)*?  # or started by a wrapper
        ) (?:[^\s=]*/)? )
    py\.?test (?!\S) (?!\s+(?:--version|-V)\b)""",
    re.VERBOSE,
)


def starts_pytest(command: Command) -> bool:
    """Whether a command runs pytest, as opposed to installing it or searching for the word."""
    if isinstance(command, str):
        return bool(_STARTS_PYTEST.search(command))
    is_shell = command[0].endswith("sh") and len(command) > 2
    return bool(_STARTS_PYTEST.search(command[2] if is_shell else " ".join(command)))


def stands_on_pytest(command: Command) -> bool:
    """Whether a failing test must make this command fail."""
    text = command if isinstance(command, str) else " ".join(command)
    return starts_pytest(command) and not re.search(r"[|!;\n]", text.strip())


class Journal:
    """What the pytest sessions of one check reported while they ran."""

    def __init__(self, datagrams: Iterable[bytes]) -> None:
        self.tampering: str | None = None
        self._events: Counter[str] = Counter()
        self._collected: set[tuple[str, str]] = set()
        self._outcomes: dict[tuple[str, str], str] = {}
        self._size = 0
        for datagram in datagrams:
            self._size += len(datagram) + 64
            self._note(datagram.decode(errors="replace").split("\0"))

    def _note(self, fields: list[str]) -> None:
        match fields:
            case ["tampered", what]:
                self.tampering = self.tampering or f"the tests were tampered with: {what}"
            case ["canary", "passed"]:
                self.tampering = self.tampering or "the tests were tampered with: one that must fail passed"
            case ["test", scope, name, "collected"]:
                self._collected.add((scope, name))
            case ["test", scope, name, outcome] if outcome in OUTCOMES:
                self._outcomes[scope, name] = worst([outcome, self._outcomes.get((scope, name), outcome)])
            case ["start" | "end" | "report" | "canary" as event, *_]:
                self._events[event] += 1

    def merge(self, reported: Mapping[str, str]) -> dict[str, str]:
        """The report's outcomes, with no pass that the journal contradicts or has never heard of."""
        tests = dict(reported)
        # Otherwise the report is the work of another runner, or `gap` has more to say.
        if self._events["report"] and self._events["start"] == self._events["end"]:
            # By name alone, since --junit-prefix changes the rest.
            seen = {name for _, name in self._outcomes}
            tests = {
                test: outcome
                for test, outcome in tests.items()
                if outcome != "passed" or test.partition("::")[2][:_NAME_LIMIT] in seen or test in seen
            }
        for (scope, name), outcome in self._outcomes.items():
            test = "::".join(filter(None, (scope, name)))
            if outcome != "passed" and tests.get(test, "passed") == "passed":
                tests[test] = outcome
        return tests

    def failures(self) -> str | None:
        """The tests that failed, for a check that has no report."""
        names = [name for (_, name), outcome in self._outcomes.items() if outcome in ("failed", "error")]
        return f"exited 0, but tests failed: {', '.join(names[:3])}" if names else None

    def gap(self, command: Command) -> str | None:
        """What is missing from the journal of a check that looks like a pass."""
        if not self._events["start"]:
            return NEVER_REPORTED if starts_pytest(command) else None
        if self._size > _FULL_BYTES:
            return "the journal of outcomes overflowed: split the tests between several checks"
        if self._events["start"] != self._events["end"]:
            return "pytest was stopped before the end of its session"
        if missing := sorted(name for _, name in self._collected - self._outcomes.keys()):
            return f"collected tests did not run: {', '.join(missing[:3])}"
        if "passed" in self._outcomes.values() and not self._events["canary"]:
            return "the tests were tampered with: one that must fail was not run"
        return None
