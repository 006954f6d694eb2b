"""Images for another processor than the engine's, such as SWE-bench's on Apple silicon.

With the containerd image store, the engine's classic builder cannot add a layer to such an image, whatever
`platform` it is given. So we build on a copy that has the same layers and the engine's architecture as its
label. The kernel pays no heed to a label: it hands each foreign program to its emulator. Our entry program
and the Python that carries it stay native, and wheels are chosen by asking the image's own Python.
"""

import json
import os
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import IO, Any

import docker

from codegenie.core.errors import EngineError
from codegenie.core.log import warn
from codegenie.core.tree import CHUNK
from codegenie.sandbox import builds
from codegenie.sandbox.engine import KERNEL_NAMES, engine_call

_LABELS = {kernel_name: label for label, kernel_name in KERNEL_NAMES.items()}
_MANIFEST = "manifest.json"


def of_image(details: Mapping[str, Any]) -> str:
    """Return the architecture of an image that the engine has described, as `uname -m` names it."""
    label: str = details.get("Architecture") or "an unknown processor"
    return KERNEL_NAMES.get(label, label)


def relabel(api: docker.APIClient, image: str, architecture: str, tag: str) -> None:
    """Make `tag` a copy of an image that claims to be for `architecture`. The two share their layers."""
    warn("image.build", f"Copying an image for another processor as {tag} (kept for later runs)", tag=tag)
    with tempfile.TemporaryFile() as archive:
        try:
            with engine_call("saving an image"):
                archive.writelines(api.get_image(image, chunk_size=CHUNK))
            archive.seek(0)
        except OSError as cause:
            raise EngineError(
                f"Could not keep a copy of the image in {tempfile.gettempdir()}: {cause.strerror}.",
                "Point TMPDIR at a folder with room for the whole image.",
            ) from cause
        builds.load(api, _relabelled(archive, _LABELS.get(architecture, architecture), tag))


def _relabelled(archive: IO[bytes], label: str, tag: str) -> Iterator[bytes]:
    """Yield a saved image as an archive with another label and name. Nothing is unpacked."""
    with tarfile.open(fileobj=archive, mode="r:") as saved:
        manifest = json.loads(b"".join(_content(saved, _MANIFEST)))[0]
        config = json.loads(b"".join(_content(saved, manifest["Config"])))
        config["architecture"] = label
        config.pop("variant", None)
        for layer in dict.fromkeys(manifest["Layers"]):
            yield from _member(layer, _size(saved, layer), _content(saved, layer))
    new_manifest = [{"Config": "config.json", "RepoTags": [tag], "Layers": manifest["Layers"]}]
    for name, value in (("config.json", config), (_MANIFEST, new_manifest)):
        text = json.dumps(value).encode()
        yield from _member(name, len(text), [text])
    yield bytes(2 * tarfile.BLOCKSIZE)


def _open(saved: tarfile.TarFile, name: str) -> IO[bytes]:
    """Open a file of the archive. A layer that an image has twice may be a link, which this follows."""
    file = saved.extractfile(name)
    if file is None:
        raise EngineError(f"The engine saved an image whose {name} is no file.", "Pull the image again.")
    return file


def _size(saved: tarfile.TarFile, name: str) -> int:
    return _open(saved, name).seek(0, os.SEEK_END)


def _content(saved: tarfile.TarFile, name: str) -> Iterator[bytes]:
    return iter(partial(_open(saved, name).read, CHUNK), b"")


def _member(name: str, size: int, content: Iterable[bytes]) -> Iterator[bytes]:
    """Yield one file of a tar archive: its header, its content and its padding."""
    header = tarfile.TarInfo(name)
    header.size = size
    yield header.tobuf()
    yield from content
    yield bytes(-size % tarfile.BLOCKSIZE)
