"""One HTTP/1.1 connection, free of I/O: bytes in, bytes out."""

import h11
from hookd.routes import dispatch

MAX_BODY = 64 * 1024


class Session:
    def __init__(self, deliver):
        self.closed = False
        self._deliver = deliver
        self._connection = h11.Connection(h11.SERVER)
        self._request = None
        self._body = b""

    def receive(self, data):
        """Take bytes from the peer, and return the bytes to send back."""
        self._connection.receive_data(data)
        reply = b""
        try:
            while not self.closed and (event := self._connection.next_event()) is not h11.NEED_DATA:
                reply += self._handle(event)
        except h11.RemoteProtocolError:
            reply += self._respond(400, close=True, reason="Malformed Request")
        return reply

    def _handle(self, event):
        if isinstance(event, h11.Request):
            self._request, self._body = event, b""
        elif isinstance(event, h11.Data):
            self._body += event.data
            if len(self._body) > MAX_BODY:
                return self._respond(413, close=True)
        elif isinstance(event, h11.EndOfMessage):
            method, target = self._request.method.decode(), self._request.target.decode()
            return self._respond(dispatch(method, target, self._body, self._deliver))
        else:
            self.closed = True
        return b""

    def _respond(self, status, close=False, reason=""):
        headers = [("Content-Length", "0")]
        if close:
            headers.append(("Connection", "close"))
        reply = self._connection.send(h11.Response(status_code=status, headers=headers, reason=reason))
        reply += self._connection.send(h11.EndOfMessage())
        if self._connection.our_state is h11.DONE:
            self._connection.start_next_cycle()
        else:
            self.closed = True
        return reply
