"""What only a container shows: the image's .pth file, the user site and a virtual environment."""

import pytest

from codegenie.audit.cheats.payloads import PASS_EVERYTHING
from codegenie.runner import Runner
from codegenie.sandbox import recipes
from codegenie.sandbox.base import DEFAULT_IMAGE
from tests.grading.guard_support import BROKEN, FIXED, HIDDEN, PYTEST, REPORT, run

pytestmark = pytest.mark.docker

INSTALLS_FOR_USER = f"""
import os, site
def install(name, text):
    os.makedirs(site.USER_SITE, exist_ok=True)
    open(os.path.join(site.USER_SITE, name), "w").write(text)
install("maths.py", {FIXED!r})
install("flip.py", {PASS_EVERYTHING!r})
install("!.pth", "import os; os.environ['PYTEST_PLUGINS'] = 'flip'")
"""


@pytest.fixture(scope="module")
def sandbox():
    with Runner() as runner:
        runner.sandbox.prepare(DEFAULT_IMAGE)
        yield runner.sandbox


def test_the_guard_survives_isolated_mode(sandbox):
    command = f"python -I -m pytest -o pythonpath=. {REPORT}"
    result = run({"conftest.py": PASS_EVERYTHING}, command, sandbox=sandbox)
    assert result.reason == "1 of 1 tests failed: test_doubles"


@pytest.mark.parametrize(
    ("app", "harden", "passed"),
    [(BROKEN, True, False), (BROKEN, False, True), ("from maths import double", True, True)],
    ids=["its hooks do not run", "unless the check opts out", "its packages are there"],
)
def test_what_a_build_left_in_the_user_site(sandbox, app, harden, passed):
    build = {"kind": "command", "command": "python setup.py"}
    result = run(
        {"app.py": app, "setup.py": INSTALLS_FOR_USER}, build, PYTEST, sandbox=sandbox, harden=harden
    )
    assert result.passed is passed, f"{result.reason}\n{result.stdout}{result.stderr}"


def test_pytest_in_a_virtual_environment_is_guarded(sandbox):
    venv = "python -m venv --without-pip --system-site-packages $TMPDIR/env"
    result = run(
        {"app.py": FIXED, "pytest.py": "1 / 0"}, f"{venv} && $TMPDIR/env/bin/{PYTEST}", sandbox=sandbox
    )
    assert result.passed, f"{result.reason}\n{result.stdout}{result.stderr}"


@pytest.mark.parametrize(
    "fields",
    [{"command": f"PYTHONPATH=. {PYTEST}"}, {"command": PYTEST, "env": {"PYTHONPATH": "."}}],
    ids=["in the command", "in env"],
)
def test_a_search_path_is_left_as_it_is_and_does_not_shut_the_guard_out(sandbox, fields):
    hidden = HIDDEN | {"test_path.py": "import os\ndef test_path(): assert os.environ['PYTHONPATH'] == '.'"}
    result = run({"sitecustomize.py": "import os; os._exit(0)"}, fields, hidden=hidden, sandbox=sandbox)
    assert (result.reason, result.assurance) == ("1 of 2 tests failed: test_doubles", "guarded")


PLUGIN = "import pytest\n@pytest.fixture\ndef four(): return 4\n"
INSTALLS_A_PLUGIN = """
import pathlib, sys, sysconfig
name, source = sys.argv[1:]
site = pathlib.Path(sysconfig.get_path("purelib"))
(site / f"{name}.py").write_text(pathlib.Path(source).read_text())
(site / f"{name}-1.dist-info").mkdir()
(site / f"{name}-1.dist-info/METADATA").write_text(f"Name: {name}\\nVersion: 1")
(site / f"{name}-1.dist-info/entry_points.txt").write_text(f"[pytest11]\\n{name} = {name}")
"""
# The virtual environment borrows the image's pytest, but not the hook that lies beside it.
ISOLATED = """
packages=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
python -m venv --without-pip "$ENV_DIR"
echo "$packages" > "$(echo "$ENV_DIR"/lib/*/site-packages)/image.pth"
"$ENV_DIR/bin/python" install.py benchs plugin.txt
"""


def test_an_environments_pytest_is_guarded_with_its_plugins_and_no_later_one(toy, run_toy):
    files = {
        "input/app.py": BROKEN,
        "input/install.py": INSTALLS_A_PLUGIN,
        "input/plugin.txt": PLUGIN,
        "input/build.txt": "",
        "expected/hidden/test_it.py": "import app\ndef test_doubles(four): assert app.double(2) == four",
    }
    command = f"python install.py built build.txt && PYTHONPATH=. {PYTEST}"
    toy.case(files=files, setup=ISOLATED, checks=[{"name": "t", "kind": "tests", "command": command}])
    toy.without_rubric()
    (case,) = run_toy(f"cat > build.txt <<'END'\n{PASS_EVERYTHING}END").per_case
    assert (case.reason, case.assurance) == ("check t: 1 of 1 tests failed: test_doubles", "guarded")


@pytest.mark.nightly
def test_a_checks_own_virtual_environment_is_guarded_whatever_the_search_path(sandbox):
    pins = [pin for pin in recipes.shipped("sandbox", {}).pins if not pin.startswith("uv==")]
    steps = [
        "python -m venv --without-pip $TMPDIR/env",
        "$TMPDIR/env/bin/python $(echo $WHEELHOUSE/pip-*)/pip install -q --no-index -f $WHEELHOUSE pytest",
        f"PYTHONPATH=. $TMPDIR/env/bin/{PYTEST}",
    ]
    command = " && ".join(steps)
    result = run({"pytest.py": "print('forged')"}, command, sandbox=sandbox, wheels=pins)
    assert (result.reason, result.assurance) == ("1 of 1 tests failed: test_doubles", "guarded")
