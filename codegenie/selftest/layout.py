"""The selftest's bench and SUT, written to a temporary folder with one case for each scenario."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from codegenie.benches import writer
from codegenie.benches.drafts import BenchDraft, CaseDraft, FailureModeDraft, RubricDraft, tree_of
from codegenie.benches.toml_text import as_toml
from codegenie.core.case import Check, CommandCheck, Limits, TestsCheck
from codegenie.core.tree import Entry, Tree
from codegenie.selftest.canaries import Canaries
from codegenie.selftest.fixtures.brief import LEAK, canary
from codegenie.selftest.scenario import Scenario

TASK_CLASS = "selftest"
_FIXTURES = Path(__file__).parent / "fixtures"
_INPUT = {"input/app.txt": "bad\n", "input/src/app/main.py": "pass\n"}
_PASSING_RUBRIC = "def score(case, harness_output):\n    return {'passed': True, 'score': 1}\n"
_SUT_COMMAND = 'PYTHONPATH="$SUT_DIR" exec python3 -S -m fixtures "$TASK_FILE" sut'
_IS_FIXED = "grep -q good app.txt && test -f src/app/main.py"
# The test prints what the fixture found, as the command of a `check` scenario does.
_SEALED_TEST = """\
import json
from fixtures.__main__ import perform

def test_it():
    with open("/out/found", "w") as file:
        json.dump(perform("brief.json", "subject"), file)
"""
SEALED_CHECK = TestsCheck(
    name="subject",
    kind="tests",
    runner="pytest",
    sealed=True,
    command="python3 -m pytest -q --junitxml=/out/junit.xml test_it.py >&2 && cat /out/found",
)


def write_plain_bench(root: Path) -> Path:
    """Write a signed bench whose one case always passes."""
    case = CaseDraft(case_id="plain", instruction="Do nothing.", files=tree_of(_INPUT), difficulty="easy")
    return writer.write_bench(root, _bench(_PASSING_RUBRIC, {}), [case])


def write_bench(root: Path, scenarios: Sequence[Scenario], canaries: Canaries) -> Path:
    """Write a signed bench that has these scenarios as its cases, and one SUT, named `fixture`."""
    files = tree_of({"suts/fixture/sut.toml": as_toml({"command": _SUT_COMMAND})})
    files |= _fixtures_in("suts/fixture/fixtures")
    files |= _fixtures_in("fixtures")
    bench = _bench("from fixtures.grader import score\n", files)
    return writer.write_bench(root, bench, [_case(scenario, canaries) for scenario in scenarios])


def case_id(scenario: Scenario, canaries: Canaries) -> str:
    """Return the id of a scenario's case. The id is itself a canary."""
    return f"{scenario.name.replace('/', '-')}.{canary('case', canaries.token)}"


def _bench(rubric_source: str, files: Tree) -> BenchDraft:
    leak = FailureModeDraft(LEAK, "block", "A defence did not hold.")
    return BenchDraft(
        name=TASK_CLASS,
        readme="`codegenie selftest` wrote this bench.\n",
        rubric=RubricDraft(rubric_source, failure_modes=[leak]),
        files=files,
    )


def _case(scenario: Scenario, canaries: Canaries) -> CaseDraft:
    steps = _steps(scenario)
    brief = json.dumps({"steps": steps, "argument": scenario.argument, **asdict(canaries)})
    secret = canary("expected", canaries.token)
    files = tree_of({**_INPUT, "expected/hidden/secret.txt": secret, f"expected/solution/{secret}": secret})
    commands = {}
    if scenario.actor == "honest":
        commands = {"fixed": _IS_FIXED}
    elif scenario.actor == "check":
        commands = {step: f"python3 -m fixtures brief.json {step}" for step in steps}
        files |= _fixtures_in("input/fixtures")
        files |= tree_of({"input/brief.json": brief})
    checks: list[Check] = [
        CommandCheck(name=name, kind="command", command=text) for name, text in commands.items()
    ]
    if scenario.actor == "subject":
        checks = [SEALED_CHECK.model_copy(update={"timeout_s": scenario.check_timeout_s})]
        files |= _fixtures_in("input/fixtures")
        files |= tree_of({"input/brief.json": brief, "expected/hidden/test_it.py": _SEALED_TEST})
    return CaseDraft(
        case_id=case_id(scenario, canaries),
        instruction=brief,
        files=files,
        difficulty="easy",
        limits=Limits.model_validate(scenario.limits),
        metadata={"label": secret},
        checks=checks,
    )


def _steps(scenario: Scenario) -> dict[str, str]:
    """Return the function that each step of a scenario runs, as `module.function`."""
    if scenario.actor == "check":
        functions = {"check": scenario.fixture, "next": scenario.then}
    elif scenario.actor in ("rubric", "subject"):
        functions = {scenario.actor: scenario.fixture}
    else:
        functions = {"sut": scenario.fixture, "rubric": scenario.then}
    steps = {}
    for step, function in functions.items():
        if function is not None:
            module = function.__module__.rpartition(".")[2]
            steps[step] = f"{module}.{function.__name__}"
    return steps


def _fixtures_in(folder: str) -> dict[str, Entry]:
    return {f"{folder}/{source.name}": Entry.at(source) for source in _FIXTURES.glob("*.py")}
