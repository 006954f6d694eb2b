"""The production server."""

import waitress
from meters.app import make_app
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser


class Parser(HTTPRequestParser):
    """Nothing can be smuggled behind a chunked request if the connection ends with it."""

    def parse_header(self, header_plus):
        super().parse_header(header_plus)
        if self.chunked:
            self.headers["CONNECTION"] = "close"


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
