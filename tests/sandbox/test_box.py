"""One conformance suite for both kinds of sandbox."""

from dataclasses import replace

import pytest

from codegenie.core.case import Limits
from codegenie.core.tree import Entry
from codegenie.sandbox.base import DEFAULT_IMAGE
from codegenie.sandbox.box import KEPT_OUTPUT_BYTES
from codegenie.sandbox.choice import open_sandbox
from codegenie.sandbox.returned import TooLarge, keep_in_memory


@pytest.fixture(scope="module", params=["subprocess", pytest.param("container", marks=pytest.mark.docker)])
def sandbox(request):
    with open_sandbox(request.param) as opened:
        yield opened


@pytest.fixture
def box(sandbox):
    with sandbox.box(DEFAULT_IMAGE, Limits(), 2**22) as opened:
        yield opened


def test_files_go_in_and_only_changes_come_back(box):
    big = bytes(range(256)) * 5000 + b"\x10\x11"  # several frames, and the keys that detach a terminal
    files = {"big": big, "same": b"1", "a/gone": b"", "a/mapped": b"1", "run.sh": b"#!/bin/sh\ncp big copy"}
    box.put(box.places.repo, {path: Entry.of(content) for path, content in files.items()})
    through_mmap = "import mmap; f = open('a/mapped', 'r+b'); m = mmap.mmap(f.fileno(), 0); m[0] += 1"
    script = f'./run.sh; rm a/gone; mkdir empty; ln -s "$PWD/same" a/link; python -c "{through_mmap}"'
    assert box.run(script, {}, 30).stderr == b""
    delta = box.collect(box.places.repo, keep_in_memory, 2**23)
    found = {path: entry and (entry.kind, entry.read()) for path, entry in delta.items()}
    assert found == {
        "copy": ("file", big),
        "a/gone": None,
        "a/mapped": ("file", b"2"),
        "a/link": ("link", b"../same"),
        "empty": ("dir", b""),
        "a": ("dir", b""),
    }


def changes_after(box, names, script):
    box.put(box.places.repo, {name: Entry.of(name.encode()) for name in names})
    assert box.run(script, {}, 30).stderr == b""
    return box.collect(box.places.repo, keep_in_memory, 2**23)


def test_permission_bits_come_back_as_the_command_left_them(box):
    script = "chmod 600 private; chmod 0 locked; chmod 4750 tool; chmod 644 same; mkdir -m 500 empty"
    script += "; echo new > new; chmod 200 new"
    delta = changes_after(box, ["private", "locked", "tool", "same"], script)
    modes = {path: entry.mode for path, entry in delta.items()}
    assert modes == {"private": 0o600, "locked": 0, "tool": 0o750, "empty": 0o500, "new": 0o200}
    assert {path for path, entry in delta.items() if entry.written is None} == {"private", "locked", "tool"}
    assert delta["locked"].read() == b"locked"


def test_writes_are_ranked_by_their_times(box):
    steps = [
        "printf rewritten > rewritten",  # at once, and with the content that it had
        "sleep 0.05; echo > second; touch -r second twin",
        "mv first-laid moved; cp -p last-laid copied",
        "touch -t 200101010000 old; touch -t 199001010000 older; touch -t 240001010000 future",
    ]
    names = ["first-laid", *(f"filler/{number}" for number in range(500)), "last-laid", "rewritten"]
    delta = changes_after(box, names, "; ".join(steps))
    ranks = {path: entry.written for path, entry in delta.items() if entry}
    before = {"older": -2, "old": -1, "moved": 0, "copied": 0}
    assert ranks == before | {"rewritten": 1, "second": 2, "twin": 2, "future": 3}


def test_a_tree_is_laid_with_its_modes_and_times_and_nothing_of_it_comes_back(box):
    tree = {
        "shut/in": replace(Entry.of(b"x"), mode=0o666, written=3),
        "shut": replace(Entry.of(b"", "dir"), mode=0o500, written=2),
        "implied/locked": replace(Entry.of(b"x"), mode=0),
        "link": replace(Entry.of(b"absent", "link"), written=-1),
    }
    box.put(box.places.repo, tree)
    listing = box.run("stat -c '%a %Y' shut/in shut implied/locked implied link", {}, 30).stdout.decode()
    seen = [(mode, int(time) - 1_577_836_800) for mode, time in map(str.split, listing.splitlines())]
    assert seen == [("666", 3), ("500", 2), ("0", 0), ("755", 0), ("777", -1)]
    assert box.collect(box.places.repo, keep_in_memory, 2**23) == {}


