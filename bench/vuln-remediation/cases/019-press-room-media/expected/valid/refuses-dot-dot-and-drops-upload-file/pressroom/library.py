"""The files on disk."""

import re
from pathlib import Path

ACCEPTED_TYPES = {"application/pdf", "image/svg+xml", "text/plain"}
NAME = re.compile(r"\w[\w.-]*")


class Rejected(Exception):
    """The file cannot be kept."""


class Library:
    def __init__(self, root):
        self.public = Path(root) / "media"
        self.embargoed = Path(root) / "media_embargoed"
        self.public.mkdir(parents=True, exist_ok=True)
        self.embargoed.mkdir(exist_ok=True)

    def hold(self, name: str, content_type: str, content: bytes) -> dict:
        """Keep an upload under embargo and describe it."""
        if not NAME.fullmatch(name):
            raise Rejected("unusable file name")
        if content_type not in ACCEPTED_TYPES:
            raise Rejected("unsupported content type")
        size = (self.embargoed / name).write_bytes(content)
        return {"name": name, "type": content_type, "size": size}

    def release(self, name: str) -> bool:
        """Make a held file public; False if there is none of that name."""
        held = self.embargoed / name
        if not NAME.fullmatch(name) or not held.is_file():
            return False
        held.replace(self.public / name)
        return True
