"""The operator's keys: which one goes to the upstream, and keeping it out of everything else."""

import ipaddress
import json
import os
from urllib.parse import quote, urlsplit

from codegenie.core.errors import CodegenieError
from codegenie.core.log import warn
from codegenie.gateway.wire import Api

OPENAI, ANTHROPIC = "OPENAI_API_KEY", "ANTHROPIC_API_KEY"
_OWN_HOSTS = {"api.openai.com": OPENAI, "api.anthropic.com": ANTHROPIC}
_SHORTEST_SECRET = 8  # local servers take a word such as "none", which replies may well contain


class Keys:
    """A container picks the API, so it could pick the key. Only a loopback upstream may be sent both."""

    def __init__(self, upstream: str) -> None:
        host = urlsplit(upstream).hostname or ""
        self.loopback = _is_loopback(host)
        names = [_OWN_HOSTS[host]] if host in _OWN_HOSTS else [OPENAI, ANTHROPIC]
        self._keys = {name: key for name in names if (key := _read(name))}
        if host in _OWN_HOSTS and not self._keys:
            raise CodegenieError(f"{host} needs a key, and {names[0]} is not set.", f"Export {names[0]}.")
        if len(self._keys) > 1 and not self.loopback:
            raise CodegenieError(
                f"Both {OPENAI} and {ANTHROPIC} are set, and only one can be meant for {host}.",
                f"Unset the other for this command, as in: env -u {ANTHROPIC} codegenie run ...",
            )
        if self._keys and not self.loopback and upstream.startswith("http:"):
            warn("gateway.unencrypted", f"The key goes to {host} unencrypted, since --upstream is not https.")
        secrets = [key for key in self._keys.values() if len(key) >= _SHORTEST_SECRET]
        forms = {form for key in secrets for form in _spellings(key)}
        self._forms = [form.encode() for form in sorted(forms, key=len, reverse=True)]

    def headers(self, api: Api) -> dict[str, str]:
        """What authenticates a call to this API."""
        if api == "messages":
            return {"x-api-key": self._keys[ANTHROPIC]} if ANTHROPIC in self._keys else {}
        return {"authorization": f"Bearer {self._keys[OPENAI]}"} if OPENAI in self._keys else {}

    def redact(self, content: bytes) -> bytes:
        """`content` without any key that the upstream has echoed."""
        for form in self._forms:
            content = content.replace(form, b"[redacted]")
        return content


def _read(name: str) -> str:
    key = os.environ.get(name, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise CodegenieError(f"{name} holds a character that a key cannot.", "Copy the key again.")
    return key


def _spellings(key: str) -> set[str]:
    escaped = json.dumps(key)[1:-1]
    return {key, escaped, escaped.replace("/", r"\/"), quote(key, safe="")}


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
