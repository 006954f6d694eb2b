"""From git's objects to the parts of a case. Nothing here runs a test."""

import pytest

from codegenie.authoring import repository
from codegenie.authoring.links import LinkFreeTree
from codegenie.authoring.message import instruction_from
from codegenie.authoring.repository import read_commit
from codegenie.authoring.split import Split, split_commit
from codegenie.core.tree import Entry
from codegenie.eval.errors import CodegenieError
from tests.authoring.repos import BUGGY, FIXED, NEW_TESTS, OLD_TESTS, Link, Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def split(repo, tmp_path):
    def call(name="HEAD", folder=repo.folder, test_paths=()):
        with open(tmp_path / "pack", "w+b") as pack:
            return split_commit(read_commit(folder, name, pack), test_paths)

    return call


def contents(tree):
    return {path: entry.read() for path, entry in tree.items()}


def test_deleted_renamed_and_binary_files(repo, split):
    logo, odd = bytes(range(256)), "dä ta\n.txt"
    before = {
        "old.py": "moved = 1\n",
        "logo.bin": logo,
        odd: b"a\r\n",
        "web/a.test.js": "1",
        "test_x.py": "1",
    }
    after = {"old.py": None, "new.py": "moved = 1\n", "logo.bin": logo[::-1]}
    repo.fix(before, after | {"web/a.test.js": None, "test_x.py": None, "tests/data.bin": logo})
    parts = split()
    assert contents(parts.input) == {
        path: content if isinstance(content, bytes) else content.encode()
        for path, content in (before | {"calc.py": BUGGY, "tests/test_calc.py": OLD_TESTS}).items()
    }
    solution = {"calc.py": FIXED.encode(), "new.py": b"moved = 1\n", "logo.bin": logo[::-1]}
    assert contents(parts.solution) == solution
    hidden = {"tests/test_calc.py": NEW_TESTS.encode(), "tests/data.bin": logo, "test_x.py": b""}
    assert contents(parts.hidden) == hidden
    assert (parts.solution_removes, parts.removed_tests) == (("old.py",), ("web/a.test.js",))
    assert parts.protect == ("**/tests/**", "**/test_*.py", "**/*.test.*")


def test_neither_attributes_nor_hooks_nor_the_work_tree_count(repo, split, tmp_path):
    attributes = "tests export-ignore\nversion.txt export-subst ident eol=crlf filter=mark\n"
    repo.fix({".gitattributes": attributes, "version.txt": "$Format:%H$ $Id$\n"})
    (repo.folder / "calc.py").write_text("uncommitted")
    for key in ("filter.mark.smudge", "filter.mark.clean", "core.fsmonitor", "core.pager"):
        repo.git("config", key, f"touch {tmp_path}/ran")
    parts = split(folder=repo.folder / "tests")
    assert parts.input["version.txt"].read() == b"$Format:%H$ $Id$\n"
    assert parts.input["calc.py"].read() == BUGGY.encode() and "tests/test_calc.py" in parts.input
    assert not (tmp_path / "ran").exists()


def test_a_partial_clone_is_not_fetched_from(repo, split, tmp_path):
    repo.fix().git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path / "clone"
    repo.git("clone", "-q", "--bare", "--filter=blob:none", repo.folder.as_uri(), clone)
    repo.git("-C", clone, "config", "remote.origin.uploadpack", f"touch {tmp_path}/ran; git-upload-pack")
    with pytest.raises(CodegenieError, match="full clone"):
        split(folder=clone)
    assert not (tmp_path / "ran").exists()


