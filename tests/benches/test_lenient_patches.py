"""Patches that `git apply` refuses or misreads."""

import json
import random
import shutil
import subprocess
from difflib import unified_diff

import pytest

from codegenie.benches.patching import fuzz, patcher
from codegenie.benches.patching.model import BadPatch
from codegenie.benches.patching.parsing import parse
from codegenie.benches.patching.patcher import Patcher
from codegenie.core.tree import Entry

TREE = {"f": Entry.of(b"1\n2\n3\n4\n5\n6\n7\n"), "old.bin": Entry.of(b"\0"), "link": Entry.of(b"f", "link")}
NAMES = "--- a/f\n+++ b/f\n"
FIX = NAMES + "@@ -3,3 +3,3 @@\n 3\n-4\n+four\n 5\n"
FIXED = {"f": "1\n2\n3\nfour\n5\n6\n7\n"}
NEW = "diff --git a/n b/n\nnew file mode 100644\n--- /dev/null\n+++ b/n\n@@ -0,0 +1,2 @@\n+a\n+b\n"
STUB = "diff --git a/{0} b/{0}\n{1}index 0123456..789abcd\nBinary files a/{0} and b/{0} differ\n".format
CONTEXT_DIFF = (
    "*** a/f\n--- b/f\n***************\n*** 3,5 ****\n  3\n! 4\n  5\n--- 3,5 ----\n  3\n! four\n  5\n"
)


@pytest.fixture
def apply(tmp_path):
    scratch = Patcher(tmp_path)

    def call(patch, tree=TREE):
        applied = scratch.apply(patch.encode(), tree)
        contents = {path: entry and entry.read().decode() for path, entry in applied.delta.items()}
        return contents, "; ".join(applied.leniency)

    return call


LENIENT = {
    "undercount": (NEW + "+c\n+d\n", {"n": "a\nb\nc\nd\n"}, "hunk 1 of n has 2 more lines"),
    "undercount-then-file": (NEW + "+c\n" + FIX, FIXED | {"n": "a\nb\nc\n"}, "1 more lines"),
    "undercount-removal": (FIX + "-6\n 7\n", {"f": "1\n2\n3\nfour\n5\n7\n"}, "2 more lines"),
    "undercount-indented-removal": (NEW + "+ c\n", {"n": "a\nb\n c\n"}, "1 more lines"),
    "stale-context": (FIX.replace(" 3", " three"), FIXED, "hunk 1 of f was placed with fuzz 1"),
    "stripped-end": (NAMES + "@@ -3,3 +3,3 @@\n 3\n-4\n+four", FIXED, "lacks its last lines of context"),
    "new-stub": (STUB("a b.pyc", "new file mode 100644\n") + FIX, FIXED, "binary file a b.pyc"),
    "changed-stub": (FIX + STUB("old.bin", ""), FIXED, "lacks the content of the binary file old.bin"),
    "deleted-stub": (STUB("old.bin", "deleted file mode 100644\n"), {"old.bin": None}, "was deleted"),
    "plain-stub": (FIX + "Binary files a/x and b/x differ\n", FIXED, "without its content"),
    "crlf": (FIX.replace("\n", "\r\n"), FIXED, "git apply refuses"),
    "indented": ("".join(f"  {line}\n" for line in FIX.splitlines()), FIXED, "is indented"),
    "context-diff": (CONTEXT_DIFF, FIXED, "is a context diff"),
    "unmarked-comment": (FIX.replace("+four", "# why\n+four"), FIXED, "line 6 has no mark"),
    "remarks": (FIX + "\n- Spells it out.\n", FIXED, "left out, from line 9"),
    "gap-between-hunks": (
        NAMES + "@@ -1,2 +1,2 @@\n-1\n+one\n 2\n\n@@ -6,2 +6,2 @@\n 6\n-7\n+seven\n",
        {"f": "one\n2\n3\n4\n5\n6\nseven\n"},
        "git apply refuses",
    ),
    "applied-already": (NAMES + "@@ -3,3 +3,3 @@\n 3\n-x\n+4\n 5\n", {}, "the input has that change"),
    "partly-applied": (FIX + "@@ -6,2 +6,2 @@\n 6\n-x\n+7\n", FIXED, "hunk 2 does not fit, but the input"),
    "rename": (
        "diff --git a/f b/g\nrename from f\nrename to g\n" + FIX.replace("b/f", "b/g").replace(" 5", " x"),
        {"f": None, "g": FIXED["f"]},
        "fuzz 1",
    ),
    "beside-a-link": (
        FIX.replace(" 5", " x") + "diff --git a/link b/link\nindex 1..2 120000\n--- a/link\n+++ b/link\n"
        "@@ -1 +1 @@\n-f\n\\ No newline at end of file\n+g\n\\ No newline at end of file\n",
        FIXED | {"link": "g"},
        "fuzz 1",
    ),
}


@pytest.mark.parametrize(("patch", "changes", "words"), LENIENT.values(), ids=LENIENT)
def test_leniency_is_recorded(apply, patch, changes, words):
    contents, leniency = apply(patch)
    assert contents == changes
    assert words in leniency


