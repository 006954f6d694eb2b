import pytest

from codegenie.core.case import EnvironmentKeys
from codegenie.core.tree import Entry
from codegenie.runner.visible_tests import usual_test_command

SRC_LAYOUT = {"src/a.py": "", "tests/test_a.py": ""}


@pytest.mark.parametrize(
    ("files", "keys", "command"),
    [
        ({"a.py": ""}, {}, None),
        ({"a_test.py": ""}, {}, "python -m pytest"),
        (SRC_LAYOUT, {}, "env PYTHONPATH=src python -m pytest"),
        (SRC_LAYOUT, {"setup": "pip install -e ."}, "python -m pytest"),
        ({"Cargo.toml": "", "scripts/test_release.py": ""}, {}, "cargo test --offline"),
        ({"Cargo.toml": "", "pyproject.toml": "", "test_a.py": ""}, {}, "python -m pytest"),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}'}, {}, "npm test"),
        ({"package.json": "[]", "Makefile": "all:\r\ntest: all\r\n"}, {}, "make test"),
        ({"package.json": "{", "Makefile": "test := 1"}, {}, None),
    ],
)
def test_the_command_follows_from_the_files(files, keys, command):
    workspace = {path: Entry.of(text.encode()) for path, text in files.items()}
    assert usual_test_command(workspace, EnvironmentKeys(**keys)) == command
