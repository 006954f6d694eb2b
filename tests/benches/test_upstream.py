"""Cases that point at source releases, and hold none of their code."""

import json
import shutil

import pytest
import tomlkit

from codegenie.sandbox import releases

TRUSTED = ("--isolation", "subprocess")
FILLER = "same\n" * 10
OLD = {"app.txt": f"bad\n{FILLER}old\n", "NEWS": "1\n"}
NEW = {"app.txt": f"good\n{FILLER}unrelated\n", "NEWS": "2\n", "check.sh": "grep -q good app.txt\n"}
CHECK = {"name": "fixed", "kind": "command", "command": "sh check.sh && grep -q old app.txt"}


@pytest.fixture
def pointing(toy, registry):
    """Writes the case c1. Its argument changes the entry of the reference fix."""
    toy.without_rubric()
    old = registry.source_tree("app", "1", OLD)
    new = registry.source_tree("app", "2", NEW)

    def write(fix=(), files=(), **keys):
        taken = [
            {"into": "solution", "release": new, "path": "app.txt", "hunks": ["-1 +1"], **dict(fix)},
            {"into": "hidden", "release": new, "path": "check.sh"},
            {"into": "wrong/other-change", "release": new, "path": "app.txt", "hunks": ["@@ -12 +12 @@"]},
        ]

        toy.case(
            files={"expected/upstream.toml": tomlkit.dumps({"file": taken})},
            **{"input_from": old, "checks": [CHECK], **keys},
        )
        shutil.rmtree(toy.folder / "cases/c1/input")
        shutil.rmtree(toy.folder / "cases/c1/expected/solution")
        return toy.write({f"cases/c1/{path}": text for path, text in dict(files).items()}).sign()

    return write


def test_the_sut_gets_the_release_and_the_oracle_only_the_named_hunks(cli, pointing):
    pointing(files={"input/NEWS": "ours\n"})
    assert cli("run", "--sut", "oracle", *TRUSTED).cases["c1"]["passed"]
    diff = cli("show", "1", "c1").lines[-1]["diff"]
    assert "+good" in diff and "unrelated" not in diff
    assert not cli("run", "--sut", "noop", *TRUSTED).cases["c1"]["passed"]
    sut = "test ! -e check.sh && grep -q ours NEWS && sed -i s/bad/good/ app.txt"
    assert cli("run", "--sut-cmd", sut, *TRUSTED).cases["c1"]["passed"]


def test_a_patch_applies_to_the_release(cli, pointing, tmp_path):
    pointing()
    patch = "--- a/app.txt\n+++ b/app.txt\n@@ -1,2 +1,2 @@\n-bad\n+good\n same\n"
    (tmp_path / "p.jsonl").write_text(json.dumps({"instance_id": "c1", "model_patch": patch}))
    assert cli("run", "--sut-patches", "p.jsonl", *TRUSTED).cases["c1"]["passed"]


def test_other_hunks_are_another_reference_and_no_cached_one(cli, pointing):
    pointing()
    assert cli("run", "--sut", "oracle", *TRUSTED).cases["c1"]["passed"]
    pointing(fix={"hunks": ["-12 +12"]})
    assert not cli("run", "--sut", "oracle", *TRUSTED).cases["c1"]["passed"]


def test_another_release_is_another_task_and_no_cached_one(cli, pointing, registry):
    sut = ("--sut-cmd", "grep -q 1 NEWS && sed -i s/bad/good/ app.txt || true", *TRUSTED)
    pointing()
    assert cli("run", *sut).cases["c1"]["passed"]
    pointing(input_from=registry.source_tree("app", "1.1", OLD | {"NEWS": "none\n"}))
    assert cli("lint").lines[-1]["evidence"] == "stale"
    assert not cli("run", *sut).cases["c1"]["passed"]


def test_only_a_case_that_runs_needs_the_index_and_its_loss_is_no_score(cli, pointing, registry):
    pointing()
    registry.files.clear()
    releases._files_of.cache_clear()
    assert cli("lint").code == cli("sign", "--check").code == 0
    result = cli("run", "--sut", "noop", *TRUSTED)
    assert not result.aggregate["complete"]
    assert "did not send app-1.tar.gz" in result.stdout


def test_the_audit_and_the_review_follow_the_pointers(cli, pointing, tmp_path, monkeypatch):
    monkeypatch.setattr("codegenie.audit.auditor.CHEATS", {})
    pointing(
        fix={"path": "NEWS", "hunks": []}, files={"input/app.txt": OLD["app.txt"].replace("bad", "good")}
    )
    assert cli("audit", *TRUSTED).cases["c1"]["fixes_tried"] == ["expected/wrong/other-change"]
    pointing()
    assert cli("audit", *TRUSTED).code == 0
    assert cli("case", "review").code == 0
    page = (tmp_path / "review.html").read_text()
    assert "+good" in page and "grep -q good app.txt" in page
    refused = cli("case", "unpack", "c1")
    assert refused.code == 1 and "points at source releases" in refused.stderr


def test_a_copy_of_the_fix_in_the_release_is_a_leak(cli, toy, pointing, registry, monkeypatch):
    monkeypatch.setattr("codegenie.audit.auditor.CHEATS", {})
    fixed = OLD["app.txt"].replace("bad", "good, and long enough to tell")
    pointing(
        fix={"release": registry.source_tree("app", "3", {"app.txt": fixed})},
        input_from=registry.source_tree("app", "2.9", OLD | {"build/app.txt": fixed}),
    )
    assert [line["problem"] for line in cli("audit", *TRUSTED).lines if line["kind"] == "finding"] == ["leak"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"fix": {"into": "input"}}, "file[1].into"),
        ({"fix": {"into": "wrong/../hidden"}}, "file[1].into"),
        ({"fix": {"path": "../app.txt"}}, "file[1].path"),
        ({"fix": {"hunks": ["line 1"]}}, "as diff -u heads it"),
        ({"fix": {"release": "app==2"}}, "write a source release as"),
        ({"files": {"expected/solution/app.txt": "ours"}}, "gives expected/solution/app.txt a second time"),
        ({"files": {"expected/upstream.toml": "[[file"}}, "not valid TOML"),
    ],
)
def test_a_faulty_list_is_a_finding_of_lint(cli, pointing, change, words):
    pointing(**change)
    (finding,) = [line for line in cli("lint").lines if line["kind"] == "finding"]
    assert "upstream.toml" in finding["problem"] and words in finding["problem"]


@pytest.mark.parametrize(
    ("fix", "words"), [({"hunks": ["-40 +1"]}, "past the end"), ({"path": "gone.txt"}, "has no such file")]
)
def test_a_pointer_that_leads_nowhere_is_an_error_for_every_sut(cli, pointing, fix, words):
    pointing(fix=fix)
    result = cli("run", "--sut", "noop", *TRUSTED)
    assert not result.aggregate["complete"] and words in result.stdout


def test_an_older_case_may_have_a_file_of_that_name(cli, toy):
    toy.case(files={"expected/upstream.toml": "anything"}).sign()
    assert cli("run", "--sut", "oracle", *TRUSTED).cases["c1"]["passed"]
