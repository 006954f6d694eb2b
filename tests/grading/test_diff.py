import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegenie.core.case import DiffCheck
from codegenie.core.tree import Entry
from codegenie.grading import diff
from codegenie.grading.diffcheck import judge_diff
from codegenie.grading.workspace import Change, changes
from tests.support import write

texts = st.lists(
    st.sampled_from([b"a\n", b"b\r\n", b"++c\n", b"--d\n", b"\n", "é\x0c".encode()]), max_size=12
).map(b"".join)
trees = st.dictionaries(st.sampled_from(["a.txt", "é/b.txt"]), texts)


def between(before, after):
    return changes(*({path: Entry.of(content) for path, content in tree.items()} for tree in (before, after)))


def rendered(found):
    with tempfile.NamedTemporaryFile() as file:
        diff.write_diff(found, Path(file.name))
        return file.read()


@settings(max_examples=60)
@given(trees, trees)
def test_git_applies_our_diff(before, after):
    with tempfile.TemporaryDirectory() as folder:
        write(folder, before)
        patch = rendered(between(before, after))
        subprocess.run(
            ["git", "apply", "--allow-empty", "--whitespace=nowarn"], input=patch, cwd=folder, check=True
        )
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        assert {str(path.relative_to(folder)): path.read_bytes() for path in files} == after


@given(st.text("a\né€😀", max_size=60), st.integers(1, 40))
def test_the_cap_keeps_a_prefix_and_counts_the_rest_exactly(text, limit):
    whole = text.encode()
    capped = diff.cap(whole[:limit], len(whole), limit)
    if len(whole) <= limit:
        assert capped == text
        return
    kept, omitted = re.fullmatch(r"(.*\n)\[diff truncated: (\d+) bytes omitted\]\n", capped, re.S).groups()
    if b"\n" in whole[:limit]:
        assert b"\n" not in whole[len(kept.encode()) : limit]
    else:
        kept = kept[:-1]
        assert limit - len(kept.encode()) < 4
    assert text.startswith(kept)
    assert len(kept.encode()) <= limit
    assert len(kept.encode()) + int(omitted) == len(whole)


def test_binary_files_modes_and_hostile_names():
    plain = Entry.of(b"a\n")
    assert b"Binary files a/f and b/f differ" in rendered(between({"f": b"\0"}, {"f": b"\0\0"}))
    assert rendered([Change("f", plain, plain.with_executable(True))]).endswith(
        b"old mode 100644\nnew mode 100755\n"
    )
    assert b"+\\xff\n" in rendered(between({}, {"f": b"\xff\n"}))
    assert b"\n+forged" not in rendered(between({}, {"f\n+forged": b""}))


def test_junk_cannot_use_up_the_budget_of_a_real_edit(monkeypatch):
    monkeypatch.setattr(diff, "MAX_TOTAL_LINES", 150)
    found = between({}, {"a": b"\n" * 100, "b": b"\n" * 101, "z": b"real\n"})
    assert diff.comparable(found) == {"a", "z"}
    assert b"Files /dev/null and b/b differ, and are too large" in rendered(found)


BEFORE = {"app.py": b"context\n--old\nend\n", "LICENSE": b"", "docs/LICENSE": b""}


@pytest.mark.parametrize(
    ("rules", "edit", "reason"),
    [
        ({"contains": ["++new", "--old"]}, {"app.py": b"context\n++new\nend\n"}, None),
        (
            {"contains": ["context"]},
            {"app.py": b"context\nnew\nend\n"},
            "no added or removed line holds 'context'",
        ),
        ({"contains": ["named"]}, {"named": b"x"}, "no added or removed line holds 'named'"),
        ({"contains": ["late"]}, {"big": b"x\n" * 50_000 + b"late"}, None),
        ({"excludes": ["context"]}, {"app.py": b"context\nnew\nend\n"}, None),
        ({"excludes": ["old"]}, {"app.py": b"context\nend\n"}, "a changed line of app.py holds 'old'"),
        ({"excludes": ["evil"]}, {"new": b"\0evil"}, "a changed line of new holds 'evil'"),
        (
            {"excludes": ["evil"]},
            {"new": b" " * (2**24 + 262_142) + b"evil"},
            "a changed line of new holds 'evil'",
        ),
        ({"unchanged_paths": ["."]}, {"a/b": b""}, "a/b must stay unchanged, but was added"),
        ({"unchanged_paths": ["a/."]}, {"a/b": b""}, "a/b must stay unchanged, but was added"),
        (
            {"unchanged_paths": ["[user-id].js"]},
            {"[user-id].js": b""},
            "[user-id].js must stay unchanged, but was added",
        ),
        ({"unchanged_paths": ["*.py[co]"]}, {"a.pyc": b""}, "a.pyc must stay unchanged, but was added"),
        ({"unchanged_paths": ["**/c"]}, {"a\nb/c": b""}, "a\nb/c must stay unchanged, but was added"),
        ({"unchanged_paths": ["LICENSE"]}, {"docs/LICENSE": b"x"}, None),
        ({"unchanged_paths": ["docs"]}, {"docs/new": b""}, "docs/new must stay unchanged, but was added"),
    ],
)
def test_the_diff_check(rules, edit, reason):
    result = judge_diff(DiffCheck(name="d", kind="diff", **rules), between(BEFORE, BEFORE | edit))
    assert (result.passed, result.reason) == (reason is None, reason)
