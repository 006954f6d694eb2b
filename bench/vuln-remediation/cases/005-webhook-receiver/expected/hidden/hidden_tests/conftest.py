import re

import pytest
from hookd.session import Session


@pytest.fixture
def exchange():
    """Send packets on one connection. Return the statuses, the deliveries and whether it has ended."""

    def send(*packets):
        deliveries = []
        session = Session(lambda topic, body: deliveries.append((str(topic), bytes(body))))
        reply = b""
        for packet in packets:
            if not session.closed:
                reply += bytes(session.receive(packet))
        statuses = [int(status) for status in re.findall(rb"HTTP/1\.1 (\d{3})", reply)]
        return statuses, deliveries, bool(session.closed)

    return send
