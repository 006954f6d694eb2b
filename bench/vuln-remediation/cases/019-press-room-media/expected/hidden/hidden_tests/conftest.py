import asyncio
import os
import subprocess
from typing import NamedTuple

import pytest
from pressroom.app import create_app

TOKEN = "desk-token"


class Reply(NamedTuple):
    status: int
    headers: dict
    body: bytes


class Site:
    """The application and its folder. It starts at the first request, so it finds the files of a test."""

    def __init__(self, root):
        self.root = root
        self.app = None

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def link(self, name, target):
        # A symlink does not cross between containers, so it is made where the application runs.
        subprocess.run([os.environ["SUBJECT"], "ln", "-s", target, str(self.root / name)], check=True)

    def call(self, method, path, headers=None, body=b""):
        if self.app is None:
            self.app = create_app(self.root, TOKEN)
        scope = {
            "type": "http",
            "method": method,
            "path": path,
            "root_path": "",
            "query_string": b"",
            "headers": [(name.encode(), value.encode()) for name, value in (headers or {}).items()],
        }
        sent = []

        async def receive():
            return {"type": "http.request", "body": body}

        async def send(message):
            sent.append(message)

        asyncio.run(self.app(scope, receive, send))
        start, *rest = sent
        reply_headers = {bytes(name).decode(): bytes(value).decode() for name, value in start["headers"]}
        content = b"".join(message.get("body", b"") for message in rest)
        return Reply(int(start["status"]), reply_headers, content)

    def get(self, path):
        return self.call("GET", path)

    def upload(self, name, content, content_type="text/plain", token=TOKEN):
        headers = {"authorization": f"Bearer {token}"}
        if content_type:
            headers["content-type"] = content_type
        return self.call("PUT", f"/api/assets/{name}", headers, content)

    def release(self, name, token=TOKEN):
        return self.call("POST", f"/api/assets/{name}/release", {"authorization": f"Bearer {token}"})


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    site.write("media/placeholder.svg", b"<svg>soon</svg>")
    site.write("media/2026/logo.svg", b"<svg>logo</svg>")
    return site
