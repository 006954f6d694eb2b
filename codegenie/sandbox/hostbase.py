"""The `local` base image: this machine's Python and a few tools, for engines with no registry."""

import filecmp
import io
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from dataclasses import replace
from pathlib import Path

from codegenie.core.digests import value_digest
from codegenie.core.errors import CodegenieError
from codegenie.core.log import warn
from codegenie.core.record import EngineFacts
from codegenie.core.tree import EXECUTABLE_MODE, PLAIN_MODE, Entry
from codegenie.sandbox import tools
from codegenie.sandbox.recipes import Given, tag_for

_SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin"
_TOOLS = """
    sh bash [ arch base64 basename cat chgrp chmod chown cksum comm cp csplit cut date dd df dir dirname du
    echo env expand expr factor false fmt fold groups head id install join link ln ls md5sum mkdir mkfifo
    mknod mktemp mv nice nl nohup nproc numfmt od paste printenv printf pwd readlink realpath rm rmdir seq
    sha1sum sha256sum sha512sum shuf sleep sort split stat sync tac tail tee test timeout touch tr true
    truncate tsort tty uname unexpand uniq unlink wc whoami yes
    awk cmp diff egrep fgrep find git grep gzip hostname kill make patch pgrep ps sed setsid tar which xargs
"""
# No tool links these, but manylinux wheels and name look-ups count on them.
_EXPECTED_LIBRARIES = """
    libgcc_s.so.1 libstdc++.so.6 libpthread.so.0 libdl.so.2 librt.so.1 libutil.so.1 libresolv.so.2
    libnss_files.so.2 libnss_dns.so.2
"""
_UNUSED = re.compile(
    r"/(site-packages|dist-packages|test|idlelib|tkinter|turtledemo|config-[^/]*|EXTERNALLY-MANAGED"
    r"|sitecustomize[^/]*|_tkinter[^/]*|[^/]*\.opt-\d\.pyc|zoneinfo/(localtime|posix|right))$"
)
_ETC = {
    "passwd": "root:x:0:0:root:/root:/bin/sh\n",
    "group": "root:x:0:\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}
_EXTRA_FILES = ("usr/lib/locale/C.utf8", "etc/os-release", *(path[1:] for path in tools.DATA))
_LINKS = {"bin": "/usr/bin", "lib": "/usr/lib", "lib64": "/usr/lib", "usr/lib64": "/usr/lib"}


def suits(engine: EngineFacts) -> bool:
    """Tell whether this machine's programs run on that engine."""
    return sys.platform == "linux" and platform.machine() == engine.architecture


def describe(engine: EngineFacts) -> Given:
    """Name the base without assembling it."""
    if not suits(engine):
        raise CodegenieError(
            f"The local base image needs a Linux {engine.architecture} host, like the engine.",
            "Set CODEGENIE_BASE_IMAGE to an image with Python 3.11 or later, or unset it.",
        )
    machine = [sys.version, platform.machine(), platform.libc_ver()]
    programs = [sorted(_TOOLS.split()), sorted(_EXPECTED_LIBRARIES.split())]
    files = [sorted(_EXTRA_FILES), _ETC, _LINKS, _UNUSED.pattern]
    identity = value_digest([machine, programs, files, missing()])
    untagged = Given("", identity, assembler_digest=Entry.at(__file__).digest)
    return replace(untagged, tag=tag_for("base", untagged.digest))


def missing() -> list[str]:
    """List the expected programs and data that this machine does not have, and so cannot give the base."""
    programs = [name for name in tools.PROGRAMS if not shutil.which(name, path=_SYSTEM_PATH)]
    return programs + [path for path in tools.DATA if not os.path.exists(path)]


def assemble(tar: tarfile.TarFile) -> None:
    """Write the root file system."""
    lacking = ", ".join(missing())
    if lacking:
        advice = "Install what is missing, and the next run makes a new image"
        warn("image.incomplete", f"This machine lacks {lacking}, so the default image does too. {advice}")
    root = _Root(tar)
    for name, target in _LINKS.items():
        root.link(name, target)
    for name, text in _ETC.items():
        root.write(f"etc/{name}", text.encode())
    root.folder("tmp", 0o1777)
    binaries = _add_tools(root)
    _add_parts_of_git(root)
    for name in _EXTRA_FILES:
        root.copy(Path("/", name), name)
    binaries += _add_python(root)
    _add_libraries(root, binaries)


def _add_tools(root: "_Root") -> list[str]:
    """Add those of the tools that this machine has, and return their paths."""
    binaries = []
    for name in _TOOLS.split():
        found = shutil.which(name, path=_SYSTEM_PATH)
        if found:
            root.copy(Path(found), f"usr/bin/{name}")
            binaries.append(found)
    return binaries


def _add_parts_of_git(root: "_Root") -> None:
    """Add git's templates and its shell scripts where it looks for them. Its network programs stay out."""
    git = shutil.which("git", path=_SYSTEM_PATH)
    if git is None:
        return
    answer = subprocess.run([git, "--exec-path"], capture_output=True, text=True, env={}).stdout
    programs = Path(answer.strip())
    if not programs.is_absolute():
        return
    for program in filter(Path.is_file, sorted(programs.glob("git*"))):
        name = str(program.relative_to("/"))
        if filecmp.cmp(program, git) or program.resolve().name == "git":
            root.link(name, "/usr/bin/git")
        elif program.read_bytes().startswith((b"#!/bin/sh", b"#!/usr/bin/sh", b"# ")):
            root.copy(program, name)
    templates = programs.parent.parent / "share/git-core/templates"
    root.copy(templates, str(templates.relative_to("/")))


def _add_python(root: "_Root") -> list[str]:
    """Add the interpreter and its standard library, and return the paths of the binaries among them."""
    prefix = Path(sys.base_prefix)
    home = "usr/local"
    if prefix == Path("/usr"):  # a distribution's Python expects to stay where it is
        home = "usr"
    program = f"bin/python{sysconfig.get_python_version()}"
    stdlib = Path(sysconfig.get_path("stdlib"))
    root.copy(prefix / program, f"{home}/{program}")
    root.copy(stdlib, f"{home}/lib/{stdlib.name}")
    for alias in ("python", "python3"):
        root.link(f"usr/local/bin/{alias}", f"/{home}/{program}")
    extensions = [str(path) for path in stdlib.glob("lib-dynload/*.so") if "tkinter" not in path.name]
    return [str(prefix / program), *extensions]


def _add_libraries(root: "_Root", binaries: list[str]) -> None:
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True, errors="replace").stdout
    linked = {Path(found).name: Path(found) for found in re.findall(r"(/\S+) \(0x", listing)}
    libc = next(path for name, path in linked.items() if name.startswith("libc."))
    expected = {name: libc.parent / name for name in _EXPECTED_LIBRARIES.split()}
    for name, path in (expected | linked).items():
        root.copy(path, f"usr/lib/{name}")
        if name.startswith("libpython"):  # some builds look for it beside themselves only
            root.link(f"usr/local/lib/{name}", f"/usr/lib/{name}")
    multiarch = sysconfig.get_config_var("MULTIARCH")
    if multiarch:  # this is the first place where Debian's loader looks
        root.link(f"usr/lib/{multiarch}", ".")


