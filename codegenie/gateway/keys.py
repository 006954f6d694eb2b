"""The operator's API keys: choose the one that goes to the upstream, and keep it out of everything else."""

import ipaddress
import json
import os
from collections.abc import Iterable
from urllib.parse import quote, urlsplit

from codegenie.core.errors import CodegenieError
from codegenie.core.log import warn
from codegenie.gateway.wire import Api

OPENAI = "OPENAI_API_KEY"
ANTHROPIC = "ANTHROPIC_API_KEY"
_PROVIDER_VARIABLES = {"api.openai.com": OPENAI, "api.anthropic.com": ANTHROPIC}
# A local server takes a word such as "none" for a key, and replies may well contain that word.
_SHORTEST_SECRET = 8


class Keys:
    """The keys that one upstream may be sent.

    A container picks the API, and with it the key. So only an upstream on the loopback may be sent both.
    """

    def __init__(self, upstream: str) -> None:
        host = urlsplit(upstream).hostname or ""
        self.loopback = _is_loopback(host)
        self._keys = _read_keys(host)
        if len(self._keys) > 1 and not self.loopback:
            raise CodegenieError(
                f"Both {OPENAI} and {ANTHROPIC} are set, and only one can be meant for {host}.",
                f"Unset the other for this command, as in: env -u {ANTHROPIC} codegenie run ...",
            )
        if self._keys and not self.loopback and upstream.startswith("http:"):
            warn("gateway.unencrypted", f"The key goes to {host} unencrypted, since --upstream is not https.")
        self._secrets = _spellings(self._keys.values())

    def headers(self, api: Api) -> dict[str, str]:
        """Return the header that authenticates a call to this API, if the API's key is set."""
        if api == "messages" and ANTHROPIC in self._keys:
            return {"x-api-key": self._keys[ANTHROPIC]}
        if api != "messages" and OPENAI in self._keys:
            return {"authorization": f"Bearer {self._keys[OPENAI]}"}
        return {}

    def redact(self, content: bytes) -> bytes:
        """Replace every key that the upstream has echoed in `content`."""
        for secret in self._secrets:
            content = content.replace(secret, b"[redacted]")
        return content


def _read_keys(host: str) -> dict[str, str]:
    """Return the keys that could be meant for a host, by the name of their variable."""
    if host in _PROVIDER_VARIABLES:
        variable = _PROVIDER_VARIABLES[host]
        key = _read_key(variable)
        if not key:
            raise CodegenieError(f"{host} needs a key, and {variable} is not set.", f"Export {variable}.")
        return {variable: key}
    keys = {variable: _read_key(variable) for variable in (OPENAI, ANTHROPIC)}
    return {variable: key for variable, key in keys.items() if key}


def _read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise CodegenieError(f"{variable} holds a character that a key cannot hold.", "Copy the key again.")
    return key


def _spellings(keys: Iterable[str]) -> list[bytes]:
    """Return each way in which a reply may spell a key. The longest come first: one may hold another."""
    spellings: set[str] = set()
    for key in keys:
        if len(key) >= _SHORTEST_SECRET:
            in_json = json.dumps(key)[1:-1]
            in_url = quote(key, safe="")
            spellings.update([key, in_json, in_json.replace("/", r"\/"), in_url])
    return [spelling.encode() for spelling in sorted(spellings, key=len, reverse=True)]


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
