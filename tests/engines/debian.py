"""Test images that need no registry. Each is tagged by its recipe, so later runs find it on the engine."""

import hashlib
import io
import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

from codegenie.sandbox.engine import connect

SUITE = "bookworm"
PACKAGES = "busybox-static coreutils dash docker.io mount nodejs"
COMPILERS = (
    "cargo-web gcc libc6-dev python3-dev python3-pip python-is-python3"
    " coreutils dash findutils grep gzip sed tar"
)


def compilers_image():
    """Cargo, a C compiler, and Debian's Python with its headers."""
    return built_image("compilers", f"FROM {debian_image(COMPILERS)}\nRUN ln -s gcc /usr/bin/cc")


def debian_image(packages=PACKAGES):
    """By default Docker's engine, Node and a static BusyBox from Debian's packages, and no Python."""
    with _unless_held("debian", SUITE, packages) as (api, tag):
        if api:
            if not shutil.which("mmdebstrap"):
                give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
                give_up("mmdebstrap is not installed, and this test's image is made with it")
            with tempfile.TemporaryDirectory() as scratch:
                root = f"{scratch}/root.tar"
                options = ["--quiet", "--variant=extract", f"--include={packages}"]
                subprocess.run(["mmdebstrap", *options, SUITE, root], check=True)
                api.import_image_from_file(root, *tag.split(":"))
    return tag


def built_image(role, dockerfile):
    """The image of a Dockerfile that needs no context and no network."""
    with _unless_held(role, dockerfile) as (api, tag):
        if api:
            source = io.BytesIO(dockerfile.encode())
            steps = api.build(fileobj=source, tag=tag, forcerm=True, network_mode="none", decode=True)
            assert [step for step in steps if "error" in step] == []
    return tag


@contextmanager
def _unless_held(role, *recipe):
    """Yields a client, or None if the engine has the image already, and the tag. One worker at a time."""
    tag = f"test-codegenie-{role}:{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}"
    with FileLock(Path(tempfile.gettempdir(), f"{tag}.lock")), closing(connect()[0]) as api:
        api.timeout = 900
        yield None if api.images(tag) else api, tag