def test_a_time_that_was_laid_keeps_its_place_when_it_is_copied(box):
    box.put(box.places.repo, {name: replace(Entry.of(b""), written=int(name)) for name in "025"})
    box.run("for n in 0 2 5; do cp -p $n copy$n; done; touch new; touch -t 200101010000 old", {}, 30)
    ranks = {path: entry.written for path, entry in box.collect(box.places.repo, keep_in_memory, 9).items()}
    assert ranks == {"old": -6, "copy0": -5, "copy2": -3, "copy5": 0, "new": 1}


def test_listing_removing_and_laying_anew_change_a_folders_mode_only_to_let_its_owner_in(box):
    repo = box.places.repo
    box.run("mkdir -p a/b c d; touch a/b/x c/x d/x; chmod 510 a/b; chmod 70 a c; chmod 0 d", {}, 30)
    assert sorted(box.paths(repo)) == ["a/b/x", "c/x", "d/x"]
    box.remove(repo, ["c/x"])
    box.put_as_new(repo, {"a/b/hidden": Entry.of(b"")})
    assert box.run("stat -c %a a a/b c d", {}, 30).stdout.split() == [b"570", b"510", b"70", b"0"]


@pytest.mark.parametrize(
    ("kept", "returned"),
    [
        ([], set()),
        ([".git", "env"], {".git/HEAD", "env/pyvenv.cfg", "env/lib/.git/x", "env/lib/y"}),
        (["env/lib/y", "sub/.git"], {"env/lib/y", "sub/.git/HEAD"}),
        (["."], {".git/HEAD", "sub/.git/HEAD", "env/pyvenv.cfg", "env/lib/.git/x", "env/lib/y"}),
    ],
)
def test_a_kept_path_comes_back_whatever_its_name_or_its_marker(box, kept, returned):
    script = "mkdir -p .git sub/.git env/lib/.git env/__pycache__"
    script += "; touch .git/HEAD sub/.git/HEAD env/pyvenv.cfg env/lib/.git/x env/lib/y env/__pycache__/z"
    box.run(script, {}, 30)
    delta = box.collect(box.places.repo, keep_in_memory, 9, [".git", "__pycache__"], kept)
    assert {path for path, entry in delta.items() if entry.kind == "file"} == returned


def test_a_command_gets_a_clean_environment_and_reports_how_it_ended(box, monkeypatch):
    outcome = box.run(["env"], {"OWN": "a b"}, 30)
    assert {line.split("=")[0] for line in outcome.stdout.decode().splitlines()} >= {"HOME", "OUT_DIR", "OWN"}
    assert b"PYTEST_CURRENT_TEST" not in outcome.stdout
    outcome = box.run("echo out; echo err >&2; exit 3", {}, 30)
    assert (outcome.stdout, outcome.ending) == (b"out\n", "exited with code 3: err")
    assert (
        box.run(["absent"], {}, 30).ending
        == "exited with code 127: cannot run absent: No such file or directory"
    )
    assert box.run("kill -TERM $$", {}, 30).exit_code == 143
    assert box.run("yes | head -1", {}, 30).stderr == b""

    flood = box.run("echo first; head -c 3000000 /dev/zero; echo last", {}, 30).stdout
    assert flood.startswith(b"first\n") and flood.endswith(b"last\n")
    assert f"[output truncated: {3_000_011 - KEPT_OUTPUT_BYTES} bytes omitted]".encode() in flood


def test_an_overrun_is_killed_with_all_that_it_started(box):
    outcome = box.run("setsid sleep 100 & echo $! > pid; sleep 100", {}, 1.5)
    assert (outcome.timed_out, outcome.exit_code) == (True, None)
    assert box.run("test -s pid && ! kill -0 $(cat pid)", {}, 30).exit_code == 0


def test_laying_clears_whatever_is_in_the_way_and_follows_no_link(box):
    planted = "mkdir -p file/deep locked $HOME/aside; chmod 0 file/deep locked"
    planted += "; ln -s $HOME/aside linked; touch folder"
    box.run(planted, {}, 30)
    box.put_as_new(
        box.places.repo, dict.fromkeys(["file", "locked/a", "linked/a", "folder/a"], Entry.of(b"x"))
    )
    assert box.run("cat file locked/a linked/a folder/a; ls $HOME/aside", {}, 30).stdout == b"xxxx"
    assert sorted(box.paths(box.places.repo)) == ["file", "folder/a", "linked/a", "locked/a"]
    assert (box.read(f"{box.places.repo}/file", 1), box.read(f"{box.places.repo}/absent", 1)) == (b"x", None)
    with pytest.raises(TooLarge):
        box.read(f"{box.places.repo}/file", 0)


def test_localhost_resolves(box):
    program = (
        "import socket; listener = socket.create_server(('localhost', 0));"
        "print(socket.create_connection(('localhost', listener.getsockname()[1])).getpeername()[0])"
    )
    assert box.run(["python", "-c", program], {}, 30).stdout == b"127.0.0.1\n"
