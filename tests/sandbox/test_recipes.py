"""An image's tag follows every byte. Its identity follows only its ingredients."""

import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from codegenie.core.tree import Entry
from codegenie.sandbox import hostbase, recipes
from codegenie.sandbox.base import RUBRIC_IMAGE, ImageSpec
from codegenie.sandbox.images import Images
from codegenie.sandbox.subprocesses import SubprocessSandbox
from tests.support import REPO, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the local base needs Linux")

NEW_PIN = f"extra==1 --hash=sha256:{'0' * 64}"


@pytest.fixture
def append(tmp_path, monkeypatch):
    """Points the recipes at a copy of our files, and adds a line to one of those."""
    for folder in ("images", "codegenie/core", "codegenie/eval"):
        shutil.copytree(REPO / folder, tmp_path / folder)
    for name in ("Dockerfile.rubric", "codegenie/__init__.py"):
        shutil.copy(REPO / name, tmp_path / name)
    shutil.copy(hostbase.__file__, tmp_path / "hostbase.py")
    monkeypatch.setattr(recipes, "SHIPPED", tmp_path)
    monkeypatch.setattr(recipes, "PACKAGE", tmp_path / "codegenie")
    monkeypatch.setattr(hostbase, "__file__", str(tmp_path / "hostbase.py"))
    monkeypatch.setenv("CODEGENIE_BASE_IMAGE", "local")

    def add_line(name, line):
        with open(tmp_path / name, "a") as file:
            file.write(f"\n{line}\n")

    return add_line


def recipe(spec=RUBRIC_IMAGE):
    engine = SimpleNamespace(architecture=hostbase.platform.machine())
    return Images(None, engine, None, None).recipe(spec)


def users_recipe(dockerfile=b"ARG BASE\nFROM $BASE\n", data=b"1"):
    return recipe(ImageSpec("Dockerfile", {"Dockerfile": Entry.of(dockerfile), "data": Entry.of(data)}))


@pytest.mark.parametrize(
    ("name", "line", "is_ingredient"),
    [
        ("images/entry/main.py", "UNUSED = 1", False),
        ("images/run_rubric.py", "# a comment", False),
        ("images/guard.pth", "# a comment", False),
        ("codegenie/core/case.py", "# a comment", False),
        ("codegenie/eval/__init__.py", "# a comment", False),
        ("hostbase.py", "# a comment", False),
        ("images/Dockerfile.sandbox", "  # a comment", False),
        ("Dockerfile.rubric", "# a comment", False),
        ("images/Dockerfile.sandbox", "ENV A=1", True),
        ("Dockerfile.rubric", "ENV A=1", True),
        ("images/sandbox.pins", NEW_PIN, True),
        ("images/rubric.pins", NEW_PIN, True),
    ],
)
def test_every_edit_rebuilds_but_only_an_ingredient_makes_results_stale(append, name, line, is_ingredient):
    before = recipe()
    append(name, line)
    after = recipe()
    assert after.tag != before.tag
    assert (after.identity != before.identity) is is_ingredient


@pytest.mark.parametrize(
    ("name", "line", "is_ingredient"),
    [
        ("images/run_rubric.py", "# a comment", False),
        ("codegenie/core/case.py", "# a comment", False),
        ("Dockerfile.rubric", "# a comment", False),
        ("images/rubric.pins", NEW_PIN, True),
    ],
)
def test_the_subprocess_sandbox_follows_the_same_rule(append, name, line, is_ingredient):
    before = SubprocessSandbox().identify(RUBRIC_IMAGE)
    append(name, line)
    assert (SubprocessSandbox().identify(RUBRIC_IMAGE) != before) is is_ingredient


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (hostbase, "_TOOLS", "sh"),
        (hostbase, "_EXPECTED_LIBRARIES", ""),
        (hostbase, "_EXTRA_FILES", ()),
        (hostbase, "_ETC", {}),
        (sys, "version", "3.99"),
    ],
)
def test_the_local_base_is_known_by_what_it_holds(append, monkeypatch, owner, name, value):
    before = recipe()
    monkeypatch.setattr(owner, name, value)
    assert recipe().identity != before.identity
    assert recipe().tag != before.tag


def test_a_users_dockerfile_and_context_count_in_full_and_our_layer_does_not(append):
    before = users_recipe()
    assert users_recipe(data=b"2").identity != before.identity
    assert users_recipe(b"# a comment\nARG BASE\nFROM $BASE\n").identity != before.identity
    append("images/carry_python.py", "# a comment")
    assert users_recipe().identity == before.identity
    assert users_recipe().tag != before.tag


def test_the_rubric_image_holds_all_that_the_contracts_import_and_no_more(append, tmp_path):
    before = recipe()
    append("codegenie/core/versions.py", "# a comment")
    assert recipe().tag == before.tag

    write(tmp_path / "image", {path: entry.read() for path, entry in before.context.items()})
    program = "from codegenie.eval import *; from codegenie.eval import digests, errors, models"
    program += "; import codegenie.core; print(codegenie.core.__file__)"
    python = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path / "image", capture_output=True, text=True
    )
    assert python.stdout.startswith(str(tmp_path / "image")), python.stderr
