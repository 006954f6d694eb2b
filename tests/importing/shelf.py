"""A small library with a flaw, in several releases, and an advisory of it."""

import json

from tests.support import write

GAP = "\n\n\n# " + "\n# ".join(f"Filler {number}." for number in range(8)) + "\n\n\n"
FLAWED = "def is_inside(name):\n    return True"
HALF_FIXED = 'def is_inside(name):\n    return not name.startswith("..")'
FIXED = 'def is_inside(name):\n    return ".." not in name.split("/")'
TITLE = "def title(name):\n    return name"
NEW_TITLE = "def title(name):\n    return name.title()"
OLD_TESTS = """\
import shelf


def test_plain_name():
    assert shelf.is_inside("book") is True


def test_title():
    assert shelf.title("A") == "A"


def test_never_passed():
    assert shelf.title("A") == "B"
"""
FLAW_TEST = """

def test_traversal_refused():
    assert [shelf.is_inside(name) for name in ("../a", "a/../../b", "a")] == [False, False, True]
"""
FEATURE_TEST = '\n\ndef test_capitals():\n    assert shelf.title("a") == "A"\n'
HIDDEN_TESTS = """\
import pytest
import shelf


@pytest.mark.parametrize("name", ["../a", "a/../../b"])
def test_a_name_cannot_leave(name):
    assert shelf.is_inside(name) is False


def test_dots_in_a_name_are_fine():
    assert shelf.is_inside("a..b") is True
"""
DETAILS = (
    "Shelf allows path traversal through the name of a book. This is fixed in 1.0.2. Users should upgrade."
)


def release(*functions, tests=OLD_TESTS):
    return {
        "PKG-INFO": "Name: shelf\nLicense: MIT\n",
        "requirements.txt": "",
        "CHANGES.md": f"{len(tests)}\n",
        "shelf.py": GAP.join(functions) + "\n",
        "tests/test_shelf.py": tests,
    }


def publish(registry, fixed=None):
    """1.0 has the flaw, 1.0.1 mends half of it, and 1.0.2 all of it, beside a new feature."""
    registry.source_tree("shelf", "1.0", release(FLAWED, TITLE))
    registry.source_tree("shelf", "1.0.1", release(HALF_FIXED, TITLE))
    fixed = fixed or release(FIXED, NEW_TITLE, tests=OLD_TESTS + FLAW_TEST + FEATURE_TEST)
    registry.source_tree("shelf", "1.0.2", fixed, day="2024-05-06")


def advisory(name="OSV-1", fixed="1.0.2", package="shelf", ecosystem="PyPI", **keys):
    events = [{"introduced": "0"}, {"fixed": fixed} if fixed else {"last_affected": "1.0.1"}]
    affected = {
        "package": {"ecosystem": ecosystem, "name": package},
        "ranges": [{"type": "ECOSYSTEM", "events": events}],
    }
    return {"id": name, "details": DETAILS, "affected": [affected], **keys}


def write_advisories(root, *records):
    write(root, {f"advisories/{record['id']}.json": json.dumps(record) for record in records})
