"""What agents and tests find in the default image."""

import pytest

from codegenie.core.case import Limits
from codegenie.sandbox import accounts, hostbase, tools, upkeep
from codegenie.sandbox.base import DEFAULT_IMAGE, ImageSpec
from codegenie.sandbox.containers import ContainerSandbox

SESSION = """
set -e
git init -q; echo a > f; git add f; git commit -qm first
echo b > f; git diff > $TMPDIR/p; git stash -q; git apply $TMPDIR/p; git checkout -q f; patch -sp1 < $TMPDIR/p
git clone -q . $TMPDIR/clone; git submodule status
python -c 'import pty; pty.spawn(["git", "log", "--format=%an <%ae>"])' | tr -d '\\r'
printf 'all:\\n\\t@cat f\\n' > Makefile; make
ps -o user= -p $$; whoami; which sed
python -c 'import datetime, socket, zoneinfo
print(zoneinfo.ZoneInfo("Europe/Oslo").utcoffset(datetime.datetime(2020, 1, 1)))
print(socket.getservbyname("http"), socket.getprotobyname("tcp"))'
"""
FIND_PROGRAMS = """
import os, sys
for folder, _, names in os.walk("/usr"):
    print(*[name for name in names if name in sys.argv[1:] and os.access(f"{folder}/{name}", os.X_OK)])
"""


@pytest.fixture(scope="module")
def sandbox():
    with ContainerSandbox() as opened:
        yield opened


@pytest.mark.docker
def test_the_tools_work(sandbox):
    with sandbox.box(DEFAULT_IMAGE, Limits(), 0) as box:
        ran = box.run(SESSION, {}, 60)
        assert tools.missing_from(box) == []
    expected = ["sandbox <sandbox@localhost>", "b", "sandbox", "sandbox", "/usr/bin/sed", "1:00:00", "80 6"]
    assert ran.stdout.decode().splitlines() == expected, ran.stderr
    assert b"warning" not in ran.stderr


@pytest.mark.docker
def test_the_image_without_a_shell_has_none_of_them_anywhere(sandbox):
    found = []
    for image in (ImageSpec("codegenie-noshell"), DEFAULT_IMAGE):
        with sandbox.box(image, Limits(), 0) as box:
            found.append(
                set(box.run(["python3", "-c", FIND_PROGRAMS, *tools.PROGRAMS], {}, 60).stdout.split())
            )
    assert found == [set(), {name.encode() for name in tools.PROGRAMS}]


@pytest.mark.docker
def test_doctor_names_what_is_missing(sandbox, monkeypatch):
    sandbox.prepare(DEFAULT_IMAGE)
    monkeypatch.setattr(upkeep, "_NEEDED", (DEFAULT_IMAGE,))
    monkeypatch.setattr(tools, "PROGRAMS", ("git", "absent-tool"))
    monkeypatch.setattr(tools, "DATA", ("/etc/services", "/etc/absent"))
    (found,) = [diagnosis for diagnosis in upkeep.examine(sandbox) if diagnosis.subject == "tools"]
    assert found.status == "note" and "lacks absent-tool, /etc/absent." in found.detail
    assert hostbase.missing() == ["absent-tool", "/etc/absent"]


@pytest.mark.parametrize(
    ("table", "added"),
    [
        (b"", b"sandbox:x:65532:\n"),
        (b"root:x:0:", b"\nsandbox:x:65532:\n"),
        (b"nonroot:x:65532:\n", b""),
        (b"sandbox:x:1000:65532\n", b"sandbox65532:x:65532:\n"),
    ],
)
def test_our_row_is_added_only_if_the_id_has_no_name(table, added):
    assert accounts.with_our_id(table, "x:65532:") == table + added
