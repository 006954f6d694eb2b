import random
import re
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegenie.core.case import DiffCheck
from codegenie.core.tree import Entry
from codegenie.grading import alignment, diff
from codegenie.grading.diffcheck import judge_diffs
from codegenie.grading.workspace import Change, changes
from codegenie.sandbox.channel import Cancelled
from tests.support import write

texts = st.lists(
    st.sampled_from([b"a\n", b"b\r\n", b"++c\n", b"--d\n", b"\n", "é\x0c".encode()]), max_size=12
).map(b"".join)
trees = st.dictionaries(st.sampled_from(["a.txt", "é/b.txt"]), texts)


def between(before, after):
    return changes(*({path: Entry.of(content) for path, content in tree.items()} for tree in (before, after)))


def rendered(found):
    return b"".join(diff.unified_diff(found, threading.Event()))


def judge(rules, found):
    return judge_diffs([DiffCheck(name="d", kind="diff", **rules)], found, threading.Event())["d"]


def compared(found):
    return {change.path for change, lines in diff.compare_lines(found, threading.Event()) if lines}


def numbered(numbers, ending=b"\n"):
    return b"".join(b"row,%d%s" % (number, ending) for number in numbers)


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
    capped = diff.capped(Entry.of(whole), limit)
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
    assert compared(found) == {"a", "z"}
    assert b"Files /dev/null and b/b differ, and are too large" in rendered(found)


lines = st.lists(st.sampled_from([b"a", b"b", b"c", b"d", b"e", b"f", b"g"]), max_size=30)


@given(lines, lines, st.sampled_from([0, 20, 10**9]))
def test_every_way_of_aligning_gives_edits_that_make_the_new_file(old, new, most_for_exact):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "MAX_STEPS_FOR_EXACT", most_for_exact)
        edits = alignment.Aligner().edits(old, new)
    rebuilt, at = [], 0
    for edit in edits:
        assert edit.old_start >= at
        rebuilt += old[at : edit.old_start] + new[edit.new_start : edit.new_end]
        at = edit.old_end
    assert rebuilt + old[at:] == new


def test_a_large_file_whose_every_line_changes_is_compared_without_a_search(monkeypatch):
    monkeypatch.setattr(alignment, "MAX_STEPS_IN_ALL", 0)
    rows = range(900_000)
    text = rendered(between({"f": numbered(rows)}, {"f": numbered(rows, b"\r\n")}))
    assert (text.count(b"\n-row"), text.count(b"\n+row")) == (900_000, 900_000)


def test_a_few_edits_far_apart_in_a_large_file_are_found_exactly():
    rows = list(range(200_000))
    moved = [*rows[1:100_000], 0, *rows[100_000:-1], 7]
    text = rendered(between({"f": numbered(rows)}, {"f": numbered(moved)}))
    assert re.findall(rb"^[-+]row,\d+", text, re.M) == [b"-row,0", b"+row,0", b"-row,199999", b"+row,7"]


def test_a_shuffled_large_file_is_only_named_and_hides_nothing_from_excludes():
    rows = list(range(200_000))
    shuffled = random.Random(0).sample(rows, len(rows))
    found = between(
        {"f": numbered(rows), "small": b"a\n"}, {"f": numbered(shuffled) + b"evil", "small": b"b\n"}
    )
    assert b"Files a/f and b/f differ, and are too large to compare" in rendered(found)
    assert compared(found) == {"small"}
    assert not judge({"excludes": ["evil"]}, found).passed
    assert not judge({"contains": ["evil"]}, found).passed


def test_the_files_of_an_answer_share_one_budget_of_steps(monkeypatch):
    monkeypatch.setattr(alignment, "MAX_STEPS_IN_ALL", 250)
    before, after = numbered(range(10)), numbered(reversed(range(10)))
    assert compared(between(dict.fromkeys("abc", before), dict.fromkeys("abc", after))) == {"a", "b"}


def test_a_stopped_run_compares_no_further_file():
    stop = threading.Event()
    comparisons = diff.compare_lines(between({}, {"a": b"1", "b": b"22"}), stop)
    next(comparisons)
    stop.set()
    with pytest.raises(Cancelled):
        next(comparisons)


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
    result = judge(rules, between(BEFORE, BEFORE | edit))
    assert (result.passed, result.reason) == (reason is None, reason)