def test_a_mailed_commit_takes_no_leniency(apply):
    mail = f"From 1 Mon\nSubject: Fix\n\n- a remark\n---\n f | 2 +-\n\n{FIX}-- \n2.47.3\n\n"
    assert apply(mail) == (FIXED, "")


@pytest.mark.parametrize(
    ("patch", "reason"),
    [
        (FIX + "-absent\n", "in full: f: hunk 1 does not fit"),
        (NEW + "\n+c\n", "in full: n: hunk 1 does not fit"),
        (FIX + "...\n+lost\n", "line 9 is a change outside any hunk"),
        (FIX + "@@ ... @@\n-6\n+six\n", "line 9 is a change outside any hunk"),
        (NEW.replace("+1,2", "+1,3"), "corrupt patch at line 8"),
        (STUB("x", "") + FIX.replace("-4", "-x"), "f: hunk 1 does not fit"),
        (STUB("x", "") + NEW.replace("a/n b/n", "a/f b/f").replace("b/n", "b/f"), "already exists"),
        (STUB("x", "") + NEW.replace("b/n", "b/../n"), "outside the workspace"),
        (STUB("x", "") + NEW.replace("b/n", "b/.GIT/n"), "invalid path"),
        (STUB("x", "") + NEW.replace("b/n", "b/link/n"), "both a file and a folder"),
        (STUB("x", "") + FIX.replace("/f", "/link"), "it is a symlink"),
        (STUB("x", "") + "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-1\n", "holds more than the patch deletes"),
    ],
)
def test_a_patch_applies_in_full_or_not_at_all(apply, patch, reason):
    with pytest.raises(BadPatch, match=reason):
        apply(patch)


def test_limits(apply, monkeypatch):
    monkeypatch.setattr(fuzz, "MAX_SEARCHED_LINES", 10)
    with pytest.raises(BadPatch, match="too large to be placed with fuzz"):
        apply(STUB("x", "") + FIX)
    monkeypatch.setattr(patcher, "MAX_PATCH_LINES", 5)
    with pytest.raises(BadPatch, match="more than 5 lines"):
        apply(FIX)


def edited(lines, rng, edits):
    lines = list(lines)
    for _ in range(edits):
        place = rng.randrange(len(lines) + 1)
        lines[place : place + rng.randrange(2)] = [f"{rng.randrange(8)}\n"] * rng.randrange(3)
    return lines


def is_gnu_patch():
    return shutil.which("patch") and b"GNU" in subprocess.run(["patch", "-v"], capture_output=True).stdout


@pytest.mark.skipif(not is_gnu_patch(), reason="needs GNU patch")
def test_hunks_land_where_gnu_patch_puts_them(tmp_path):
    rng = random.Random(1)
    fuzzed = 0
    for _ in range(150):
        before = [f"{rng.randrange(8)}\n" for _ in range(40)]
        patch = "".join(unified_diff(before, edited(before, rng, 3), "a/f", "b/f", n=rng.randint(1, 4)))
        drifted = "".join(edited(before, rng, 4)).encode()
        if not patch:
            continue
        (tmp_path / "f").write_bytes(drifted)
        command = ["patch", "--batch", "--forward", "--fuzz=5", "-p1"]
        done = subprocess.run(command, input=patch.encode(), cwd=tmp_path, capture_output=True)
        placed = fuzz.apply_hunks(drifted, parse(patch.encode()).files[0].hunks, fuzz.Effort())
        assert bool(placed.misfits) == bool(done.returncode)
        if not placed.misfits:
            assert placed.content == (tmp_path / "f").read_bytes()
            fuzzed += bool(placed.fuzz_by_hunk)
    assert fuzzed > 20


def write_predictions(path, patches):
    rows = [{"instance_id": case_id, "model_patch": patch} for case_id, patch in patches.items()]
    path.write_text("\n".join(map(json.dumps, rows)))


def test_only_selected_cases_are_warned_about(toy, cli, tmp_path):
    toy.case("c1").case("c2").case("c3").sign()
    write_predictions(tmp_path / "p.jsonl", {"c1": "", "elsewhere": ""})
    run = ("run", "--sut-patches", "p.jsonl", "--isolation", "subprocess", "--cases")
    assert "p.jsonl has" not in cli(*run, "c1").stderr
    assert "no prediction for 'c2'. " in cli(*run, "c1,c2").stderr


def test_a_patch_applies_to_what_setup_made_and_its_leniency_is_cached(toy, cli, tmp_path):
    toy.case("c1", setup="echo made > made.txt").sign()
    patch = "--- a/made.txt\n+++ b/made.txt\n@@ -1 +1 @@\n-made\n+patched\n"
    patch += "--- a/app.txt\n+++ b/app.txt\n@@ -1 +1,0 @@\n-bad\n+good\n"
    write_predictions(tmp_path / "p.jsonl", {"c1": patch})
    for cached in (False, True):
        case = cli("run", "--sut-patches", "p.jsonl", "--isolation", "subprocess").cases["c1"]
        assert (case["passed"], case["cached"]) == (True, cached)
        assert case["patch_leniency"] == ["hunk 1 of app.txt has 1 more lines than its header counts"]
