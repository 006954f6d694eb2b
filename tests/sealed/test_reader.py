"""The judge's readers, on whatever a subject may send."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import REPO

sys.path.append(str(REPO / "images/sealed"))
from codegenie_sealed import folder, judge, ports, subject, values
from codegenie_sealed.streams import Malformed

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
SCALARS |= st.dates() | st.datetimes() | st.times() | st.timedeltas() | st.uuids() | st.fractions()
SCALARS |= st.decimals(allow_nan=False)
PLAIN = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(SCALARS, inner) | st.sets(SCALARS),
    max_leaves=8,
)
TAGS = [*values.COLLECTIONS, *values._BUILDERS, *values._FROM_TEXT, "dict", "range", "slice", "shared"]
TAGS += ["yours", "handle", "value-and-handle", "error", "error-class", "callback"]
WORDS = st.sampled_from(
    ["builtins", "os", "system", "eval", "KeyboardInterrupt", "_pytest.outcomes", "Skipped"]
)
HOSTILE = st.recursive(
    st.none() | st.integers(-2, 9) | st.floats() | st.text(max_size=5) | WORDS,
    lambda inner: st.builds(
        lambda tag, parts: [tag, *parts], st.sampled_from(TAGS), st.lists(inner, max_size=5)
    ),
    max_leaves=12,
)


def new_judge():
    return judge.Judge(lambda message: pytest.fail("reading made a call"), {"variables": {}})


def read(tree, kind="return"):
    reader = new_judge()
    reader.receive(json.dumps([1, kind, [tree], [], []]).encode())
    return reader._inboxes[1].get()[1][0]


@given(PLAIN)
def test_a_plain_value_arrives_as_it_was_sent(value):
    arrived = read(subject.Subject(print).encode(value, shared=True))
    assert arrived == value and type(arrived) is type(value)


@given(HOSTILE, HOSTILE, st.sampled_from(["return", "raise"]))
def test_any_message_is_read_or_refused_and_runs_nothing(tree, contents, kind):
    reader = new_judge()
    try:
        reader.receive(json.dumps([1, kind, [tree], [[0, contents]], []]).encode())
    except Malformed:
        assert reader._inboxes[1].empty()
    else:
        assert reader._inboxes[1].qsize() == 1


@given(st.binary(max_size=60))
def test_noise_is_refused(noise):
    with pytest.raises(Malformed):
        new_judge().receive(noise)


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        (b" " * (values.MAX_MESSAGE_BYTES + 1), "more than 16 MiB"),
        (b"[" * 102 + b"]" * 102, "nested more than 100"),
        (b"[" * 100_000, "not JSON"),
        (b"[" + b"0," * values.MAX_ITEMS + b"0]", "more than 1,000,000 items"),
        (b"9" * 1_000_000, "not JSON"),
        (b'[1,"return",[["int","' + b"f" * 100_001 + b'"]],[],[]]', "100,000 characters"),
        (b'[1,"return",[["fraction","1e999999999"]],[],[]]', "malformed fraction"),
        (b'[1,"return",[["type","eval"]],[],[]]', "malformed value"),
        (b'[1,"return",[["yours",5]],[],[]]', "not handed"),
        (b'[1,"raise",["text"],[],[]]', "no known kind"),
        (b'[3,"call",[],[],[]]', "an answer to no call"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_limit(message, complaint):
    with pytest.raises(Malformed, match=complaint):
        new_judge().receive(message)


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("builtins", "KeyboardInterrupt"),
        ("_pytest.outcomes", "Exit"),
        ("unittest", "SkipTest"),
        ("os", "system"),
    ],
)
def test_an_exception_cannot_be_one_that_steers_the_runner(module, name):
    error = read(["error", 1, ["error-class", 2, module, name, []], ["tuple"], "", ""], "raise")
    assert [kind.__name__ for kind in type(error).__mro__[1:]] == [
        "FromSubject",
        "Exception",
        "BaseException",
        "object",
    ]


def change(path, kind="file", mode=0o755, content=b"x"):
    return json.dumps([path, kind, mode]).encode() + b"\n" + content


@pytest.mark.parametrize("path", ["../out", "/etc/x", "a//b", "a/./b", "", "a\0", 7, "x" * 1025])
def test_a_shared_file_stays_in_its_folder(tmp_path, path):
    with pytest.raises(Malformed):
        folder.SharedFolder(str(tmp_path), trusts_the_other=False).apply(change(path))


def test_the_judge_takes_no_link_or_program_and_follows_no_link_of_its_own(tmp_path):
    for name in ("shared", "secret"):
        (tmp_path / name).mkdir()
    (tmp_path / "shared/own").symlink_to(tmp_path / "secret")
    shared = folder.SharedFolder(str(tmp_path / "shared"), trusts_the_other=False)
    for payload in (change("own/planted"), change("link", "link", content=b"/"), change("program")):
        shared.apply(payload)
    assert (os.listdir(tmp_path / "secret"), sorted(os.listdir(tmp_path / "shared"))) == (
        [],
        ["own", "program"],
    )
    assert (tmp_path / "shared/program").stat().st_mode & 0o111 == 0


@pytest.mark.parametrize(
    ("command", "heard"),
    [
        ("true", []),
        ("echo b > deep/file", [["deep/file", "file"]]),
        ("chmod 400 deep/file", [["deep/file", "file"]]),
        ("touch new", [["new", "file"]]),
        ("mv deep/file deep/moved", [["deep/file", "gone"], ["deep/moved", "file"]]),
    ],
)
def test_a_change_is_seen_in_a_folder_that_was_at_rest(tmp_path, monkeypatch, command, heard):
    subprocess.run("mkdir deep; echo a > deep/file; sleep 0.1", shell=True, cwd=tmp_path, check=True)
    shared = folder.SharedFolder(str(tmp_path), trusts_the_other=False)
    assert len(list(shared.changes())) == 2
    with monkeypatch.context() as patch:
        patch.delattr(os, "scandir")  # A folder at rest is not listed.
        assert list(shared.changes()) == []
    subprocess.run(command, shell=True, cwd=tmp_path, check=True)
    assert [json.loads(each.partition(b"\n")[0])[:2] for each in shared.changes()] == heard


@pytest.mark.parametrize("news", [b"[8081]", b"[true]", b"{", b"[[]]", b"7"])
def test_only_a_declared_port_is_relayed(news):
    with pytest.raises(Malformed):
        ports.Ports([8080], print).follow(news)
