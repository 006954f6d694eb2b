"""Images for another processor. Their label is changed here, so their programs need no emulator."""

import struct
from dataclasses import replace

import pytest

from codegenie.core.tree import Entry
from codegenie.eval.errors import CodegenieError
from codegenie.sandbox import architectures, builds, images
from codegenie.sandbox.base import DEFAULT_IMAGE, ImageSpec
from codegenie.sandbox.containers import ContainerSandbox
from codegenie.sandbox.recipes import Given, Recipe
from tests.engines.debian import built_image, debian_image
from tests.support import FIX

pytestmark = pytest.mark.docker

OTHER = "s390x"
# This is the header of a program for a processor that does not exist, so no machine can emulate it.
UNKNOWN_PROGRAM = b"\x7fELF\x02\x01\x01".ljust(16, b"\0") + struct.pack("<HH", 2, 0x7777).ljust(200, b"\0")


@pytest.fixture
def sandbox():
    with ContainerSandbox() as opened:
        yield opened


@pytest.fixture(scope="module")
def busybox():
    steps = 'COPY --from=0 /bin/busybox /bin/sh\nCOPY --from=0 /bin/busybox /bin/cat\nENV GREETING="a b"'
    return built_image("shell", f"FROM {debian_image()}\nFROM scratch\n{steps}")


def for_another_processor(sandbox, image):
    tag = f"{image}-{OTHER}"
    if not sandbox.images.inspect(tag):
        architectures.relabel(sandbox.api, image, OTHER, tag)
    return tag


def test_a_copy_differs_only_in_its_label(sandbox, busybox):
    tag = f"{busybox}-copy"
    architectures.relabel(sandbox.api, busybox, OTHER, tag)
    original, copy = sandbox.images.inspect(busybox), sandbox.images.inspect(tag)
    sandbox.api.remove_image(tag)
    assert copy["Architecture"] == OTHER != original["Architecture"]
    assert (copy["RootFS"], copy["Config"]) == (original["RootFS"], original["Config"])


@pytest.mark.nightly
def test_a_case_runs_on_an_image_for_another_processor(sandbox, busybox, toy, cli):
    image = for_another_processor(sandbox, busybox)
    toy.case().write({"bench.toml": f"sut_image = '{image}'"}).sign()
    result = cli("run", "--sut-cmd", f'[ "$GREETING" = "a b" ] && {FIX}')
    assert result.aggregate["passed_count"] == 1, result.stderr
    assert f"is for {OTHER}" in result.stderr and "Emulation is slower" in result.stderr
    built = sandbox.images.inspect(sandbox.image(ImageSpec(image)).id)
    assert architectures.of_image(built) == sandbox.facts.architecture


def test_programs_that_the_engine_cannot_start_are_an_error_and_no_score(sandbox, busybox, toy, cli):
    dockerfile = b"ARG BASE\nFROM $BASE\nCOPY sh /bin/sh"
    context = {"Dockerfile": Entry.of(dockerfile), "sh": replace(Entry.of(UNKNOWN_PROGRAM), mode=0o755)}
    recipe = Recipe("test-unknown", "Dockerfile", context, {"BASE": Given(busybox, busybox)})
    builds.build(sandbox.api, recipe, {})
    image = for_another_processor(sandbox, recipe.tag)
    toy.case().write({"bench.toml": f"sut_image = '{image}'"}).sign()
    result = cli("run", "--sut-cmd", FIX)
    assert result.code == 1
    assert "cannot emulate it" in result.stdout + result.stderr
    assert "sut.exception" not in result.stdout


def test_a_base_for_another_processor_is_refused(sandbox, busybox, monkeypatch):
    monkeypatch.setenv(images.BASE_VARIABLE, for_another_processor(sandbox, busybox))
    with pytest.raises(CodegenieError, match=f"base image .* is for {OTHER}"):
        sandbox.identify(DEFAULT_IMAGE)
