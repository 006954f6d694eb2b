"""The production server."""

import waitress
from meters.app import make_app
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser, ParsingError


class Parser(HTTPRequestParser):
    def parse_header(self, header_plus):
        for line in header_plus.lower().split(b"\r\n"):
            name, _, value = line.partition(b":")
            if name == b"transfer-encoding" and value.strip(b" \t") != b"chunked":
                raise ParsingError("Invalid Transfer-Encoding")
        super().parse_header(header_plus)


class Channel(HTTPChannel):
    parser_class = Parser


def make_server(store, port):
    """Bind the port; `run()` on the result serves for ever."""
    server = waitress.create_server(
        make_app(store),
        host="127.0.0.1",
        port=port,
        threads=2,
        ident="meters",
        max_request_body_size=64 * 1024,
    )
    server.channel_class = Channel
    return server