def test_symlinks_become_copies_or_are_left_out(repo, split, tmp_path):
    (tmp_path / "secret").write_text("of the host")
    kept = {"alias.py": Link("calc.py"), "docs/lib": Link("../lib"), "lib/chain": Link("../alias.py")}
    lost = {"out": "../secret", "abs": tmp_path / "secret", "no": "gone", "me": "me", "lib/up": "."}
    repo.fix({"lib/a.txt": "a", **kept, **{path: Link(target) for path, target in lost.items()}})
    parts = split()
    assert contents(parts.input) == {
        **dict.fromkeys(["calc.py", "alias.py", "lib/chain", "docs/lib/chain"], BUGGY.encode()),
        **dict.fromkeys(["lib/a.txt", "docs/lib/a.txt"], b"a"),
        "tests/test_calc.py": OLD_TESTS.encode(),
    }
    assert parts.solution["alias.py"].read() == FIXED.encode()
    assert parts.notes == (
        "Symlinks became copies of what they point to: alias.py, docs/lib, lib/chain",
        "Symlinks that leave the tree, dangle or loop are left out: abs, lib/up, me and 2 more",
        "The commit changes these copies too, so tests that use them will miss a SUT's fix to the original:"
        " alias.py, docs/lib/chain, lib/chain",
    )


def test_copies_count_against_the_limit(repo, split, monkeypatch):
    repo.fix({f"lib/{n}": "x" for n in range(5)} | {"a": Link("lib"), "b": Link("lib")})
    monkeypatch.setattr(repository, "MAX_FILES", 12)
    with pytest.raises(CodegenieError, match="more than 12 files"):
        split()


