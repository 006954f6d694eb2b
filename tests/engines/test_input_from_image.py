"""A project that an image holds at /testbed, installed in editable mode, as in SWE-bench's images."""

import json
import shutil

import pytest

from codegenie.sandbox.base import DEFAULT_IMAGE
from codegenie.sandbox.containers import ContainerSandbox
from tests.engines.debian import built_image
from tests.runner.test_environments import assert_all_pass, passing, script

pytestmark = pytest.mark.docker

PROJECT = r"""
RUN python -m venv --without-pip /opt/venv && mkdir -p /testbed/src/app /testbed/empty && cd /testbed \
 && echo /testbed/src > "$(echo /opt/venv/lib/*/site-packages)/app.pth" \
 && echo 'value = "good"' > src/app/__init__.py && echo '*.out' > .gitignore \
 && git init -q && git add -A && git -c user.name=a -c user.email=a@b commit -qm 'the fix' \
 && echo 'value = "bad"' > src/app/__init__.py && touch -d 2024-01-01 src/app/__init__.py \
 && touch -d 2024-01-02 built.out && ln built.out same.out && ln -s /opt/venv/bin/python python \
 && echo key > private && chmod 600 private && echo image > note && mkfifo pipe \
 && mkdir -m 700 /locked && ln -s /testbed /linked
ENV PATH=/opt/venv/bin:/usr/bin:/bin
"""
FIX = "sed -i s/bad/good/ src/app/__init__.py"
IS_FIXED = """cd /; python -c 'import app; assert app.value == "good"' """
PATCH = '--- a/src/app/__init__.py\n+++ b/src/app/__init__.py\n@@ -1 +1 @@\n-value = "bad"\n+value = "good"\n'


@pytest.fixture
def bench(toy):
    with ContainerSandbox() as sandbox:
        sandbox.prepare(DEFAULT_IMAGE)
        image = built_image("testbed", f"FROM {sandbox.images.base.tag}{PROJECT}")
    return toy.without_rubric().write({"bench.toml": f"image = '{image}'"})


def test_the_editable_install_sees_the_suts_changes(bench, cli):
    as_in_the_image = """test "$PWD" = /testbed; test -d empty; test built.out -nt src/app/__init__.py
        test -f same.out; ./python -c pass; test "$(stat -c %a private)" = 600; grep input note"""
    no_history = 'test "$(git log --all --format=%s)" = "Initial commit"; test -z "$(git status -s)"'
    check = f"test src/app/__init__.py -nt built.out; ./python -c pass; {IS_FIXED}"
    keys = {"workdir": "/testbed", "input_from_image": True, "git": True}
    bench.case(files={"input/note": "input"}, checks=passing(check), **keys).sign()
    result = cli("run", *script(f"{as_in_the_image}; {no_history}; {FIX}; {IS_FIXED}"))
    assert_all_pass(result)
    assert "outside the workspace" not in result.stderr
    assert not cli("run", "--sut", "noop").cases["c1"]["passed"]


def test_the_images_copy_is_warned_of_unless_the_workspace_takes_its_place(bench, cli):
    files = {"input/src/app/__init__.py": 'value = "bad"'}
    has_hook = "ls /opt/venv/lib/*/site-packages/guard.pth"
    bench.case("beside", files, checks=passing(IS_FIXED))
    bench.case("over", files, workdir="/testbed", checks=passing(f"{has_hook}; test ! -e note; {IS_FIXED}"))
    bench.sign()
    result = cli("run", *script(FIX))
    assert {name: case["passed"] for name, case in result.cases.items()} == {"beside": False, "over": True}
    assert "Case beside: Python finds app at /testbed/src/app/__init__.py" in result.stderr
    assert "Case over" not in result.stderr


@pytest.mark.nightly
def test_a_case_needs_no_input_and_a_patch_applies_to_the_images_copy(bench, cli, tmp_path):
    bench.case(workdir="/testbed", input_from_image=True, checks=passing(f"git log | grep fix; {IS_FIXED}"))
    shutil.rmtree(bench.folder / "cases/c1/input")
    bench.sign()
    for patch, passes in ((PATCH, True), (PATCH.replace("good", "worse"), False)):
        (tmp_path / "p.jsonl").write_text(json.dumps({"instance_id": "c1", "model_patch": patch}))
        assert cli("run", "--sut-patches", "p.jsonl").cases["c1"]["passed"] == passes


@pytest.mark.nightly
@pytest.mark.parametrize("workdir", ["/absent", "/testbed/note"])
def test_a_workdir_that_the_image_lacks_is_the_benchs_error(bench, cli, workdir):
    bench.case(workdir=workdir, input_from_image=True).sign()
    result = cli("run", "--sut", "noop")
    assert f"has no files in {workdir}" in result.cases["c1"]["reason"]
    assert not result.aggregate["complete"]


@pytest.mark.nightly
@pytest.mark.parametrize("workdir", ["/locked/project", "/linked"])
def test_a_workdir_that_cannot_be_used_is_no_failure_of_the_answer(bench, cli, workdir):
    bench.case(workdir=workdir).sign()
    result = cli("run", "--sut", "oracle")
    assert result.cases["c1"]["reason"].startswith(f"error: The workdir {workdir} is a symlink or")
