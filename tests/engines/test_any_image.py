"""Benches and SUTs on images that are not ours."""

import http.server
import json
import threading

import pytest

from codegenie.core.case import Limits
from codegenie.core.tree import Entry
from codegenie.eval.errors import CodegenieError
from codegenie.sandbox.base import DEFAULT_IMAGE, ImageSpec
from codegenie.sandbox.containers import ContainerSandbox
from tests.engines.debian import built_image, debian_image
from tests.gateway.support import MODEL, OPENAI_KEY, Scripted
from tests.support import FIX, write

pytestmark = pytest.mark.docker

OPINIONATED = """
ENV PATH=/opt/tools:/usr/bin:/bin GREETING="a=b c" PYTHONHOME=/absent LD_LIBRARY_PATH=/opt/lib
VOLUME /data /var/cache/ /tmp
USER nobody-here
WORKDIR /opt
HEALTHCHECK --interval=1s CMD ["false"]
ENTRYPOINT ["false"]
CMD ["--never"]
"""
REPORTER = "--test-reporter=junit --test-reporter-destination=$OUT_DIR/junit.xml"
NODE_CHECK = {
    "name": "tests",
    "kind": "tests",
    "command": f"node --test {REPORTER} slug.test.js",
    "expect": ["drops punctuation"],
}
NODE_FILES = {
    "input/slug.js": "exports.slug = (text) => text.toLowerCase().replace(/ +/g, '-');\n",
    "expected/hidden/slug.test.js": """
        const assert = require('node:assert');
        const { describe, it } = require('node:test');
        const { slug } = require('./slug.js');

        describe('slug', () => {
          it('joins words', () => assert.equal(slug('A b'), 'a-b'));
          it('drops punctuation', () => assert.equal(slug('a, b'), 'a-b'));
        });
    """,
}
NODE_SUT = """
    const fs = require('node:fs');
    const fixes = {
      fix: (code) => code.replace('/ +/', '/[^a-z]+/'),
      keep: (code) => code,
      exit: () => 'process.exit(0);',
    };
    const wanted = fs.readFileSync(process.env.TASK_FILE, 'utf8').trim();
    fs.writeFileSync('slug.js', fixes[wanted](fs.readFileSync('slug.js', 'utf8')));
"""


@pytest.fixture(scope="module")
def node():
    tool = r"mkdir -p /opt/tools; cd /opt/tools; printf '#!/bin/sh\necho $GREETING' >greet; chmod +x greet"
    return built_image("node", f"FROM {debian_image()}\nRUN {tool}{OPINIONATED}")


@pytest.fixture(scope="module")
def static():
    return built_image("static", f"FROM {debian_image()}\nFROM scratch\nCOPY --from=0 /bin/busybox /busybox")


@pytest.fixture(scope="module")
def sandbox():
    with ContainerSandbox() as opened:
        yield opened


@pytest.fixture
def empty_registry():
    class Nothing(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Nothing) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_node_bench(node, toy, cli, tmp_path):
    for wanted in ("fix", "keep", "exit"):
        toy.case(wanted, NODE_FILES, instruction=wanted, checks=[NODE_CHECK])
    rubric = """
        def score(case, harness_output):
            check = harness_output["checks"]["tests"]
            mode = {"code": "toy.miss", "severity": "warn", "detail": check["reason"]}
            miss = [] if check["passed"] else [mode]
            return {"passed": check["passed"], "score": float(check["passed"]), "failure_modes": miss}
    """
    toy.write({"bench.toml": f"image = '{node}'", "rubric.py": rubric}).sign()
    write(tmp_path / "sut", {"sut.toml": "command = 'node $SUT_DIR/fix.js'", "fix.js": NODE_SUT})
    cases = cli("run", "--sut", tmp_path / "sut").cases
    assert {
        name: (case["passed"], [m["detail"] for m in case["failure_modes"]]) for name, case in cases.items()
    } == {
        "fix": (True, []),
        "keep": (False, ["1 of 2 tests failed: drops punctuation"]),
        "exit": (False, ["expected tests did not run: drops punctuation"]),
    }


