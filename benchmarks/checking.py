"""What checking an answer costs: on a real project's suite, and on tests that do nothing."""

import hashlib
import subprocess
import sys
import tarfile
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from benchmarks.timing import Ratio, timed
from codegenie.benches.bench import load_bench
from codegenie.benches.cases import Case
from codegenie.benches.catalog import BUNDLED
from codegenie.benches.drafts import BenchDraft, CaseDraft, tree_of
from codegenie.benches.requirements import read_pins
from codegenie.benches.writer import write_bench
from codegenie.core.case import Limits, TestsCheck
from codegenie.core.tree import Entry, below
from codegenie.grading import workspace
from codegenie.grading.checks import run_checks
from codegenie.grading.values import CheckResult
from codegenie.runner import Runner
from codegenie.sandbox.assets import user_cache
from codegenie.sandbox.base import DEFAULT_IMAGE
from codegenie.sandbox.containers import ContainerSandbox

RELEASE = "jinja2-3.1.6"
RELEASE_SHA256 = "0137fb05990d35f1275a587e9aee6d56da821fc83491a0fb838183be43f66d6d"
PYTEST = "python -m pytest -q --junitxml=$OUT_DIR/junit.xml"
TRIVIAL_TESTS = 200
BUNDLED_CASES = "002*,012*,017*"

_INSTALL = 'python -m pip install --quiet --no-index --no-deps "$WHEELHOUSE"/*.whl'
_EDITED = "src/jinja2/filters.py"
_CLOCKED = f"start=$(date +%s%N); {PYTEST} && echo $(($(date +%s%N) - start)) >&2"
_DOCKERFILE = f"""\
FROM {{image}}
COPY wheels /wheels
RUN WHEELHOUSE=/wheels; {_INSTALL} --root-user-action=ignore
COPY repo /repo
WORKDIR /repo
ENV PYTHONPATH=src OUT_DIR=/out
"""


def checks(rounds: int) -> Iterator[Ratio]:
    """Measure both costs, after one round of each that is not counted."""
    with Runner() as runner, tempfile.TemporaryDirectory() as scratch:
        bench = BenchDraft(name="checking", readme="The cases of a benchmark.\n")
        drafts = [_real_case(), _trivial_case("guarded", harden=True), _trivial_case("plain", harden=False)]
        written = load_bench(write_bench(Path(scratch, "bench"), bench, drafts))
        runner.sandbox.prepare(DEFAULT_IMAGE)
        cases = {case.id: runner.environments.set_up(case, Limits()) for case in written.cases}

        with _prepared_image(runner, cases["real"], Path(scratch, "context")) as image:
            plain = ["docker", "run", "--rm", "--network", "none", "--cpus", 1, image, "sh", "-c", PYTEST]
            pairs = []
            for _ in range(2 * rounds + 1):
                seconds, result = _check(runner, cases["real"])
                pairs.append((seconds, timed(plain, Path(scratch)).seconds))
        yield Ratio(f"checking {len(result.tests)} real tests / docker run", "s", pairs[1:], "at most 1.25x")

        pairs = []
        for _ in range(3 * rounds + 1):
            pairs.append((_pytest_seconds(runner, cases["guarded"]), _pytest_seconds(runner, cases["plain"])))
        yield Ratio(f"{TRIVIAL_TESTS} trivial tests, guarded / plain", "s", pairs[1:], "")


def sealed(rounds: int) -> Iterator[Ratio]:
    """Check the reference fixes of some bundled cases, with their tests sealed and under the guard."""
    cases = load_bench(BUNDLED / "vuln-remediation").select([BUNDLED_CASES])
    with Runner() as runner:
        for case in cases:
            ready = runner.environments.set_up(case, Limits())
            guarded = _unsealed(ready)
            pairs = [(_check(runner, ready)[0], _check(runner, guarded)[0]) for _ in range(rounds + 1)]
            yield Ratio(f"{case.id}, sealed / guarded", "s", pairs[1:], "at most 1.6x")


def _unsealed(case: Case) -> Case:
    """Put a case's tests under the guard. Its other check is the build."""
    checks = []
    for check in case.spec.checks:
        key = "sealed" if isinstance(check, TestsCheck) else "prepares_subject"
        checks.append(check.model_copy(update={key: False}))
    return replace(case, spec=case.spec.model_copy(update={"checks": tuple(checks)}))