def test_what_a_case_cannot_hold_is_named(repo, split):
    repo.fix({"run": "echo\n", "big": "version https://git-lfs.github.com/spec/v1\n"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    repo.git("update-index", "--chmod=+x", "run")
    repo.git("commit", "-q", "--amend", "--no-edit")
    parts = split()
    assert [note.rpartition(": ")[2] for note in parts.notes] == ["vendor", "run", "big"]
    assert list(parts.solution) == ["calc.py"]


def test_a_merge_is_taken_against_its_first_parent(repo, split):
    repo.fix().git("checkout", "-q", "-b", "trunk", "HEAD~")
    repo.commit({"other.txt": "x"}).git("merge", "-q", "--no-edit", "main")
    parts = split()
    assert "other.txt" in parts.input and list(parts.solution) == ["calc.py"]
    assert "is a merge" in parts.notes[0]


def test_the_author_can_say_which_files_are_tests(repo, split):
    repo.fix(after={"t/basic.t": "ok"})
    parts = split(test_paths=["./t"])
    assert (list(parts.hidden), parts.protect) == (["t/basic.t"], ("t",))


def test_commits_that_cannot_become_cases(repo, split, tmp_path):
    repo.fix().commit({"tests/test_more.py": ""}).commit({})
    repo.git("clone", "-q", "--depth=1", repo.folder.as_uri(), tmp_path / "shallow")
    for arguments, message in [
        (["HEAD~3"], "root commit"),
        (["HEAD~"], r"only tests \(tests/test_more.py\)"),
        (["HEAD"], "changes no file"),
        (["nowhere"], "has no commit 'nowhere'"),
        (["--all"], "has no commit '--all'"),
        (["HEAD", tmp_path / "shallow"], "--deepen"),
        (["HEAD", tmp_path / "absent"], "cannot be read as a git repository"),
    ]:
        with pytest.raises(CodegenieError, match=message):
            split(*arguments)


@pytest.mark.parametrize("name", ["..", ".GIT", pytest.param("x" * 4096, id="long")])
def test_a_path_that_no_checkout_may_hold_is_refused(repo, split, name):
    inner = repo.fix().git("rev-parse", "HEAD^{tree}").decode().strip()
    tree = repo.git("mktree", stdin=f"040000 tree {inner}\t{name}\n".encode()).decode().strip()
    with pytest.raises(CodegenieError, match="no checkout may"):
        split(repo.git("commit-tree", tree, "-p", "HEAD", "-m", "x").decode().strip())


def test_the_instruction_does_not_quote_the_fix(repo, split):
    repo.fix(after={"CHANGELOG": "Doubling was adding two.\n"})
    parts = split()
    message = (
        "Fix double\n\nDoubling was adding two.\nNow: `return x * 2  # twice`\n\n"
        "Signed-off-by: x\n\n--- a/calc.py\n+++ b/calc.py\n@@ -1 +1 @@\n+x*2\n"
    )
    assert instruction_from(message, parts) == "Fix double\n\nDoubling was adding two."
    with pytest.raises(CodegenieError, match="--instruction"):
        instruction_from("return x * 2  # twice", parts)


def test_links_that_multiply_and_end_in_nothing_are_refused():
    # Following them all would take 30 ** 7 steps, and copy no file.
    targets = {f"d{level}/{n}": f"../d{level + 1}" for level in range(7) for n in range(30)}
    with pytest.raises(CodegenieError, match="unfold into more than 100,000 paths"):
        LinkFreeTree({path: Entry.of(target.encode(), "link") for path, target in targets.items()})


def test_a_long_message_is_not_compared_with_each_line_of_a_long_fix():
    code = "".join(f"value_{n} = compute({n})\n" for n in range(35_000)) + "x = " + "1 + " * 50 + "1\n"
    parts = Split({}, {}, {"a.py": Entry.of(code.encode())}, (), (), (), ())
    words = "Some ordinary words.\n" * 35_000
    message = f"{words}Write `value_7 = compute(7)`.\nx = {'1 + ' * 30}..."
    assert instruction_from(message, parts) == words.strip()


def test_the_commits_test_settings_are_hidden_whatever_else_is_a_test(repo, split):
    project = '[project]\nname = "calc"\n'
    markers = '[tool.pytest.ini_options]\nmarkers = ["slow"]\n'
    before = {"pyproject.toml": project, "setup.cfg": "[tool:pytest]\n", "tox.ini": "[tox]\n"}
    repo.fix(before, {"pyproject.toml": project + markers, "setup.cfg": None, "lib/conftest.py": "a = 1"})
    parts = split(test_paths=["tests"])
    assert contents(parts.hidden_parts) == {"pyproject.toml": markers.encode(), "setup.cfg": b""}
    assert "lib/conftest.py" in parts.hidden and "pyproject.toml" in parts.solution


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "pyproject.toml",
            '[tool.pytest.ini_options]\naddopts = ["-m", "not slow"]\nmarkers = ["a", "slow"]',
        ),
        ("pytest.toml", '[pytest]\naddopts = ["-m", "not slow"]\nmarkers = ["a", "slow"]'),
        ("setup.cfg", "[flake8]\n[tool:pytest]\naddopts = -m 'not slow'\nmarkers = a\n    slow\n"),
    ],
)
def test_a_deleted_pytest_ini_gets_the_settings_from_their_new_place(repo, split, name, text):
    repo.fix({"pytest.ini": "[pytest]\n"}, {"pytest.ini": None, name: text})
    expected = b"[pytest]\naddopts = -m 'not slow'\nmarkers = a\n    slow\n"
    assert split().hidden["pytest.ini"].read() == expected


def test_rusts_tests_are_hidden_parts_unless_they_need_the_commits_private_items(repo, split):
    def lib(code, *tests):
        functions = " ".join(f"#[test] fn {test}" for test in tests)
        return f"{code}\n#[cfg(test)] mod checks;\n#[cfg(test)] mod tests {{ {functions} }}\n"

    old, new, tied = "old() { inner(); }", "new() { let helper = f(); }", "tied() { helper(); }"
    before = {"src/lib.rs": lib("pub fn f() {} fn inner() {}", old), "src/checks.rs": "", "src/a.rs": ""}
    after = {
        "src/lib.rs": lib("pub fn f() {} fn inner() {} fn helper() {}", old, new, tied),
        "src/checks.rs": "#[test] fn more() {}",
        "src/added.rs": "#[test] fn its_own() {}",
    }
    repo.commit(before).commit(after)
    parts = split()
    assert (list(parts.hidden), list(parts.hidden_parts)) == (["src/checks.rs"], ["src/a.rs", "src/lib.rs"])
    part = parts.hidden_parts["src/lib.rs"].read().decode()
    assert old in part and new in part and "mod checks;" in part
    assert tied not in part and "pub fn f" not in part
    assert parts.notes[0].endswith("left out: tied in src/lib.rs")
