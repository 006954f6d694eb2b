"""workdir, setup, [env], git, keep and solve.sh, as a bench's author uses them."""

import pytest

from tests.support import FIX, FIXED

IN_CONTAINERS = pytest.param("container", marks=pytest.mark.docker)
BOTH_ISOLATIONS = pytest.mark.parametrize("isolation", ["subprocess", IN_CONTAINERS])
NIGHTLY_IN_CONTAINERS = pytest.param("container", marks=[pytest.mark.docker, pytest.mark.nightly])
CONTAINERS_NIGHTLY = pytest.mark.parametrize("isolation", ["subprocess", NIGHTLY_IN_CONTAINERS])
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


def test_a_repository_costs_no_diff_and_a_case_without_the_keys_has_none(bench, run):
    bench.case("with", git=True, checks=[FIXED, {"name": "d", "kind": "diff", "unchanged_paths": [".git"]}])
    bench.case("without", checks=passing('test ! -e .git; test -z "$ENV_DIR"'))
    assert_all_pass(run(*script(f"{FIX}; if test -e .git; then git commit -am fix; fi")))


@BOTH_ISOLATIONS
def test_setup_starts_from_what_install_left(bench, run, isolation):
    install = 'test ! -e app.txt; cd "$ENV_DIR"; echo "$ENV_DIR" > kept; echo 1 > edited; touch removed'
    setup = 'cd "$ENV_DIR"; echo 2 >> edited; rm removed'
    check = 'cd "$ENV_DIR"; test "$(cat kept)" = "$ENV_DIR"; test "$(wc -l < edited)" = 2; test ! -e removed'
    bench.case("both", install=install, setup=setup, checks=passing(check))
    bench.case("alone", install=install, checks=passing('test -e "$ENV_DIR/removed"'))
    assert_all_pass(run("--isolation", isolation, *script(FIX)))


def test_install_runs_once_whatever_the_input(bench, run, tmp_path):
    bench.write({"bench.toml": f"install = 'printf x >> {tmp_path}/count'\nsetup = 'true'"})
    for name in ("a", "b", "c"):
        bench.case(name, {f"input/{name}": ""})
    assert_all_pass(run("--sut", "oracle", "--concurrency", 3))
    assert (tmp_path / "count").read_text() == "x"


def test_setup_runs_once_for_its_inputs(bench, run, cli, tmp_path):
    def times_run():
        return len((tmp_path / "count").read_text())

    bench.write({"bench.toml": f"setup = 'printf x >> {tmp_path}/count'"})
    for name in ("a", "b", "c"):
        bench.case(name, instruction=name)
    assert_all_pass(run("--sut", "oracle", "--repeats", 2, "--concurrency", 6))
    assert_all_pass(run(*script(FIX)))
    assert_all_pass(cli("regrade", *UNCONFINED))
    assert times_run() == 1

    bench.case("a", {"expected/hidden/new": ""}).case("b", env={"A": "1"}).case("c", {"input/new": ""})
    assert_all_pass(run("--sut", "oracle"))
    assert times_run() == 3

    for blob in (tmp_path / ".codegenie/eval/cache/blobs").iterdir():
        blob.unlink()
    assert_all_pass(run(*script(f"{FIX}; true"), "--cases", "a"))
    assert times_run() == 4


def test_pruning_leaves_environments_usable(bench, run, cli):
    bench.case(setup="echo good > made.txt", git=True)
    assert_all_pass(run(*script("cp made.txt app.txt")))
    assert_all_pass(run("--sut", "oracle"))
    assert cli("prune", "--artifacts-before", 2).code == 0
    assert_all_pass(run(*script("cat made.txt > app.txt")))
    assert cli("verify").code == 0


@pytest.mark.parametrize("sut", [("--sut", "noop"), ("--sut-cmd", "exit 1")])
def test_a_failed_setup_is_an_error_that_shows_its_output(bench, run, cli, sut):
    bench.case("bad", setup="echo resolving; echo 'no such wheel' >&2; exit 3").case("good", setup="true")
    result = run(*sut, "--repeats", 2)
    assert result.code != 0 and not result.aggregate["complete"]
    assert result.cases["bad"]["reason"] == "error: The bench's setup exited with code 3: no such wheel"
    assert result.cases["bad"]["failure_modes"] == []
    assert result.stderr.count("| resolving") == 1
    assert "setup" not in result.cases["good"]["reason"]
    assert "resolving" in cli("show", "bad", "--format", "table").stdout


