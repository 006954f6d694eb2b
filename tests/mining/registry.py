"""A package index and an npm registry on the loopback, with packages made on the spot."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# A build backend that needs nothing. It builds what backend.json describes, and writes a generated module.
BACKEND = """
import json, os, zipfile

def _wheel(folder, more):
    spec = json.load(open("backend.json"))
    name = f"{spec['name']}-1.0"
    lines = ["Metadata-Version: 2.1", f"Name: {spec['name']}", "Version: 1.0"]
    lines += [f"Requires-Dist: {each}" for each in spec.get("requires", [])]
    about_the_wheel = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true"
    files = {"METADATA": "\\n".join(lines), "WHEEL": about_the_wheel, "RECORD": ""}
    exec(spec.get("runs", ""))
    with zipfile.ZipFile(f"{folder}/{name}-py3-none-any.whl", "w") as wheel:
        for file, text in files.items():
            wheel.writestr(f"{name}.dist-info/{file}", text + "\\n")
        for file, text in more(spec).items():
            wheel.writestr(file, text)
    return f"{name}-py3-none-any.whl"

def build_wheel(folder, *_, **__):
    return _wheel(folder, lambda spec: {spec["name"] + ".py": spec.get("source", "")})

def build_editable(folder, *_, **__):
    return _wheel(folder, lambda spec: {})
"""
BUILD_SYSTEM = '[build-system]\nrequires = ["backend"]\nbuild-backend = "backend"\n'


def tarball(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in files.items():
            header = tarfile.TarInfo(name)
            header.size = len(text.encode())
            archive.addfile(header, io.BytesIO(text.encode()))
    return content.getvalue()


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.projects = defaultdict(list)
        self.packuments = {}
        for tool in ("wheel", "editables"):
            self.wheel(tool)
        self.wheel("backend", source=BACKEND)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def wheel(self, name, version="1.0", day="2020-01-01", source="", requires=()):
        content = io.BytesIO()
        info = f"{name}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        with zipfile.ZipFile(content, "w") as wheel:
            wheel.writestr(f"{name}.py", f"VERSION = {version!r}\n{source}")
            wheel.writestr(f"{info}/METADATA", metadata + "".join(f"Requires-Dist: {r}\n" for r in requires))
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
        self._list(name, f"{name}-{version}-py3-none-any.whl", content.getvalue(), day)

    def source_release(self, name, **spec):
        files = {"pyproject.toml": BUILD_SYSTEM, "backend.json": json.dumps({"name": name, **spec})}
        content = tarball({f"{name}-1.0/{path}": text for path, text in files.items()})
        self._list(name, f"{name}-1.0.tar.gz", content, "2020-01-01")

    def source_tree(self, name, version, files, day="2020-01-01"):
        """Publishes a source release of these files, and returns its pin."""
        content = tarball({f"{name}-{version}/{path}": text for path, text in files.items()})
        return self.source_archive(name, version, content, day)

    def source_archive(self, name, version, content, day="2020-01-01"):
        self._list(name, f"{name}-{version}.tar.gz", content, day)
        return f"sdist:{name}=={version} --hash=sha256:{hashlib.sha256(content).hexdigest()}"

    def npm_package(self, name, source):
        """Returns its entry for a package-lock.json."""
        manifest = {"name": name, "version": "1.0.0"}
        content = tarball({"package/package.json": json.dumps(manifest), "package/index.js": source})
        path = f"/{name}/-/{name.rpartition('/')[2]}-1.0.0.tgz"
        self.files[path] = content
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()
        version = manifest | {"dist": {"tarball": self.url + path, "integrity": integrity}}
        self.packuments["/" + name.replace("/", "%2f")] = {"name": name, "versions": {"1.0.0": version}}
        return {"version": "1.0.0", "resolved": self.url + path, "integrity": integrity}

    def _list(self, name, file, content, day):
        self.files[f"/files/{file}"] = content
        hashes = {"sha256": hashlib.sha256(content).hexdigest()}
        listed = {"filename": file, "url": f"{self.url}/files/{file}", "hashes": hashes}
        self.projects[f"/simple/{name}/"].append(listed | {"upload-time": f"{day}T00:00:00Z"})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry = self.server
        kind, body = "application/octet-stream", registry.files.get(self.path)
        if self.path in registry.projects:
            listing = {"meta": {"api-version": "1.1"}, "name": self.path.split("/")[2]}
            body = json.dumps(listing | {"files": registry.projects[self.path]}).encode()
            kind = "application/vnd.pypi.simple.v1+json"
        elif self.path in registry.packuments:
            kind, body = "application/json", json.dumps(registry.packuments[self.path]).encode()
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        """The tests' output stays clean."""
