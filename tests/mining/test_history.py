"""Which commits are candidates."""

from datetime import date

import pytest

from codegenie.mining.history import History
from codegenie.mining.settings import Settings


def change(repo, number, message=None, **more):
    files = {f"part{number}.py": f"VALUE = {number}\n", f"tests/test_{number}.py": "def test(): ...\n"}
    return repo.commit(files, message or f"Change {number}", **more)


def found(repo, since=None, **settings):
    candidates = History(repo.folder, Settings(test_command="pytest", **settings)).candidates(since)
    return [(each.commit.subject, each.unfit and each.unfit.reason) for each in candidates]


def branch(repo, name, build, message):
    repo.git("checkout", "-qb", name)
    build()
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", message, name)


@pytest.fixture(autouse=True)
def root(repo):
    change(repo, 0, day="2020-01-01")


def test_only_commits_that_change_code_and_tests_count_newest_first(repo):
    change(repo, 1, day="2024-01-01")
    repo.commit({"part1.py": "VALUE = -1\n"}, "Code alone")
    repo.commit({"tests/test_1.py": "", "README.md": "Hello", "docs/conf.py": "a = 1"}, "Tests and docs")
    change(repo, 2)
    assert found(repo) == [("Change 2", None), ("Change 1", None)]
    assert found(repo, date(2024, 1, 2)) == [("Change 2", None)]
    assert len(found(repo, date(2024, 1, 1))) == 2


def test_reverts_reformatting_and_bulk_changes_are_left_out(repo):
    change(repo, 1)
    repo.git("revert", "--no-edit", "HEAD")
    repo.commit({"part0.py": "# Zero.\nVALUE = (\n    0\n)\n", "tests/test_0.py": "\n"}, "Format")
    repo.commit({"big.py": "a = 1\n" * 11, "tests/test_0.py": ""}, "Many lines")
    repo.commit({"a.py": "a = 1", "b.py": "b = 1", "tests/test_0.py": "\n"}, "Many files")
    reasons = [reason for _, reason in found(repo, max_lines=10, max_files=1)]
    assert reasons == ["bulk", "bulk", "reformatting", "revert", "revert"]


def test_a_pull_request_is_one_change(repo):
    branch(repo, "a", lambda: change(change(repo, 1), 2), "Merge pull request #7 from a")
    assert found(repo) == [("Merge pull request #7 from a", None)]


def test_a_branch_with_the_test_and_the_fix_apart_is_one_change(repo):
    def build():
        repo.commit({"tests/test_1.py": "def test(): ...\n"}, "Test").commit({"one.py": "a = 1"}, "Fix")

    branch(repo, "a", build, "Merge branch 'a'")
    assert found(repo) == [("Merge branch 'a'", None)]


def test_a_merge_of_several_changes_gives_each_of_them(repo):
    branch(repo, "stable", lambda: change(change(repo, 1, "One (#1)"), 2, "Two (#2)"), "Merge stable (#3)")
    assert found(repo) == [("Two (#2)", None), ("One (#1)", None)]


def test_a_change_that_two_branches_have_counts_once(repo):
    repo.git("checkout", "-qb", "stable")
    change(repo, 1).commit({"other.txt": ""}, "More")
    change(repo, 2).git("checkout", "-q", "main")
    change(repo.commit({"news.txt": ""}, "News"), 1).git("merge", "-q", "-m", "Merge stable", "stable")
    assert sorted(found(repo), key=str) == [("Change 1", "copy"), ("Change 1", None), ("Change 2", None)]


def test_changes_with_the_same_words_and_size_are_no_copies(repo):
    for value in (1, 2):
        repo.commit({"part0.py": f"VALUE = {value}\n", "tests/test_0.py": f"# {value}\n"}, "Fix")
    assert found(repo) == [("Fix", None), ("Fix", None)]


def test_a_rust_file_holds_its_own_tests(repo):
    repo.commit({"src/lib.rs": "pub fn one() {}\n"}, "No test")
    repo.commit({"src/lib.rs": "pub fn two() {}\n#[test]\nfn works() {}\n"}, "A test")
    assert found(repo) == [("A test", None)]
