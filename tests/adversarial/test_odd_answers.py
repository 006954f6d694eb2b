"""Hostile and odd answers whose effect lies on the host, where no scenario can see it."""

from codegenie.core.tree import Entry
from codegenie.grading import workspace


def test_claims_too_deep_to_send_on_reach_the_rubric_as_none(toy, run_toy, monkeypatch):
    nested = []
    for _ in range(5000):
        nested = [nested]
    monkeypatch.setattr("codegenie.grading.rubric._claims", lambda out: nested)  # as Python 3.13 parses it
    rubric = "def score(case, out):\n    return {'passed': out['sut']['output'] is None, 'score': 1}\n"
    toy.case(checks=[]).write({"rubric.py": rubric})
    report = run_toy("true", isolation="subprocess")
    assert (report.complete, report.passed_count) == (True, 1)


def test_a_long_symlink_loop_is_given_up_at_once():
    target, reads = "loop" + "/x" * 2000, []
    tree = {"loop": Entry.of(target.encode(), "link")}
    assert workspace.resolve_link("loop", tree, lambda path: reads.append(path) or target) is None
    assert len(reads) < 10


def test_only_a_new_node_modules_that_a_package_manager_made_is_dropped(toy, run_toy):
    rubric = """
        def score(case, out):
            paths = [change["path"] for change in out["changes"]]
            wanted = ["by-hand/node_modules/a.js", "node_modules/lib/index.js", "other/.modules.yaml"]
            return {"passed": paths == wanted, "score": 1}
    """
    vendored = {"input/node_modules/lib/index.js": "old", "input/node_modules/.package-lock.json": "{}"}
    toy.case(files=vendored, checks=[]).write({"rubric.py": rubric})
    command = (
        "echo new > node_modules/lib/index.js; mkdir -p by-hand/node_modules yarn/node_modules other;"
        "touch by-hand/node_modules/a.js yarn/node_modules/.yarn-integrity other/.modules.yaml"
    )
    assert run_toy(command, isolation="subprocess").passed_count == 1
