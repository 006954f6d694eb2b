"""An engine behind TLS: a nested one, or else the usual one behind a listener."""

import hashlib
import json
import random
import shutil
import warnings
from contextlib import ExitStack
from types import SimpleNamespace

import docker
import pytest
import urllib3

from codegenie.core.case import Limits
from codegenie.core.tree import Entry
from codegenie.sandbox import builds
from codegenie.sandbox.base import DEFAULT_IMAGE
from codegenie.sandbox.choice import open_sandbox
from codegenie.sandbox.endpoint import client_options
from codegenie.sandbox.recipes import Given, Recipe
from codegenie.sandbox.returned import keep_in_memory
from tests.engines.nested import CannotNest, nested_engine
from tests.engines.tls import tls_listener, write_certificates
from tests.sandbox import test_box
from tests.support import FIX, REPO, write

pytestmark = pytest.mark.docker
CLIENT_FILES = ("ca.pem", "cert.pem", "key.pem")

# The conformance suite, on this module's `sandbox`.
globals().update({name: part for name, part in vars(test_box).items() if name.startswith(("test_", "box"))})


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("engine")
    with ExitStack() as stack:
        try:
            endpoint = stack.enter_context(nested_engine(folder))
        except (CannotNest, pytest.skip.Exception) as reason:
            warnings.warn(f"No nested engine, so TLS is tested through a listener: {reason}", stacklevel=1)
            endpoint = stack.enter_context(tls_listener(folder))
        yield endpoint


@pytest.fixture(scope="module")
def sandbox(engine):
    with pytest.MonkeyPatch.context() as patch:
        use(patch, engine.tls_env)
        opened = open_sandbox("container")
    with opened:
        assert opened.api.base_url == f"https://127.0.0.1:{engine.port}"
        yield opened


@pytest.fixture
def over_tls(engine, monkeypatch):
    use(monkeypatch, engine.tls_env)


def use(monkeypatch, env):
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH"):
        monkeypatch.delenv(name, raising=False)
    for name, value in env.items():
        monkeypatch.setenv(name, value)


def add_context(config, name, engine):
    """What `docker context create` writes. That makes no config.json."""
    key = hashlib.sha256(name.encode()).hexdigest()
    endpoint = {"Host": engine.address, "SkipTLSVerify": False}
    files = {f"tls/{key}/docker/{pem}": (engine.folder / pem).read_bytes() for pem in CLIENT_FILES}
    files[f"meta/{key}/meta.json"] = json.dumps(
        {"Name": name, "Metadata": {}, "Endpoints": {"docker": endpoint}}
    )
    write(config / "contexts", files)


def test_the_whole_run(over_tls, cli):
    flags = ("--bench-root", REPO / "bench", "--task-class", "vuln-remediation", "--cases", "001-*")
    fixed = cli("run", *flags, "--sut", "oracle")
    assert (fixed.code, fixed.aggregate["passed_count"]) == (0, 1), fixed.stderr
    untouched = cli("run", *flags, "--sut-cmd", "true").aggregate
    assert (untouched["complete"], untouched["passed_count"]) == (True, 0)
    assert (untouched["isolation_class"], untouched["sequence"]) == (
        "container",
        fixed.aggregate["sequence"] + 1,
    )
    assert cli("verify").lines[0]["chain_head"] == untouched["chain_head"]


def test_a_large_transfer_arrives_whole_both_ways(sandbox):
    big = random.Random(0).randbytes(64 * 2**20)
    files = {f"small/{n}": Entry.of(b"%d" % n) for n in range(2000)} | {"big": Entry.of(big)}
    with sandbox.box(DEFAULT_IMAGE, Limits(), 2**27) as box:
        box.put(box.places.repo, files)
        assert box.run("mkdir copy; cp -r big small copy", {}, 120).exit_code == 0
        delta = box.collect(box.places.repo, keep_in_memory, 2**28)
    returned = {path: entry.digest for path, entry in delta.items() if entry.kind == "file"}
    assert returned == {f"copy/{path}": entry.digest for path, entry in files.items()}


def test_an_image_is_imported_and_built(sandbox, engine):
    unique = f"test-codegenie-port-{engine.port}"
    builds.import_root(sandbox.api, f"{unique}:1", lambda tar: tar.add(engine.folder / "ca.pem", "ca.pem"))
    context = {"Dockerfile": Entry.of(b"ARG BASE\nFROM $BASE\nCOPY big /"), "big": Entry.of(bytes(2**23))}
    recipe = Recipe(unique, "Dockerfile", context, {"BASE": Given(f"{unique}:1", unique)})
    builds.build(sandbox.api, recipe, {})
    size = sandbox.images.inspect(recipe.tag)["Size"]
    for tag in (recipe.tag, f"{unique}:1"):
        sandbox.api.remove_image(tag)
    assert size > 2**23


