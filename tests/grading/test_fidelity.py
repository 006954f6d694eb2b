"""The checks and the rubric see the workspace as the SUT left it."""

from dataclasses import replace

import pytest

from codegenie.core.tree import Entry
from codegenie.grading import workspace

MAKEFILE = (
    b"out/app: app.src\n\tmkdir -p out; cp app.src out/app\n"
    b"site: app.src\n\tmkdir -p site; cp app.src site; touch site\n"
)
LATER = "sleep 0.05"
# What the SUT does, and what must then hold in the checks.
SCENES = {
    "file-mode": ("chmod 600 app.src", "test $(stat -c %a app.src) = 600"),
    "folder-mode": ("chmod 700 lib", "test $(stat -c %a lib) = 700"),
    "mode-of-a-folder-with-hidden-files": (
        "chmod 510 tests",
        "test $(stat -c %a tests) = 510 && cat tests/h",
    ),
    "locked-folder-with-hidden-files": ("chmod 0 tests", "cat tests/h"),
    "empty-folder": ("mkdir -p logs/old; rm lib/a", "test -d logs/old -a -d lib"),
    "removed-folder": ("rm -r lib", "test ! -e lib"),
    "links": ("ln -s lib/a good; ln -s absent/x dangling", "test -f good -a -L dangling"),
    "unsafe-links": (
        "ln -s tests/h a; ln -s tests b; ln -s . c; ln -s ../x d; ln -s /etc/passwd e",
        "test ! -L a -a ! -L b -a ! -L c -a ! -L d -a ! -L e",
    ),
    "edit-after-build": (f"make; {LATER}; echo new > app.src", "make && grep new out/app"),
    "edit-after-building-a-folder": (
        f"make site; {LATER}; echo new > app.src",
        "make site && grep new site/*",
    ),
    "build-after-edit": (f"echo new > app.src; {LATER}; make", "make -q"),
    "mode-alone-keeps-the-time": (f"make; {LATER}; chmod 600 app.src", "make -q"),
    "input-is-equally-old": ("mv lib/a moved", "test ! moved -nt app.src -a ! moved -ot app.src"),
    "hidden-and-protected-files-are-new": ("touch -t 240001010000 x", "test tests/h -nt x -a tests/v -nt x"),
}
RUBRIC = """
    import os, pathlib

    def score(case, out):
        files = [path for path in pathlib.Path(out["workspace_path"]).rglob("*") if path.is_file()]
        seen = {path.name: (path.read_text(), path.stat().st_mode & 0o777) for path in files}
        locked = seen == {"a": ("a", 0o400), "app.txt": ("bad\\n", 0o640)}
        return {"passed": locked and not out["changes"] and not out["diff"], "score": 1}
"""


@pytest.mark.parametrize("isolation", ["subprocess", pytest.param("container", marks=pytest.mark.docker)])
def test_the_checks_see_what_the_sut_left(toy, cli, isolation):
    files = {"input/app.src": "old", "input/lib/a": "a", "input/tests/v": "v", "expected/hidden/tests/h": "h"}
    for name, (steps, holds) in SCENES.items():
        check = {"name": "holds", "kind": "command", "command": holds, "protect": ["tests/v"]}
        toy.case(name, files | {"input/Makefile": MAKEFILE}, instruction=steps, checks=[check])
    toy.without_rubric().sign()
    cases = cli("run", "--sut-cmd", "sh -e $TASK_FILE", "--isolation", isolation).cases
    assert {name: case["reason"] for name, case in cases.items()} == dict.fromkeys(SCENES)


@pytest.mark.docker
def test_the_rubric_can_read_what_the_sut_locked_and_a_mode_is_no_change(toy, run_toy):
    toy.case(files={"input/lib/a": "a", "input/app.txt": "bad\n"}, checks=[]).write({"rubric.py": RUBRIC})
    assert run_toy("chmod 0 lib/a lib; chmod 640 app.txt", isolation="container").passed_count == 1


def test_an_answers_ranks_follow_those_of_the_tree_that_it_changed():
    file = Entry.of(b"")
    base = {"input": file, "built": replace(file, written=7), "private": replace(file, written=3)}
    delta = {"new": replace(file, written=1), "moved": replace(file, written=-7)}
    final = workspace.apply(base, delta | {"private": replace(file, mode=0o600)})
    ranks = {path: entry.written for path, entry in final.items()}
    assert ranks == {"input": None, "built": 7, "private": 3, "new": 8, "moved": 0}
    assert final["private"].mode == 0o600
