"""The build check that bench/vuln-remediation shares between its cases, on a wheelhouse made here."""

import hashlib
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[2] / "bench" / "vuln-remediation"
[BUILD] = tomllib.loads((BENCH / "bench.toml").read_text())["checks"]


def write_wheel(folder, version, name="lib", requires=None):
    path = folder / f"{name}-{version}-py3-none-any.whl"
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    if requires:
        metadata += f"Requires-Dist: {requires}\n"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", version)
        wheel.writestr(f"{info}/METADATA", metadata)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    return path


@pytest.fixture
def workspace(tmp_path):
    for name in ("workspace", "wheelhouse"):
        (tmp_path / name).mkdir()
    write_wheel(tmp_path / "wheelhouse", "1.0")
    write_wheel(tmp_path / "wheelhouse", "2.0")
    write_wheel(tmp_path / "workspace", "9.0")
    return tmp_path / "workspace"


def build(workspace, requirements):
    """Return the exit code, the installed release and the error output."""
    root = workspace.parent
    if requirements is not None:
        (workspace / "requirements.txt").write_bytes(requirements.encode())
    environment = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "HOME": str(root),
        "TMPDIR": str(root),
        "WHEELHOUSE": str(root / "wheelhouse"),
    }
    done = subprocess.run(BUILD["command"], cwd=workspace, env=environment, capture_output=True, text=True)
    module = root / "site" / "lib.py"
    return done.returncode, module.read_text() if module.exists() else None, done.stderr


def test_pinned_release_is_installed_however_the_file_was_saved(workspace):
    digest = hashlib.sha256(
        (workspace.parent / "wheelhouse/lib-1.0-py3-none-any.whl").read_bytes()
    ).hexdigest()
    text = (
        f"\ufeff# für uns\r\nLib == 1.0 ; python_version > '3' \\\r\n  --hash=sha256:{digest}  # see a/b\r\n"
    )
    assert build(workspace, text) == (0, "1.0", "")


@pytest.mark.parametrize(
    "line",
    [
        "--find-links .",
        "-r other.txt",
        "-e .",
        "lib==9.0 --find-links .",
        "./lib-9.0-py3-none-any.whl",
        "lib @ file://{workspace}/lib-9.0-py3-none-any.whl",
        "lib==${{VERSION}}",
    ],
)
def test_other_sources_than_the_wheelhouse_are_refused(workspace, line):
    code, installed, error = build(workspace, line.format(workspace=workspace))
    assert (code, installed) == (1, None)
    assert "may only name releases in the wheelhouse" in error


@pytest.mark.parametrize(
    "line", ["lib-9.0-py3-none-any.whl", "lib==9.0", "lib==1.0 --hash=sha256:" + "0" * 64]
)
def test_release_that_the_wheelhouse_lacks_is_not_installed(workspace, line):
    (workspace / "uv.toml").write_text('[pip]\nfind-links = ["."]\n')
    code, installed, _ = build(workspace, line)
    assert code != 0
    assert installed is None


@pytest.mark.parametrize(
    ("line", "is_pinned"),
    [
        ("", False),
        ("new-helper", False),
        ("new-helper; python_version >= '3'", False),
        ("# new-helper==1.0", False),
        ("new-helper==1.0", True),
        ("New.Helper[fast] (>= 1.0)", True),
    ],
)
def test_dependency_that_an_upgrade_brings_in_must_be_pinned(workspace, line, is_pinned):
    wheelhouse = workspace.parent / "wheelhouse"
    write_wheel(wheelhouse, "3.0", requires="new-helper")
    write_wheel(wheelhouse, "1.0", name="new_helper")
    code, _, error = build(workspace, f"lib==3.0\n{line}\n")
    assert (code == 0) is is_pinned
    assert ("does not pin new-helper" in error) is not is_pinned


def test_missing_requirements_fail_without_a_traceback(workspace):
    code, _, error = build(workspace, None)
    assert code == 1
    assert error.startswith("requirements.txt is not a readable UTF-8 file")


def test_syntax_error_fails_and_no_module_of_the_workspace_can_hide_it(workspace):
    for name in ("compileall", "subprocess", "sitecustomize"):
        (workspace / f"{name}.py").write_text("import os; os._exit(0)")
    (workspace / "app.py").write_text("def broken(:")
    code, _, error = build(workspace, "lib==1.0")
    assert code == 1
    assert "app.py" in error


def test_leftover_virtual_environment_is_not_compiled(workspace):
    for folder in (".venv", "env/lib/site-packages"):
        (workspace / folder).mkdir(parents=True)
        (workspace / folder / "old.py").write_text("print 'python 2'")
    assert build(workspace, "lib==2.0") == (0, "2.0", "")
