"""Pinning a project's dependencies as of a date, those that have only a source release included."""

import io
import shlex
import tarfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from email import message_from_bytes

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from codegenie.authoring.python_setup import Installer
from codegenie.authoring.unfit import Unfit
from codegenie.benches.fairness.edits import MAX_FILE_BYTES
from codegenie.core.case import EnvironmentKeys, Limits
from codegenie.core.pins import PACKAGE_PIN
from codegenie.core.tree import Entry, Tree
from codegenie.mining.python.declared import Declared, parse_requirements
from codegenie.mining.python.resolver import Question, Unresolved, resolve
from codegenie.runner import Runner
from codegenie.runner.setup import SetupJob
from codegenie.sandbox.base import ImageSpec
from codegenie.sandbox.environment import SetupFailed
from codegenie.sandbox.packages import source_releases

_MAX_ROUNDS = 12
# Backends ask for these while they build, and setuptools installs in editable mode from this release on.
_FOR_ANY_BUILD = ("wheel", "editables")
_BUILD_CONSTRAINTS = ("setuptools>=64",)


@dataclass(frozen=True)
class Pins:
    """The releases to install, and those that only build something."""

    installed: tuple[str, ...] = ()
    for_building: tuple[str, ...] = ()


@dataclass(frozen=True)
class Metadata:
    """What a build says of a project."""

    name: str
    requirements: list[Requirement]


class Dependencies:
    """Resolves for one image. Whatever runs a package's code does so in a container of that image."""

    def __init__(self, runner: Runner, image: ImageSpec, installer: Installer, limits: Limits) -> None:
        self._runner = runner
        self._image = image
        self._installer = installer
        self._limits = limits
        self._target = runner.sandbox.target(image)

    def pins_for_any_of(self, questions: Sequence[Question]) -> Pins:
        """Answer the first question that has an answer, or raise what the first one met.

        An answer that needs a source release which does not build in this image is none.
        """
        failures: list[Unresolved | SetupFailed] = []
        for question in dict.fromkeys(questions):
            try:
                return self._pins_for(question)
            except (Unresolved, SetupFailed) as failure:
                failures.append(failure)
        raise failures[0]

    def build_pins(self, requirements: Sequence[Requirement], until: datetime | None) -> tuple[str, ...]:
        """Pin what builds a project."""
        if not requirements:
            return ()
        wanted = (*map(str, requirements), *_FOR_ANY_BUILD)
        question = Question(wanted, _BUILD_CONSTRAINTS, until)
        for asked in (question, replace(question, until=None)):
            with suppress(Unresolved):
                return tuple(resolve(asked, self._target, {}))
        return tuple(resolve(Question(wanted), self._target, {}))

    def metadata_of(self, what: str, files: Tree, wheels: Sequence[str], env: dict[str, str]) -> Metadata:
        """Install `what` without its dependencies, in a container, and read what that leaves."""
        setup = f"set -e\n{self._installer.preparation}{self._installer.install} {what}\n"
        job = SetupJob(EnvironmentKeys(setup=setup, env=env), self._image, files, tuple(wheels), self._limits)
        installed = self._runner.environments.made_by(job, "metadata").env_dir
        for path, entry in installed.items():
            if path.endswith(".dist-info/METADATA") and entry.size <= MAX_FILE_BYTES:
                fields = message_from_bytes(entry.read())
                requirements = parse_requirements(map(str, fields.get_all("Requires-Dist", [])))
                return Metadata(canonicalize_name(str(fields["Name"])), requirements)
        raise Unfit("setup", "Its build left no metadata.")

    def _pins_for(self, question: Question) -> Pins:
        """Resolve again and again, as it turns out which packages need building, and what those require."""
        if not question.requirements:
            return Pins()
        sources: dict[str, dict[str, str]] = {}  # the pin of each source release, by its name and version
        stand_ins: dict[str, dict[str, list[str]]] = {}
        builders: dict[str, tuple[str, ...]] = {}  # by the pin of each one that has been built
        for _ in range(_MAX_ROUNDS):
            try:
                pins = resolve(question, self._target, stand_ins)
            except Unresolved as failure:
                names = [name for name in failure.without_wheels if name not in sources]
                if not names:
                    raise
                sources[names[0]] = _source_pins(names[0], question.until)
                stand_ins[names[0]] = {version: [] for version in sources[names[0]]}
                continue
            releases = [release_of(pin) for pin in pins]
            chosen = {
                sources[name][version]: (name, version)
                for name, version in releases
                if version in sources.get(name, ())
            }
            if chosen.keys() <= builders.keys():
                wheels = [pin for pin in pins if release_of(pin) not in chosen.values()]
                return Pins((*wheels, *chosen), tuple(pin for source in chosen for pin in builders[source]))
            for source in chosen.keys() - builders.keys():
                name, version = chosen[source]
                builders[source], stand_ins[name][version] = self._built(source, question.until)
        raise Unresolved("Too many of them have only a source release.")

    def _built(self, source: str, until: datetime | None) -> tuple[tuple[str, ...], list[str]]:
        """Return the pins that build a source release, and what it then requires."""
        ((file, archive),) = self._runner.sandbox.wheelhouse([source], self._image).items()
        project = {"setup.py": Entry.of(b""), "pyproject.toml": _pyproject_in(archive)}
        builders = self.build_pins(Declared(project).build_requirements, until)
        metadata = self.metadata_of(f'"$WHEELHOUSE"/{shlex.quote(file)}', {}, [source, *builders], {})
        return builders, [str(requirement) for requirement in metadata.requirements]


def release_of(pin: str) -> tuple[str, str]:
    """Return the name and the version of any pin."""
    name, _, version = pin.split()[0].removeprefix("sdist:").partition("==")
    return canonicalize_name(name), version


def _source_pins(name: str, until: datetime | None) -> dict[str, str]:
    pins = {}
    for package in source_releases(name, until):
        digest = (package.link.hashes or {}).get("sha256")
        pin = f"sdist:{name}=={package.version} --hash=sha256:{digest}"
        if PACKAGE_PIN.fullmatch(pin):
            pins[str(package.version)] = pin
    return pins


def _pyproject_in(archive: Entry) -> Entry:
    with (
        suppress(tarfile.TarError, EOFError, OSError),
        tarfile.open(fileobj=io.BytesIO(archive.read())) as files,
    ):
        for member in files:
            is_wanted = member.name.partition("/")[2] == "pyproject.toml"
            if is_wanted and member.isfile() and member.size <= MAX_FILE_BYTES:
                stream = files.extractfile(member)
                assert stream is not None
                return Entry.of(stream.read())
    return Entry.of(b"")
