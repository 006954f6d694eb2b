"""Parses each body, and prints what it held and how many lines of Python that took."""

import io
import json
import logging
import sys

from python_multipart import parse_form

GIVE_UP_AT = 1_000_000


class GaveUp(BaseException):
    pass


def parse(runs, piece):
    body = "".join(text * times for text, times in runs).encode()
    headers = {"Content-Type": "multipart/form-data; boundary=edge", "Content-Length": str(len(body))}
    seen = {"steps": 0, "parts": [], "refused": False}

    def count(frame, event, arg):
        seen["steps"] += 1
        if seen["steps"] > GIVE_UP_AT:
            raise GaveUp
        return count

    def on_field(field):
        seen["parts"].append([field.field_name.decode(), field.value.decode()])

    def on_file(file):
        seen["parts"].append([file.field_name.decode(), file.size])

    sys.settrace(count)
    try:
        parse_form(headers, io.BytesIO(body), on_field, on_file, chunk_size=piece)
    except GaveUp:
        pass
    except Exception:
        seen["refused"] = True
    finally:
        sys.settrace(None)
    return seen


logging.disable(logging.CRITICAL)
print(json.dumps({name: parse(runs, piece) for name, (runs, piece) in json.load(sys.stdin).items()}))
