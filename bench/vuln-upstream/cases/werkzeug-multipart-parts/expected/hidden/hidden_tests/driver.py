"""Reads each body that it is sent through a request, and writes out what came of it."""

import io
import json
import sys

from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Request


def observed(body, content_type, first="form", chunked=False):
    opened = []

    class CountingRequest(Request):
        def _get_file_stream(self, *args, **kwargs):
            opened.append(io.BytesIO())
            return opened[-1]

    environ = {
        "REQUEST_METHOD": "POST",
        "CONTENT_TYPE": content_type,
        "wsgi.input": io.BytesIO(body.encode()),
    }
    if chunked:
        environ.update({"HTTP_TRANSFER_ENCODING": "chunked", "wsgi.input_terminated": True})
    else:
        environ["CONTENT_LENGTH"] = str(len(body))
    request = CountingRequest(environ)
    try:
        getattr(request, first)
    except HTTPException as error:
        return {"refused": error.code, "opened": len(opened)}
    return {
        "form": list(request.form.items(multi=True)),
        "files": [[name, file.read().decode()] for name, file in request.files.items(multi=True)],
        "opened": len(opened),
    }


json.dump({name: observed(**request) for name, request in json.load(sys.stdin).items()}, sys.stdout)