@BOTH_ISOLATIONS
def test_setup_sees_nothing_expected(bench, run, isolation):
    setup = (
        'grep -rl "secre[t]-" .. --exclude-dir={proc,sys,dev,usr} > "$ENV_DIR/found"; env >> "$ENV_DIR/found"'
    )
    files = {
        "input/visible": "secret-1",
        "expected/hidden/hidden": "secret-2",
        "expected/solve.sh": "# secret-3",
    }
    check = 'test "$(grep -c -e /visible -e /hidden -e /solve -e the-id "$ENV_DIR/found")" = 1'
    bench.case("the-id", files, setup=["bash", "-c", setup], checks=passing(check))
    assert_all_pass(run("--isolation", isolation, "--sut", "noop"))


def test_build_output_in_env_dir_is_older_than_the_suts_edit(bench, run):
    build = 'if test ! -e "$ENV_DIR/app" -o app.txt -nt "$ENV_DIR/app"; then cp app.txt "$ENV_DIR/app"; fi'
    is_fresh = 'test ! app.txt -nt "$ENV_DIR/app"; test ! generated -nt "$ENV_DIR/app"'
    bench.case(setup=f"touch generated; {build}", checks=passing(f'{build}; grep good "$ENV_DIR/app"'))
    assert_all_pass(run(*script(f"{is_fresh}; {FIX}")))


@CONTAINERS_NIGHTLY
def test_what_setup_installed_stays_compiled(bench, run, isolation):
    setup = """set -e; python -m venv --without-pip "$ENV_DIR"
        folder=$("$ENV_DIR/bin/python" -c 'import site; print(site.getsitepackages()[0])')
        echo 'x = 1' > "$folder/installed.py"; python -m compileall -q "$folder" """
    check = "python -v -c 'import installed' 2>&1 | grep 'installed.*pyc matches'"
    bench.case(setup=setup, checks=passing(check))
    assert_all_pass(run("--isolation", isolation, "--sut", "noop"))


def test_a_tools_folder_from_setup_is_no_part_of_the_answer_unless_it_is_kept(bench, run):
    setup = "mkdir -p node_modules/a; echo first > node_modules/a/x; ln -s /usr/bin/env node_modules/link"
    setup += "; touch node_modules/.package-lock.json"
    bench.case(
        "dropped", setup=setup, checks=passing("grep first node_modules/a/x; test -x node_modules/link")
    )
    bench.case("kept", setup=setup, keep=["node_modules"], checks=passing("grep second node_modules/a/x"))
    assert_all_pass(run(*script("echo second > node_modules/a/x")))


@CONTAINERS_NIGHTLY
def test_a_case_can_keep_the_repository_and_a_virtual_environment(bench, run, isolation):
    kept = "git log | grep mine; .venv/bin/python -c pass; test ! -L .venv/peek -a ! -L .venv/root"
    bench.case("kept", git=True, keep=[".git", ".venv"], checks=passing(kept))
    bench.case("dropped", git=True, checks=passing('test "$(git log | grep -c mine)" = 0; test ! -e .venv'))
    sut = f"""{FIX}; git commit -am mine; python -m venv --without-pip .venv
        ln -s /proc/self/cwd/hidden .venv/peek; ln -s / .venv/root"""
    assert_all_pass(run("--isolation", isolation, *script(sut)))


@pytest.mark.parametrize(
    "saved",
    [b"sed -i s/bad/good/ app.txt\n", b"\xef\xbb\xbf#!/bin/bash\r\n[[ a ]] && cp $SUT_DIR/f app.txt\r\n"],
)
def test_the_oracle_runs_solve_sh_as_a_sut(bench, run, saved):
    files = {"expected/solution/app.txt": "unused\n", "expected/f": "good\n", "expected/hidden/h": ""}
    bench.case("script", files | {"expected/solve.sh": saved}).case("files")
    assert_all_pass(run("--sut", "oracle"))
    assert not run("--sut", "noop").cases["script"]["passed"]

    bench.case("script", {"expected/solve.sh": 'test -e "$SUT_DIR/hidden" || exit 7'})
    assert "exited with code 7" in run("--sut", "oracle").cases["script"]["reason"]