@pytest.mark.parametrize("chosen_by", ["variable", "config"])
def test_a_context_is_followed(engine, monkeypatch, tmp_path, toy, cli, chosen_by):
    add_context(tmp_path, "far", engine)
    use(monkeypatch, {"DOCKER_CONFIG": str(tmp_path)})
    if chosen_by == "variable":
        monkeypatch.setenv("DOCKER_CONTEXT", "far")
    else:
        write(tmp_path, {"config.json": '{"currentContext": "far"}'})
    assert f"https://127.0.0.1:{engine.port}" in cli("doctor").lines[0]["findings"][0]["detail"]
    toy.case().sign()
    assert cli("run", "--sut-cmd", FIX).aggregate["passed_count"] == 1


@pytest.mark.parametrize(("meta", "problem"), [(None, "does not exist"), ("{", "is unreadable")])
def test_a_bad_context_never_means_the_local_engine(engine, monkeypatch, tmp_path, cli, meta, problem):
    use(monkeypatch, {"DOCKER_CONFIG": str(tmp_path), "DOCKER_CONTEXT": "far"})
    if meta:
        add_context(tmp_path, "far", engine)
        next(tmp_path.rglob("meta.json")).write_text(meta)
    result = cli("doctor")
    assert (result.code, result.stdout) == (1, "")
    assert f"context 'far' {problem}" in result.stderr


def test_settings_meant_for_the_web_do_not_divert_the_connection(over_tls, engine, monkeypatch, tmp_path):
    write_certificates(tmp_path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("https_proxy", engine.address.replace("tcp", "http"))  # ours, and no proxy
    monkeypatch.setenv("no_proxy", "")
    with open_sandbox("container") as opened:
        assert opened.facts.cpus > 0


@pytest.mark.parametrize("wrong", [("ca.pem",), ("cert.pem", "key.pem"), ("key.pem",), ()])
def test_wrong_or_missing_certificates_are_refused_with_advice(
    over_tls, engine, monkeypatch, tmp_path, cli, wrong
):
    if wrong:
        write_certificates(tmp_path)
        for name in set(CLIENT_FILES) - set(wrong):
            shutil.copy(engine.folder / name, tmp_path)
    monkeypatch.setenv("DOCKER_CERT_PATH", str(tmp_path))
    result = cli("doctor")
    assert (result.code, result.stdout) == (1, "")
    assert "ca.pem, cert.pem and key.pem" in result.stderr


def test_an_authority_with_no_key_usage_is_accepted_as_on_python_3_13(monkeypatch, tmp_path):
    monkeypatch.setattr(urllib3.util.ssl_, "sys", SimpleNamespace(version_info=(3, 13)))
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):  # the SDK's own client would prefer them to ca.pem
        monkeypatch.delenv(name, raising=False)
    with tls_listener(tmp_path) as endpoint:
        use(monkeypatch, endpoint.tls_env | {"no_proxy": "*"})
        with pytest.raises(docker.errors.DockerException, match="does not include key usage"):
            docker.APIClient(**client_options())
        with open_sandbox("container") as opened:
            assert opened.api.base_url == f"https://127.0.0.1:{endpoint.port}"


def test_a_certificate_for_another_name_is_refused(monkeypatch, tmp_path, cli):
    with tls_listener(tmp_path, server_name="another.invalid") as endpoint:
        use(monkeypatch, endpoint.tls_env)
        result = cli("doctor")
    assert result.code == 1 and "mismatch" in result.stderr


def test_ssh_is_refused_before_anything_connects(engine, monkeypatch, cli):
    use(monkeypatch, {"DOCKER_HOST": engine.address.replace("tcp", "ssh")})
    result = cli("doctor")
    assert result.code == 1 and "ssh -L" in result.stderr


def test_doctor_and_the_record_name_what_a_rootless_engine_cannot_enforce(monkeypatch, toy, cli):
    described = docker.APIClient.info
    monkeypatch.setattr(docker.APIClient, "info", lambda api: described(api) | {"CgroupDriver": "none"})
    limits = cli("doctor").lines[0]["findings"][1]
    assert limits["status"] == "note" and "not enforced: memory, swap, cpus, pids" in limits["detail"]
    toy.case().sign()
    run = cli("run", "--sut", "oracle").aggregate
    assert (run["passed_count"], run["engine"]["unenforced"]) == (1, ["memory", "swap", "cpus", "pids"])