def _check(runner: Runner, case: Case) -> tuple[float, CheckResult]:
    """Time the check of the reference fix, until its container is gone."""
    started = time.perf_counter()
    final = workspace.apply(case.input, below(case.expected, "solution"))
    results = run_checks(runner.sandbox, case, Limits(), final, workspace.changes(case.input, final))
    runner.sandbox.settle()
    seconds = time.perf_counter() - started
    result = results["tests"]
    if not result.passed or (result.assurance != "open") == (case.id == "plain"):
        raise RuntimeError(f"The check of {case.id} did not go as it should: {result.reason}")
    return seconds, result


def _pytest_seconds(runner: Runner, case: Case) -> float:
    """Return the time of pytest alone, since its container would hide what the guard adds."""
    _, result = _check(runner, case)
    return int(result.stderr.split()[-1]) / 1e9


def _real_case() -> CaseDraft:
    """Make a case of Jinja's release, with all its tests protected and a fix that edits one module."""
    sources = _release_files()
    files = {f"input/{path}": content for path, content in sources.items()}
    files[f"expected/solution/{_EDITED}"] = sources[_EDITED] + b"# This is the fix.\n"
    return CaseDraft(
        case_id="real",
        instruction="Edit a module.",
        files=tree_of(files),
        wheels=read_pins(Path(__file__).with_name("jinja.pins")),
        setup=_INSTALL,
        git=True,
        env={"PYTHONPATH": "src"},
        checks=[
            TestsCheck(
                name="tests", kind="tests", runner="pytest", command=PYTEST, protect=("tests",), timeout_s=600
            )
        ],
    )


def _trivial_case(case_id: str, *, harden: bool) -> CaseDraft:
    tests = [f"def test_{number}():\n    assert app.VALUE == 1\n" for number in range(TRIVIAL_TESTS)]
    files = {
        "input/app.py": "VALUE = 0\n",
        "expected/solution/app.py": "VALUE = 1\n",
        "expected/hidden/test_app.py": "\n".join(["import app", *tests]),
    }
    check = TestsCheck(name="tests", kind="tests", runner="pytest", command=_CLOCKED, harden=harden)
    return CaseDraft(case_id=case_id, instruction="Set the value.", files=tree_of(files), checks=[check])


def _release_files() -> dict[str, bytes]:
    """Read the source release, which is downloaded once into the user's cache."""
    folder = user_cache() / "benchmarks"
    archive = folder / f"{RELEASE}.tar.gz"
    if not archive.exists():
        folder.mkdir(parents=True, exist_ok=True)
        pin = folder / "release.txt"
        pin.write_text(f"{RELEASE.replace('-', '==')} --hash=sha256:{RELEASE_SHA256}\n")
        options = ["--quiet", "--no-deps", "--no-binary", "jinja2", "--require-hashes", "-r", pin]
        timed([sys.executable, "-m", "pip", "download", *options], folder)
    if hashlib.sha256(archive.read_bytes()).hexdigest() != RELEASE_SHA256:
        raise RuntimeError(f"{archive} is not the pinned release. Remove it, and run again.")
    files = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            content = tar.extractfile(member)
            if content:
                files[member.name.removeprefix(f"{RELEASE}/")] = content.read()
    return files


@contextmanager
def _prepared_image(runner: Runner, case: Case, context: Path) -> Iterator[str]:
    """Build an image that holds the case's dependencies and its fixed workspace, and remove it afterwards."""
    sandbox = runner.sandbox
    assert isinstance(sandbox, ContainerSandbox)
    fixed = workspace.apply(case.input, below(case.expected, "solution"))
    wheels = sandbox.wheelhouse(case.spec.wheels, DEFAULT_IMAGE)
    files = {f"repo/{path}": entry for path, entry in fixed.items() if entry.kind == "file"}
    files |= {f"wheels/{name}": entry for name, entry in wheels.items()}
    files["Dockerfile"] = Entry.of(
        _DOCKERFILE.format(image=sandbox.images.recipe(DEFAULT_IMAGE).tag).encode()
    )
    for path, entry in files.items():
        (context / path).parent.mkdir(parents=True, exist_ok=True)
        (context / path).write_bytes(entry.read())
    tag = f"benchmark-codegenie:{uuid.uuid4().hex}"
    timed(["docker", "build", "--quiet", "--network", "none", "--tag", tag, "."], context)
    try:
        yield tag
    finally:
        subprocess.run(["docker", "image", "rm", tag], capture_output=True, check=False)
