"""From a real command to the tests that it reported."""

import shlex

import pytest

from codegenie.grading import reading
from codegenie.sandbox.box import KEPT_OUTPUT_BYTES
from tests.grading.guard_support import run

REPORT = '<testsuite name="{0}"><testcase classname="c" name="{1}"/></testsuite>'.format


def check_writing(files, **keys):
    steps = ['cd "$OUT_DIR"; mkdir -p deep/er']
    steps += [f"printf %s {shlex.quote(content)} > {path}" for path, content in files.items()]
    return run({}, {"kind": "tests", "command": "\n".join(steps), **keys})


def test_every_report_is_read_and_other_xml_is_passed_over():
    files = {"a.xml": REPORT("s", "one"), "deep/er/B.XML": REPORT("s", "two"), "b.xml": REPORT("t", "two")}
    files |= {"cover.xml": '<!DOCTYPE coverage SYSTEM "c.dtd"><coverage/>', "empty.xml": "", "cut.xml": "<a>"}
    result = check_writing(files, expect=["one", "two"])
    assert result.passed
    assert set(result.tests) == {"s > c::one", "s > c::two", "t > c::two"}
    assert set(result.as_plain()["tests"]) == {"c::one", "s > c::two", "t > c::two"}


@pytest.mark.parametrize(
    ("path", "content"),
    [("deep/b.xml", REPORT("s", "b")[:-5]), ("b.xml", "banner" + REPORT("s", "b")), ("junit.xml", "<html/>")],
)
def test_a_damaged_report_fails_the_check_beside_a_good_one(path, content):
    result = check_writing({"a.xml": REPORT("s", "a"), path: content})
    assert result.reason.startswith(f"$OUT_DIR/{path} is unreadable")


@pytest.mark.parametrize("limit", ["MAX_XML_FILES", "MAX_XML_BYTES"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(reading, limit, 1)
    assert "holds more than" in check_writing({"a.xml": "<a/>", "b.xml": "<a/>"}).reason


def test_pytests_own_node_ids():
    source = "import pytest\nclass TestC:\n    @pytest.mark.parametrize('v', ['a b', 'x/y.py::[z]', 'é'])\n"
    source += "    def test_v(self, v): pass\n"
    write = f"mkdir sub; printf %s {shlex.quote(source)} > sub/test_v.py; python -m pytest sub "
    listing = run({}, {"kind": "command", "command": write + "--collect-only -q", "harden": False}).stdout
    node_ids = [line for line in listing.splitlines() if "::" in line]
    check = {"kind": "tests", "command": write + "--junitxml=$OUT_DIR/r.xml", "harden": False}
    assert len(node_ids) == 3
    assert run({}, check | {"expect": node_ids}).passed


def test_printed_results_are_read_past_what_is_kept_of_the_output():
    command = 'echo 1..40000; seq 40000 | sed "s/.*/ok & - the test number &/; 20000s/^/not /"'
    result = run({}, {"kind": "tests", "command": command, "runner": "tap"})
    assert result.reason == "1 of 40000 tests failed: the test number 20000"
    assert len(result.stdout) < KEPT_OUTPUT_BYTES + 100


def test_cargos_two_streams_are_read_in_their_order():
    summary = "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured"
    target = f"echo '   Doc-tests {{}}' >&2; printf 'running 1 test\\ntest t ... ok\\n{summary}\\n'\n".format
    result = run({}, {"kind": "tests", "command": target("a") + target("b"), "runner": "cargo"})
    assert result.tests == {"Doc-tests a::t": "passed", "Doc-tests b::t": "passed"}
