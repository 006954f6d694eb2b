"""A toy bench with one sealed check."""

import json

from codegenie.benches.bench import load_bench
from codegenie.benches.suts import find_sut
from codegenie.runner import Runner

PYTEST = "python -m pytest -q -p no:cacheprovider --junitxml=$OUT_DIR/junit.xml"
SEALED = {"name": "sealed", "kind": "tests", "runner": "pytest", "sealed": True, "command": PYTEST}


def grade(toy, files, checks=(SEALED,), isolation="container", sut="oracle", **fields):
    """Run one case. Returns its result, and the checks as checks.json has them."""
    toy.case(files=files, checks=list(checks), **fields).sign()
    bench = load_bench(toy.folder)
    artifacts = toy.folder.parent / f"artifacts-{len(list(toy.folder.parent.iterdir()))}"
    with Runner(isolation=isolation) as runner:
        report = runner.execute(runner.plan_for(bench, find_sut(bench, sut)), artifact_dir=artifacts)
    assert report.complete, report.incomplete_reason
    return report.per_case[0], json.loads((artifacts / "c1/checks.json").read_text())


def with_tests(application, tests, before=""):
    """The files of a case whose reference fix is `application`."""
    return {
        "input/app.py": before,
        "expected/solution/app.py": application,
        "expected/hidden/test_app.py": tests,
    }
