"""A name for the user that commands run as, added to the accounts that an image already has."""

import io
import tarfile

import docker

from codegenie.core.errors import CodegenieError
from codegenie.core.tree import Entry
from codegenie.sandbox import owners
from codegenie.sandbox.box import Places
from codegenie.sandbox.engine import engine_call

UID = 65532
MAX_FILE_BYTES = 16 * 2**20
_NAME = "sandbox"


def files_for(api: docker.APIClient, image: str) -> dict[str, Entry]:
    """Return the files of /etc that name our user in an image, as part of a build's context.

    The image's own are read from a container that is never started, so none of its code runs.
    """
    with engine_call(f"reading the accounts of {image}"), owners.never_started(api, image) as container:
        passwd = _read(api, container, "/etc/passwd")
        group = _read(api, container, "/etc/group")
        mailname = _read(api, container, "/etc/mailname")
        shell = "/bin/sh"
        if _read(api, container, "/bin/bash"):  # Codex runs a model's commands in the account's shell
            shell = "/bin/bash"
    contents = {
        "passwd": with_our_id(passwd, f"x:{UID}:{UID}:{_NAME}:{Places.home}:{shell}"),
        "group": with_our_id(group, f"x:{UID}:"),
        # Git makes up the user's address from this. Without one it refuses to commit.
        "mailname": mailname or b"localhost\n",
    }
    return {f"accounts/{name}": Entry.of(content) for name, content in contents.items()}


def with_our_id(table: bytes, fields: str) -> bytes:
    """Add a row to /etc/passwd or /etc/group, unless it names our id already. `fields` follow the name."""
    rows = [line.split(b":") for line in table.splitlines()]
    if any(row[2:3] == [b"%d" % UID] for row in rows):
        return table
    name = _NAME
    if any(row[0] == _NAME.encode() for row in rows):
        name = f"{_NAME}{UID}"
    if table and not table.endswith(b"\n"):
        table += b"\n"
    return table + f"{name}:{fields}\n".encode()


def _read(api: docker.APIClient, container: str, path: str) -> bytes:
    """Return the content of a container's file, or nothing if it has no such file."""
    try:
        chunks, facts = api.get_archive(container, path)
        if facts["linkTarget"]:  # the engine has followed every link, inside the container's root
            chunks, facts = api.get_archive(container, facts["linkTarget"])
    except docker.errors.NotFound:
        return b""
    archive = bytearray()
    for chunk in chunks:
        archive += chunk
        if len(archive) > MAX_FILE_BYTES:
            raise CodegenieError(
                f"The image's {path} is larger than {MAX_FILE_BYTES // 2**20} MiB.", "Use another image."
            )
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as tar:
        member = tar.next()
        if member is None or not member.isfile():
            return b""
        return bytes(archive[member.offset_data : member.offset_data + member.size])
