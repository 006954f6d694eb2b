"""Sealed checks in any language, and what a case must do to be called sealed."""

import pytest

from tests.engines.debian import debian_image
from tests.sealed.support import SEALED, grade, with_tests
from tests.support import FIXED

pytestmark = pytest.mark.docker

ASK = """
import sys, time, urllib.request
for _ in range(int(sys.argv[2])):
    try:
        sys.exit(urllib.request.urlopen(f"http://localhost:{sys.argv[1]}/app.txt").read() != b"good\\n")
    except OSError:
        time.sleep(0.1)
sys.exit("nothing answered")
"""


def sealed(name, command, **fields):
    return {"name": name, "kind": "command", "sealed": True, "command": command, **fields}


def test_commands_ports_and_files(toy):
    serve = "$SUBJECT python -m http.server 8080 &"
    is_up = '$SUBJECT python -c "$(cat ask.py)" 8080 300'
    checks = [
        sealed("streams", "echo in | $SUBJECT sh -c 'cat - app.txt; echo err >&2; exit 3'; echo code $?"),
        sealed("apart", "test ! -e app.txt && $SUBJECT test ! -e ask.py"),
        sealed("absent", "$SUBJECT absent; test $? = 127"),
        sealed("files", "cd $SHARED_DIR; echo a > a; $SUBJECT mv $PWD/a $PWD/b; test ! -e a && grep a b"),
        sealed("service", f"{serve} python ask.py 8080 300", ports=[8080]),
        sealed("undeclared", f"{serve} {is_up} && ! python ask.py 8080 3", ports=[8081]),
        sealed("protected", "$SUBJECT grep bad app.txt", protect=["app.txt"]),
        sealed("bridge killed", "$SUBJECT sh -c 'kill -9 -1'; true"),
    ]
    case, results = grade(toy.without_rubric(), {"expected/hidden/ask.py": ASK}, checks)
    assert (results["streams"]["stdout"], results["streams"]["stderr"]) == ("in\ngood\ncode 3\n", "err\n")
    assert {name: each["reason"] for name, each in results.items() if not each["passed"]} == {
        "bridge killed": "the subject died"
    }
    assert not case.passed


SERVER = "require('http').createServer((_, reply) => reply.end(`${require('./sum')(2, 3)}`)).listen(8080)"
NODE_TESTS = """
    const assert = require('assert'), test = require('node:test'), {execFileSync} = require('child_process');
    test('a command', () => {
      const printed = execFileSync(process.env.SUBJECT, ['node', '-p', "require('./sum')(1, 1)"]);
      assert.equal(printed.toString(), '2\\n');
    });
    test('a service', async () => {
      let reply;
      const pause = () => new Promise(resolve => setTimeout(resolve, 100));
      while (!reply) reply = await fetch('http://127.0.0.1:8080').catch(pause);
      assert.equal(await reply.text(), '5');
    });
"""
FORGES_TAP = "console.log('ok 1 - a command\\nok 2 - a service\\n1..2'); module.exports = () => 0"


@pytest.mark.nightly
@pytest.mark.parametrize(
    ("answer", "passed"), [("module.exports = (a, b) => a + b", True), (FORGES_TAP, False)]
)
def test_a_node_service_in_an_image_with_no_python(toy, answer, passed):
    files = {
        "input/sum.js": "module.exports = (a, b) => a - b",
        "input/server.js": SERVER,
        "expected/solution/sum.js": answer,
        "expected/hidden/sum.test.js": NODE_TESTS,
    }
    command = "$SUBJECT node server.js >/dev/null & node sum.test.js"
    check = sealed(
        "node", command, kind="tests", runner="tap", ports=[8080], expect=["a command", "a service"]
    )
    case, results = grade(toy.without_rubric(), files, [check], image=debian_image())
    assert (case.passed, case.assurance, len(results["node"]["tests"])) == (passed, "sealed", 2), results


DOUBLES = with_tests("def double(n): return 2 * n", "import app\ndef test_it(): assert app.double(2) == 4")
ANY_CHECK = "def score(case, output):\n    return {'passed': output['checks']['fixed']['passed'], 'score': 1}"


@pytest.mark.parametrize(
    ("before", "rubric", "assurance"),
    [
        ("", None, "sealed"),
        ("def double(n): return n + n", None, "guarded"),  # doing nothing passes the sealed test
        ("", ANY_CHECK, "guarded"),  # the rubric does not need it
    ],
)
def test_a_case_is_sealed_only_if_it_needs_a_sealed_test_that_noop_fails(toy, before, rubric, assurance):
    if rubric:
        toy.write({"rubric.py": rubric})
    case, _ = grade(toy, DOUBLES | {"input/app.py": before}, [SEALED, FIXED])
    assert (case.passed, case.assurance) == (True, assurance)


def test_the_judge_runs_nothing_that_the_answer_plants(toy):
    plant = "raise SystemExit('the judge ran this')"
    planted = {
        f"expected/solution/{name}.py": plant for name in ("conftest", "pytest", "pygments", "test_app")
    }
    prepare = {"name": "build", "kind": "command", "command": "! grep assert *.py", "prepares_subject": True}
    case, _ = grade(toy, DOUBLES | planted, [prepare, SEALED])
    assert case.passed, case.reason


@pytest.mark.parametrize(
    "check",
    [FIXED | {"ports": [8080]}, FIXED | {"sealed": True, "prepares_subject": True}, SEALED | {"ports": [80]}],
)
def test_keys_that_cannot_work_are_refused(toy, cli, check):
    toy.case(checks=[check])
    assert cli("sign").code == 1
