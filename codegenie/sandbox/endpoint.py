"""Finding the engine: by DOCKER_HOST, else by the current Docker context, as for the docker command."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import docker
from docker.utils import kwargs_from_env
from docker.utils.config import load_general_config

from codegenie.core.errors import EngineError


def client_options() -> dict[str, Any]:
    """Return the SDK client's `base_url` and `tls`, or nothing for the local socket.

    The SDK's own look-up takes the local socket when it misses a context, and so the wrong engine.
    """
    home = Path(os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker"))
    name = os.environ.get("DOCKER_CONTEXT") or load_general_config().get("currentContext")
    if os.environ.get("DOCKER_HOST") or not name or name == "default":
        return dict(kwargs_from_env())
    return _context_options(home / "contexts", name)


def _context_options(store: Path, name: str) -> dict[str, Any]:
    key = hashlib.sha256(os.fsencode(name)).hexdigest()
    advice = "Choose one that `docker context ls` shows."
    meta = store / "meta" / key / "meta.json"
    try:
        endpoint = json.loads(meta.read_bytes())["Endpoints"]["docker"]
        options = {"base_url": endpoint["Host"]}
        verify = not endpoint.get("SkipTLSVerify")
    except FileNotFoundError as cause:
        raise EngineError(f"The Docker context {name!r} does not exist.", advice) from cause
    except (OSError, ValueError, LookupError, TypeError) as cause:
        raise EngineError(f"The Docker context {name!r} is unreadable: {meta}: {cause}.", advice) from cause
    files = {path.stem: str(path) for path in (store / "tls" / key / "docker").glob("*.pem")}
    if files:
        client_cert = None
        if "cert" in files:
            client_cert = (files["cert"], files.get("key", ""))
        options["tls"] = docker.tls.TLSConfig(client_cert, files.get("ca"), verify)
    return options
