"""Which of a case's commands are its suite, and how they run as they were submitted."""

from dataclasses import replace

from codegenie.benches.cases import Case
from codegenie.core.case import BenchCase, CommandCheck, RunCheck, TestsCheck

_VISIBLE = "$TEST_COMMAND"
_UNSHIELDED = {"harden": False, "protect": (), "expect": (), "ignore": (), "only_expected": False}
_UNSHIELDED |= {"sealed": False, "prepares_subject": False}


def is_from_a_commit(spec: BenchCase) -> bool:
    """Whether a case was made from a commit, so that its hidden files are that commit's own tests."""
    return bool(spec.commit_sha)


def suite_of(spec: BenchCase) -> list[RunCheck]:
    """Return the `tests` checks and the visible suite. In a case with neither, every command counts."""
    commands = _commands(spec)
    suite = [check for check in commands if isinstance(check, TestsCheck) or check.name == _VISIBLE]
    return suite or commands


def as_submitted(case: Case) -> Case:
    """Return a case whose checks run the suite, with nothing to shield them from the answer.

    An earlier check stays even if it is no part of the suite, since it may build what the suite needs.
    """
    commands = _commands(case.spec)
    suite = suite_of(case.spec)
    while commands and commands[-1] not in suite:
        commands.pop()
    spec = case.spec.model_copy(update={"checks": tuple(_unshielded(check) for check in commands)})
    return replace(case, spec=spec, hidden={}, expected={})


def _commands(spec: BenchCase) -> list[RunCheck]:
    """Return the checks with a command, and then the visible suite, which a commit's check already is."""
    commands: list[RunCheck] = [check for check in spec.checks if isinstance(check, RunCheck)]
    visible = spec.env.get("TEST_COMMAND", "").strip()
    if not visible or is_from_a_commit(spec):
        return commands
    timeout_s = max((check.timeout_s for check in commands), default=0)
    check = CommandCheck(name=_VISIBLE, kind="command", command=visible)
    return [*commands, check.model_copy(update={"timeout_s": max(timeout_s, check.timeout_s)})]


def _unshielded(check: RunCheck) -> RunCheck:
    own_keys = _UNSHIELDED.keys() & type(check).model_fields.keys()
    return check.model_copy(update={key: _UNSHIELDED[key] for key in own_keys})
