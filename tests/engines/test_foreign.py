import pytest

from codegenie.core.tree import Entry
from codegenie.sandbox import foreign


@pytest.mark.parametrize(
    ("dockerfile", "bases"),
    [
        (b"\xef\xbb\xbfFROM node:22\r\nRUN true\r\n", ["node:22"]),
        (b"from a as Build\nFROM build\n  FROM b@sha256:00 AS c\nFROM scratch", ["a", "b@sha256:00"]),
        (b"ARG BASE\nFROM ${BASE} AS base\nFROM base\nFROM node:$VERSION", []),
        (b"FROM --platform=linux/arm64 a AS b\nFROM b\n# FROM c", []),
        (b'FROM a\nRUN sqlite3 db "SELECT * \\\n  FROM users\nFROM \\\n  b', ["a", "b"]),
    ],
)
def test_the_images_that_a_dockerfile_names(dockerfile, bases):
    assert foreign.bases(dockerfile) == bases


def test_dockerignore_spares_the_dockerfile_and_its_exceptions():
    context = dict.fromkeys(["Dockerfile", "keep/a", "keep/a.log", "secret"], Entry.of(b""))
    context[".dockerignore"] = Entry.of(b"\xef\xbb\xbf*\r\n\r\n# keep\r\n!keep\r\n**/*.log")
    assert set(foreign.without_ignored(context, "Dockerfile")) == {".dockerignore", "Dockerfile", "keep/a"}


@pytest.mark.parametrize("volume", ["/repo", "/repository", "/home", "/tmp/cache", "/data/"])
def test_a_volume_that_a_tmpfs_can_replace_is_accepted(volume):
    assert foreign.check_settings("image", {"Volumes": {volume: {}}, "OnBuild": None}) is None
