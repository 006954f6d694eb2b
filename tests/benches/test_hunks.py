"""Hunks that are named by line numbers, against what diff prints."""

import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegenie.benches.hunks import Hunk, hunks_between, spliced

files = st.lists(
    st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"\x0c\n", b"d\re\n", b"\n", b"f"]), max_size=40
).map(b"".join)


@given(files, files)
def test_all_hunks_together_give_the_new_file(old, new):
    hunks = hunks_between(old, new)
    assert spliced(old, new, reversed(hunks)) == new
    assert [Hunk.parse(str(hunk)) for hunk in hunks] == hunks


@settings(max_examples=30)
@given(old=files, new=files, context=st.sampled_from(["-U0", "-U3"]))
def test_the_headers_that_diff_prints_give_the_new_file(tmp_path_factory, old, new, context):
    folder = tmp_path_factory.mktemp("diff")
    (folder / "old").write_bytes(old)
    (folder / "new").write_bytes(new)
    printed = subprocess.run(["diff", "-a", context, "old", "new"], cwd=folder, capture_output=True).stdout
    headers = re.findall(rb"(?m)^@@ .* @@", printed)
    assert spliced(old, new, [Hunk.parse(header.decode()) for header in headers]) == new


def test_a_hunk_that_is_left_out_leaves_its_lines_as_they_were():
    old = b"one\n" + b"same\n" * 7 + b"two\n"
    new = b"ONE\nmore\n" + b"same\n" * 7 + b"TWO\n"
    first, second = hunks_between(old, new)
    assert (str(first), str(second)) == ("-1,1 +1,2", "-9,1 +10,1")
    assert spliced(old, new, [second]) == b"one\n" + b"same\n" * 7 + b"TWO\n"


@pytest.mark.parametrize(
    ("headers", "words"),
    [
        (["-2,2 +1"], "past the end"),
        (["-1 +3"], "past the end"),
        (["-1,2 +1", "-2 +2"], "overlaps"),
        (["-0,1 +1"], "count from 1"),
        (["1,2"], "as diff -u heads it"),
    ],
)
def test_a_hunk_that_does_not_fit_is_refused(headers, words):
    with pytest.raises(ValueError, match=words):
        spliced(b"a\nb\n", b"c\nd\n", map(Hunk.parse, headers))