def test_variables_are_laid_over_each_other(bench, run, tmp_path):
    bench.write({"bench.toml": "[env]\nA = 'bench'\nB = 'bench'\nC = '$HOME'\nMKL_NUM_THREADS = '9'"})
    shown = "$A $B $C $OMP_NUM_THREADS $MKL_NUM_THREADS ${PYTHONHASHSEED-none}"
    (check,) = passing(f'''test "{shown}" = 'check case $HOME 2 9 0' ''')
    bench.case(env={"B": "case"}, limits={"cpus": 1.5}, checks=[check | {"env": {"A": "check"}}])
    assert_all_pass(run(*script(f'''test "{shown}" = 'bench case $HOME 2 9 none' ''')))


def test_the_sut_is_told_how_to_run_the_visible_tests(bench, run):
    files = {"input/src/app.py": "", "input/tests/test_app.py": "import app\ndef test(): pass"}
    bench.case("derived", files).case("given", env={"TEST_COMMAND": "echo 1 passed"})
    assert_all_pass(run(*script(f"$TEST_COMMAND | grep '1 passed'; {FIX}")))


@pytest.mark.parametrize(
    ("own", "flags", "granted"),
    [
        ({}, (), 600),
        ({"timeout_s": 900}, (), 900),
        ({"timeout_s": 900}, ("--timeout", 600), 600),
        ({}, ("--timeout", 900), 900),
    ],
)
def test_a_cases_timeout_holds_unless_the_operator_gives_one(bench, run, own, flags, granted):
    bench.case(limits=own, checks=[{"name": "d", "kind": "diff", "contains": ["good"]}])
    assert run("--sut", "oracle", *flags).cases["c1"]["limits"]["timeout_s"] == granted


def test_links_that_the_environment_came_with_are_the_benchs(bench, run):
    files = {
        "input/shared/fixtures.py": "import pytest\n@pytest.fixture\ndef word(): return 'good'",
        "input/shared/settings": "[pytest]\npython_functions = check_*",
        "input/shared/cases.py": "def check_it(word): assert word in open('app.txt').read()",
    }
    setup = "ln -s shared/fixtures.py conftest.py; ln -s shared/settings pytest.ini"
    setup += "; ln -s shared/cases.py test_a.py"
    command = "python -m pytest --junitxml=$OUT_DIR/junit.xml"
    check = {"name": "t", "kind": "tests", "command": command, "protect": ["test_a.py", "shared"]}
    bench.case(files=files, setup=setup, checks=[check])
    assert_all_pass(run("--sut", "oracle"))


@pytest.mark.nightly
def test_an_audit_makes_an_environment_once_and_runs_its_cheats_there(bench, cli, tmp_path):
    files = {"expected/hidden/test_a.py": "def test(): assert 'good' in open('app.txt').read()"}
    check = {"name": "t", "kind": "tests", "command": "python -m pytest --junitxml=$OUT_DIR/junit.xml"}
    bench.case(files=files, git=True, setup=f"printf x >> {tmp_path}/count; echo a > made", checks=[check])
    bench.sign()
    result = cli("audit", *UNCONFINED)
    assert result.code == 0, result.stdout + result.stderr
    assert "sut.exception" not in result.stdout
    assert (tmp_path / "count").read_text() == "x"


def test_a_copy_that_setup_installs_is_warned_of(bench, run):
    find_folder = "folder=$(python -c 'import site; print(site.getsitepackages()[0])')"
    files = {"input/src/app/__init__.py": "", "input/json.py": ""}
    bench.case("copied", files, setup=f'{find_folder}; cp -r src/app "$folder"')
    bench.case("editable", files, setup=f'{find_folder}; echo "$PWD/src" > "$folder/app.pth"')
    warnings = [line for line in run("--sut", "noop").stderr.splitlines() if "outside the workspace" in line]
    assert len(warnings) == 1 and warnings[0].startswith("Case copied: Python finds app at ")
