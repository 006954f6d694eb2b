import os
import tempfile
from pathlib import Path

import pytest
from blake3 import blake3
from hypothesis import given
from hypothesis import strategies as st

from codegenie.core import tree
from codegenie.core.tree import Entry, overlay, scan
from codegenie.eval.digests import compute_case_dir_digest
from codegenie.eval.errors import BenchCaseDigestMismatch, BenchCaseLoadError
from tests.support import write

trees = st.dictionaries(
    st.lists(st.sampled_from(["a", "a-b", "é"]), max_size=2).map(lambda parts: "/".join([*parts, "f.txt"])),
    st.binary(max_size=3),
    max_size=3,
)


def digest(files):
    with tempfile.TemporaryDirectory() as folder:
        write(folder, {"case.toml": "a = 1", **files})
        return compute_case_dir_digest(folder)


def test_the_digest_is_the_documented_one():
    parts = [("case.toml", b'{"a":1,"b":["\xc3\xa9"]}'), ("input/a-b", b"1"), ("input/a/b", b"2")]
    records = [f"{path}\x1fblake3:{blake3(content).hexdigest()}" for path, content in parts]
    files = {"case.toml": 'b = ["é"]\na = 1', "input/a/b": "2", "input/a-b": "1"}
    assert digest(files) == "blake3:" + blake3("\x1e".join(records).encode()).hexdigest()


@given(trees, trees)
def test_digests_are_equal_exactly_when_trees_are(one, other):
    assert (digest(one) == digest(dict(reversed(other.items())))) == (one == other)


@pytest.mark.parametrize(
    "files",
    [
        {"case.toml": b"\xef\xbb\xbf# note\r\na   =   1\r\n"},
        {"case.toml": 'a = 1\ncase_digest = "x"\nadded_at = 2020-01-01\nlast_validated_at = 2021-01-01'},
        {"input/__pycache__/a.pyc": "x", ".DS_Store": "x"},
    ],
)
def test_what_does_not_count(files):
    assert digest(files) == digest({})


def test_only_the_top_case_toml_is_parsed():
    assert digest({"input/case.toml": "a = 1"}) != digest({"input/case.toml": "a = 1 # note"})


def test_a_value_that_json_cannot_hold_is_named():
    with pytest.raises(BenchCaseLoadError, match=r"case\.toml holds a value"):
        digest({"case.toml": "a = nan"})


@pytest.mark.parametrize("plant", [lambda path: path.symlink_to("case.toml"), os.mkfifo])
def test_only_plain_files_are_allowed(tmp_path, plant):
    write(tmp_path, {"case.toml": ""})
    plant(tmp_path / "odd")
    with pytest.raises(BenchCaseLoadError, match="odd is"):
        compute_case_dir_digest(tmp_path)


def test_a_sparse_giant_and_too_many_files_are_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(Entry, "at", None)
    (tmp_path / "giant").touch()
    os.truncate(tmp_path / "giant", 2**40)
    with pytest.raises(BenchCaseLoadError, match="4 GiB"):
        compute_case_dir_digest(tmp_path)
    write(tmp_path, {"giant": "", "a": "", "b": ""})
    monkeypatch.setattr(tree, "MAX_FILES", 2)
    with pytest.raises(BenchCaseLoadError, match="more than 2 files"):
        compute_case_dir_digest(tmp_path)


def test_content_not_mode_makes_a_file_executable(tmp_path):
    write(tmp_path, {"script": "#!/bin/sh", "binary": b"\x7fELF", "text": "x"})
    (tmp_path / "text").chmod(0o755)
    assert {path for path, entry in scan(tmp_path).items() if entry.executable} == {"script", "binary"}


def test_bytes_edited_after_hashing_cannot_be_read(tmp_path):
    write(tmp_path, {"a": "one"})
    entry = scan(tmp_path)["a"]
    Path(entry.source).write_text("two")
    with pytest.raises(BenchCaseDigestMismatch):
        entry.read()


def test_an_overlay_removes_what_is_in_its_way():
    old, new = Entry.of(b"old"), Entry.of(b"new")
    lower = dict.fromkeys(["file", "folder/a", "kept"], old)
    assert overlay(lower, {"file/a": new, "folder": new}) == {"kept": old, "file/a": new, "folder": new}