class _Root:
    """A tar in which everything belongs to root, and anyone can read it."""

    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar

    def copy(self, source: Path, name: str) -> None:
        """Copy a file or a folder of this machine, if it exists."""
        if source.is_dir():
            for child in sorted(source.iterdir()):
                if not _UNUSED.search(str(child)):
                    self.copy(child, f"{name}/{child.name}")
        elif source.is_file():
            mode = PLAIN_MODE
            if os.access(source, os.X_OK):
                mode = EXECUTABLE_MODE
            # The time is kept, since it is what keeps a compiled module valid.
            self.write(name, source.read_bytes(), mode, int(source.stat().st_mtime))

    def write(self, name: str, content: bytes, mode: int = PLAIN_MODE, mtime: int = 0) -> None:
        """Add a plain file."""
        info = tarfile.TarInfo(name)
        info.size = len(content)
        info.mode = mode
        info.mtime = mtime
        self._tar.addfile(info, io.BytesIO(content))

    def link(self, name: str, target: str) -> None:
        """Add a symlink."""
        info = tarfile.TarInfo(name)
        info.type = tarfile.SYMTYPE
        info.linkname = target
        self._tar.addfile(info)

    def folder(self, name: str, mode: int) -> None:
        """Add an empty folder."""
        info = tarfile.TarInfo(name)
        info.type = tarfile.DIRTYPE
        info.mode = mode
        self._tar.addfile(info)