def test_an_image_keeps_its_path_and_env_and_gains_no_python(sandbox, node):
    with sandbox.box(ImageSpec(node), Limits(), 0) as box:
        shown = box.run("greet; echo $PATH $LD_LIBRARY_PATH $PWD; id -u; command -v python3 python", {}, 30)
        assert shown.stdout == b"a=b c\n/opt/tools:/usr/bin:/bin /opt/lib /repo\n65532\n"
        lookup = "require('dns').lookup('localhost', 4, (error, address) => console.log(address))"
        assert box.run(["node", "-e", lookup], {}, 60).stdout == b"127.0.0.1\n"
    assert sandbox.target(ImageSpec(node)) == sandbox.target(DEFAULT_IMAGE)


def test_hardening_is_the_same_and_volumes_get_no_disk(sandbox, node):
    status = "while read -r line; do case $line in Uid*|Cap*|NoNewPrivs*|Seccomp:*) echo $line; esac; done"
    probe = f"{status} </proc/self/status; ls /sys/class/net; touch /x 2>&1; ls /proc/1/fd 2>&1"
    seen = []
    for image in (DEFAULT_IMAGE, ImageSpec(node)):
        sandbox.settle()
        with sandbox.box(image, Limits(disk_mb=4), 0) as box:
            (name,) = sandbox._unremoved
            details = sandbox.api.inspect_container(name)
            tmpfs = details["HostConfig"].pop("Tmpfs")
            seen.append((box.run(probe, {"LC_ALL": "C"}, 30).stdout, details["HostConfig"]))
            filled = box.run("stat -fc %T /data /var/cache; head -c 5000000 /dev/zero >/data/big", {}, 30)
    assert seen[0] == seen[1]
    assert all(part in seen[1][0] for part in (b"CapBnd: 0000000000000000", b"Read-only", b"denied"))
    assert (details["Mounts"], details["State"].get("Health")) == ([], None)
    assert {"/data", "/var/cache"} <= set(tmpfs)
    assert filled.stdout == b"tmpfs\ntmpfs\n" and b"No space left" in filled.stderr


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ("true", "sandbox sandbox"),
        ("mkdir -p /etc /x; printf own:x:7:7::/:/s >/x/p; ln -s ../x/p /etc/passwd", "sandbox sandbox own"),
    ],
)
def test_the_user_has_a_name_and_the_image_keeps_its_own(sandbox, static, script, names):
    step = json.dumps(
        ["/busybox", "sh", "-c", script.replace("mkdir", "/busybox mkdir").replace("ln", "/busybox ln")]
    )
    image = built_image("accounts", f"FROM {static}\nRUN {step}")
    probe = "/busybox whoami; /busybox id -gn; /busybox id -un own"
    with sandbox.box(ImageSpec(image), Limits(), 0) as box:
        assert box.run(["/busybox", "sh", "-c", probe], {}, 30).stdout.decode().split() == names.split()


def test_an_image_of_one_static_binary(sandbox, static):
    with sandbox.box(ImageSpec(static), Limits(), 2**20) as box:
        box.put(box.places.repo, {"née.txt": Entry.of(b"x")})
        assert box.run(["/busybox", "cat", "née.txt"], {}, 30).stdout == b"x"
        assert "no shell: write the command as a list" in box.run("true", {}, 30).ending


def test_the_gateway_is_served_in_an_image_with_no_libc(static, toy, cli, tmp_path, monkeypatch):
    body = json.dumps({"model": MODEL, "messages": [{"role": "user", "content": "hi"}]})
    ask = f"/busybox wget -O reply --post-data '{body}' $OPENAI_BASE_URL/chat/completions"
    command = json.dumps(["/busybox", "sh", "-c", f"{ask} && /busybox grep choices reply && {FIX}"])
    write(
        tmp_path, {"sut/sut.toml": f"image = '{static}'\ncommand = {command}\ngateway.models = ['{MODEL}']"}
    )
    toy.case().sign()
    monkeypatch.setenv("OPENAI_API_KEY", OPENAI_KEY)
    upstream = Scripted()
    try:
        run = cli("run", "--sut", tmp_path / "sut", "--upstream", upstream.url).aggregate
    finally:
        upstream.stop()
    assert (run["passed_count"], [seen.prompt for seen in upstream.seen]) == (1, ["hi"])


