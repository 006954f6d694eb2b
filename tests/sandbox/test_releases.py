"""Reading a source release as a tree, whatever its archive holds."""

import gzip
import io
import tarfile

import pytest

from codegenie.sandbox import releases
from codegenie.sandbox.packages import DownloadFailed
from codegenie.sandbox.releases import BadRelease, files_of


def archive(*members):
    """A member is a name and its content, or a name, a type and a link's target."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, value, *target in members:
            header = tarfile.TarInfo(name)
            if target:
                header.type, header.linkname = value, target[0]
                tar.addfile(header)
            else:
                header.size = len(value)
                tar.addfile(header, io.BytesIO(value))
    return content.getvalue()


def test_links_become_copies_and_what_is_no_source_is_left_out(registry):
    content = archive(
        ("lib-1", tarfile.DIRTYPE, ""),
        ("./lib-1/a.py", b"a"),
        ("lib-1/run", b"#!/bin/sh"),
        ("lib-1/docs/a.py", tarfile.SYMTYPE, "../a.py"),
        ("lib-1/hard.py", tarfile.LNKTYPE, "./lib-1/a.py"),
        ("lib-1/outside", tarfile.SYMTYPE, "/etc/passwd"),
        ("lib-1/loop", tarfile.SYMTYPE, "loop"),
        ("lib-1/pipe", tarfile.FIFOTYPE, ""),
        ("lib-1/.git/HEAD", b"ref"),
        ("lib-1/__pycache__/a.pyc", b""),
    )
    files = files_of(registry.source_archive("lib", "1", content))
    assert {path: entry.read() for path, entry in files.items()} == {
        "a.py": b"a",
        "docs/a.py": b"a",
        "hard.py": b"a",
        "run": b"#!/bin/sh",
    }
    assert [path for path, entry in files.items() if entry.executable] == ["run"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (archive(("lib-1/../../a", b"")), "holds the path"),
        (archive(("/lib-1/a", b"")), "holds the path"),
        (archive(("one/a", b""), ("two/a", b"")), "one folder"),
        (archive(("a", b"")), "one folder"),
        (archive(("lib-1/a", b""), ("lib-1/a/b", b"")), "one folder"),
        (archive(), "one folder"),
        (archive(("lib-1/a", b"x" * 2**20)), "more than"),
        (
            archive(("lib-1/a", b"x" * 2**18), *[(f"lib-1/{n}", tarfile.SYMTYPE, "a") for n in "bcde"]),
            "more than",
        ),
        (b"no archive", "cannot be used"),
        (gzip.compress(b"no archive"), "cannot be used"),
        (archive(("lib-1/a", b"a"))[:-20], "cannot be used"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_that_is_no_plain_folder_is_refused(registry, monkeypatch, content, words):
    monkeypatch.setattr(releases, "MAX_RELEASE_BYTES", 2**20)
    with pytest.raises(BadRelease, match=words) as raised:
        files_of(registry.source_archive("lib", "1", content))
    assert "lib-1.tar.gz" in raised.value.problem


@pytest.mark.parametrize(
    ("served", "words"),
    [(archive(("lib-2/b", b"")), "pinned hash"), (None, "did not send")],
    ids=["swapped", "gone"],
)
def test_only_the_pinned_bytes_are_taken(registry, served, words):
    pin = registry.source_archive("lib", "2", archive(("lib-2/a", b"pinned")))
    registry.files["/files/lib-2.tar.gz"] = served
    with pytest.raises(DownloadFailed, match=words):
        files_of(pin)


def test_an_index_that_is_down_is_not_taken_for_one_that_lacks_the_release(registry):
    pin = registry.source_archive("lib", "3", archive(("lib-3/a", b"")))
    registry.shutdown()
    registry.server_close()
    with pytest.raises(DownloadFailed, match="did not list lib"):
        files_of(pin)
