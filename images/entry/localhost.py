"""Making `localhost` resolve in a container that the engine gave no network files at all.

Skipping the engine's network set-up saves a third of a container's cost and hides the host's name
servers, but leaves /etc/hosts empty and read-only. With no name server configured, resolvers ask
127.0.0.1, so we answer there: `localhost` exists, and nothing else does.
"""

import _socket

from . import process

_HEADER_SIZE = 12
_A = b"\0\x01"
_PTR = b"\0\x0c"
_AAAA = b"\0\x1c"
_NO_ERROR = b"\x85\x80"
_NO_SUCH_NAME = b"\x85\x83"
_NAME_IN_QUESTION = b"\xc0\x0c"
_INTERNET = b"\0\x01"
_NO_CACHING = bytes(4)
_LOCALHOST = b"\x09localhost\0"
_REVERSE = b"\x011\x010\x010\x03127\x07in-addr\x04arpa\0"


def serve() -> bool:
    """Start answering while commands run, and tell whether the engine let us."""
    server = _socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM)
    try:
        server.bind(("127.0.0.1", 53))
    except OSError:
        return False

    def answer() -> None:
        try:
            query, client = server.recvfrom(512)
            server.sendto(reply(query), client)
        except OSError:
            pass

    process.readers[server.fileno()] = answer
    return True


def reply(query: bytes) -> bytes:
    """Make the DNS response to one query (RFC 1035, section 4.1)."""
    name_end = query.find(b"\0", _HEADER_SIZE) + 1
    name = query[_HEADER_SIZE:name_end].lower()
    record_type = query[name_end : name_end + 2]
    question = query[_HEADER_SIZE : name_end + 4]
    records = _records_of(name)
    flags = _NO_SUCH_NAME
    if records:
        flags = _NO_ERROR
    answers = []
    if record_type in records:
        data = records[record_type]
        answers.append(_NAME_IN_QUESTION + record_type + _INTERNET + _NO_CACHING + _short(len(data)) + data)
    counts = _short(1) + _short(len(answers)) + _short(0) + _short(0)
    return query[:2] + flags + counts + question + b"".join(answers)


def _records_of(name: bytes) -> dict[bytes, bytes]:
    if name == _REVERSE:
        return {_PTR: _LOCALHOST}
    if name.endswith(_LOCALHOST):
        return {_A: b"\x7f\0\0\x01", _AAAA: bytes(15) + b"\x01"}
    return {}


def _short(value: int) -> bytes:
    return value.to_bytes(2, "big")