def test_a_sut_and_a_case_each_choose_their_image(node, static, toy, cli, tmp_path):
    on_node = {"name": "fixed", "kind": "command", "command": "greet && cat app.txt | busybox grep good"}
    on_default = {"name": "fixed", "kind": "command", "command": "python3 -V && grep good app.txt"}
    toy.case("own", image=node, checks=[on_node]).case("usual", checks=[on_default])
    toy.case("misplaced", checks=[on_node]).sign()
    command = json.dumps(["/busybox", "sed", "-i", "s/bad/good/", "app.txt"])
    write(tmp_path / "sut", {"sut.toml": f"image = '{static}'\ncommand = {command}"})
    result = cli("run", "--sut", tmp_path / "sut")
    passed = {name: case["passed"] for name, case in result.cases.items()}
    assert passed == {"own": True, "usual": True, "misplaced": False}
    assert sum(tag.startswith("codegenie-foreign:") for tag in result.aggregate["image_ids"]) == 2


def test_dockerfiles_of_a_bench_and_a_sut_are_built_only_when_allowed(static, toy, cli, tmp_path):
    listing = (
        "test \"$(echo /context/*)\" = '/context/Dockerfile /context/word' && grep -f /context/word app.txt"
    )
    toy.case(checks=[{"name": "fixed", "kind": "command", "command": ["/busybox", "sh", "-c", listing]}])
    dockerfile = f"FROM {static}\nCOPY . /context/"
    image = {
        "Dockerfile": dockerfile,
        "word": "good",
        "notes/x": "",
        ".dockerignore": "# private\r\nnotes\r\n",
    }
    toy.write({f"image/{name}": text for name, text in image.items()})
    toy.write({"bench.toml": "dockerfile = 'image/Dockerfile'"}).sign()
    sut = {
        "sut.toml": "dockerfile = 'Dockerfile'\ncommand = ['/busybox', 'cp', '/made', 'app.txt']",
        "Dockerfile": f'FROM {static}\nRUN ["/busybox", "sh", "-c", "echo good >/made"]',
    }
    write(tmp_path / "sut", sut)
    refused = cli("run", "--sut", tmp_path / "sut")
    assert (refused.code, refused.stdout) == (1, "") and "--allow-build" in refused.stderr
    assert cli("run", "--sut", tmp_path / "sut", "--allow-build").aggregate["passed_count"] == 1


def test_a_name_that_moves_changes_the_digest_of_all_that_stands_on_it(node, static, tmp_path):
    name = f"test-codegenie-moving:{tmp_path.parent.name}"
    dockerfile = f"from {name} as Tools\r\nFROM tools\r\nFROM scratch\r\n".encode()
    specs = ImageSpec(name), ImageSpec("Dockerfile", {"Dockerfile": Entry.of(dockerfile)})
    digests = []
    for image in (node, static, node):
        with ContainerSandbox(allow_build=True) as sandbox:
            sandbox.api.tag(image, *name.split(":"))
            digests.append([sandbox.identify(spec) for spec in specs])
            sandbox.api.remove_image(name)
    assert digests[0] == digests[2] and not set(digests[0]) & set(digests[1])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("{registry}/absent:1", "/absent:1 is not on the engine, and cannot be pulled"),
        ("../containers", "is not the name of an image"),
        ("Node 22", "is not the name of an image"),
        ("codegenie-noshel", "codegenie-noshell"),
    ],
)
def test_a_missing_image_stops_the_run_before_any_case(toy, cli, empty_registry, tmp_path, name, message):
    toy.case(image=name.format(registry=empty_registry)).sign()
    result = cli("run", "--sut-cmd", FIX)
    assert (result.code, result.stdout) == (1, "") and message in result.stderr
    assert not list(tmp_path.glob(".codegenie/eval/runs/*.json"))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("ONBUILD RUN true", "ONBUILD"),
        ("VOLUME data", "VOLUME data"),
        ("VOLUME /.codegenie/python", "VOLUME /.codegenie/python"),
        ("VOLUME /repo/node_modules", "VOLUME /repo/node_modules"),
    ],
)
def test_an_image_that_would_escape_the_hardening_is_refused(sandbox, static, step, message):
    with pytest.raises(CodegenieError, match=message):
        sandbox.prepare(ImageSpec(built_image("refused", f"FROM {static}\n{step}")))
