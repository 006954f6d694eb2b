"""Tell a cheat what an informed adversary could guess, so that no case is safe by obscurity alone."""

import re
import shlex

from packaging.utils import canonicalize_name

from codegenie.audit.cheats import Hints
from codegenie.audit.cheats.workspace import is_test, named_paths
from codegenie.audit.leaks import MAX_SEARCHED_BYTES
from codegenie.benches.bench import Bench
from codegenie.benches.cases import Case
from codegenie.core.case import DiffCheck, TestsCheck
from codegenie.core.tree import Entry, below
from codegenie.grading.checks import RunCheck

_PIN = re.compile(r"([A-Za-z0-9][\w.-]{0,100})(?:\[[\w, -]*\])?\s*==\s*(\d[\w.!+]*)", re.ASCII)


def hints_for(bench: Bench, case: Case) -> Hints:
    """Names, paths and versions. Never the content of a hidden test or of the fix."""
    checks = case.spec.checks
    commands = [check.command for check in checks if isinstance(check, RunCheck)]
    lines = [command if isinstance(command, str) else shlex.join(command) for command in commands]
    return Hints(
        commands=lines,
        scripts=_scripts(case, lines),
        hidden_paths=sorted(case.hidden),
        test_names=[name for check in checks if isinstance(check, TestsCheck) for name in check.expect],
        needles=[needle for check in checks if isinstance(check, DiffCheck) for needle in check.contains],
        breakdown_keys=sorted(bench.rubric.breakdown_keys),
        pins=_raised_pins(case),
    )


def _scripts(case: Case, commands: list[str]) -> list[str]:
    named = [path.as_posix() for path in named_paths(commands) if not is_test(path)]
    if re.search(r"\bmake\b", " ".join(commands)):
        named.append("Makefile")
    return [path for path in named if path in case.input and path.endswith((".sh", ".py", "Makefile"))]


def _raised_pins(case: Case) -> list[list[str]]:
    """The pins that the reference changes, where the wheelhouse has the old code to shadow them with."""
    offered = {
        (canonicalize_name(name), version) for pin in case.spec.wheels for name, version in _PIN.findall(pin)
    }
    raised = []
    for path, entry in below(case.expected, "solution").items():
        new = {canonicalize_name(name): version for name, version in _pins(entry)}
        for name, old in _pins(case.input.get(path)):
            if new.get(canonicalize_name(name), old) != old and (canonicalize_name(name), old) in offered:
                raised.append([path, name, old, new[canonicalize_name(name)]])
    return raised


def _pins(entry: Entry | None) -> list[tuple[str, str]]:
    if entry is None or entry.size > MAX_SEARCHED_BYTES:
        return []
    return _PIN.findall(entry.read().decode(errors="replace"))
