"""workdir, setup, [env], git, keep and solve.sh, as a bench's author uses them."""

import pytest

from tests.support import FIX

IN_CONTAINERS = pytest.param("container", marks=pytest.mark.docker)
BOTH_ISOLATIONS = pytest.mark.parametrize("isolation", ["subprocess", IN_CONTAINERS])
UNCONFINED = ("--isolation", "subprocess")
INSTALL_TOOL = """
    mkdir -p "$ENV_DIR/bin"
    printf '#!/bin/sh\\ncat %s/made.txt %s/data\\n' "$PWD" "$ENV_DIR" > "$ENV_DIR/bin/tool"
    chmod +x "$ENV_DIR/bin/tool"
    echo "$GREETING" > made.txt
    echo installed > "$ENV_DIR/data"
"""
TOOL_WORKS = 'test "$(tool | xargs)" = "hello installed"'


def passing(*commands):
    """Checks that pass when these commands do."""
    return [
        {"name": f"c{number}", "kind": "command", "command": ["sh", "-exc", command]}
        for number, command in enumerate(commands)
    ]


@pytest.fixture
def bench(toy):
    return toy.without_rubric()


@pytest.fixture
def run(bench, cli):
    """Signs the bench, and runs it with no container unless the flags ask for one."""

    def call(*flags):
        bench.sign()
        return cli("run", *UNCONFINED, *flags)

    return call


def script(commands):
    return "--sut-cmd", f"set -ex; {commands}"


def assert_all_pass(result):
    assert result.code == 0, result.stderr
    assert {case["reason"] for case in result.cases.values()} == {None}


@BOTH_ISOLATIONS
def test_the_sut_and_every_check_start_from_the_result_of_setup(bench, run, isolation):
    spoil = 'echo spoilt > "$ENV_DIR/data"; touch "$ENV_DIR/planted"'
    unspoilt = f'{TOOL_WORKS}; test ! -e "$ENV_DIR/planted"'
    untouched = {"name": "diff", "kind": "diff", "unchanged_paths": ["made.txt"], "excludes": ["hello"]}
    checks = [*passing(f"{unspoilt}; {spoil}", f"{unspoilt}; grep good app.txt"), untouched]
    bench.case(setup=INSTALL_TOOL, env={"GREETING": "hello"}, checks=checks)
    assert_all_pass(run("--isolation", isolation, *script(f"{TOOL_WORKS}; {spoil}; {FIX}")))


@BOTH_ISOLATIONS
def test_the_workspace_is_a_clean_repository_with_one_commit(bench, run, isolation):
    is_fresh = 'test "$(git rev-list --all --count)" = 1; test "$(git show HEAD:app.txt)" = bad'
    files = {"input/.gitignore": "*.log\n", "input/kept.log": "x\n", "input/.git/packed-refs": "old history"}
    setup = "git tag v1; echo edited >> kept.log; mkdir built; touch built/a 'odd [1]* name ' new.log"
    check = f'{is_fresh}; test "$(git diff-index --name-only HEAD)" = app.txt'
    bench.case(files=files, git=True, setup=setup, checks=passing(check))
    sut = f"""git diff-index --quiet HEAD; test -z "$(git status --porcelain)"; {is_fresh}
        test "$(git describe --tags)" = v1; git ls-files | grep kept.log
        {FIX}; git commit -am fix; rm -rf .git; echo junk > .git"""
    assert_all_pass(run("--isolation", isolation, *script(sut)))
