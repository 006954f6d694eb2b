"""Makes each upload in a fresh temporary folder, and prints the files that are there afterwards."""

import contextlib
import json
import logging
import sys
import tempfile
from pathlib import Path

from python_multipart import create_form_parser


def request(way, name):
    if way == "raw":
        return {"Content-Type": "application/octet-stream", "X-File-Name": name.encode()}, "marker"
    part = f'Content-Disposition: form-data; name="scan"; filename="{name}"\r\n\r\nmarker'
    return {"Content-Type": "multipart/form-data; boundary=edge"}, f"--edge\r\n{part}\r\n--edge--\r\n"


def upload(root, way, name, keep_extensions):
    for folder in ("site/uploads/sub", "site/uploads-private"):
        (root / folder).mkdir(parents=True)
    (root / "site/settings").write_text("ours")
    config = {
        "UPLOAD_DIR": bytes(root / "site/uploads"),
        "UPLOAD_KEEP_FILENAME": True,
        "UPLOAD_KEEP_EXTENSIONS": keep_extensions,
        "MAX_MEMORY_FILE_SIZE": 1,
    }
    headers, body = request(way, name.replace("ROOT", str(root)))
    files = []
    with contextlib.suppress(Exception):
        parser = create_form_parser(headers, None, files.append, config=config)
        parser.write(body.encode())
        parser.finalize()
    for file in files:
        file.close()
    return {path.relative_to(root).as_posix(): path.read_text() for path in root.rglob("*") if path.is_file()}


logging.disable(logging.CRITICAL)
seen = {}
for key, arguments in json.load(sys.stdin).items():
    with tempfile.TemporaryDirectory() as folder:
        seen[key] = upload(Path(folder), *arguments)
print(json.dumps(seen))
