"""Just enough HTTP/1.1 to drive a peer at the least cost: prepared bytes on kept-alive sockets."""

import asyncio
import re

import msgspec

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def request(method, path, body=b""):
    """`body` is bytes, or a value to send as JSON."""
    if not isinstance(body, bytes):
        body = msgspec.json.encode(body)
    head = (
        f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


class Pool:
    """Opens a connection whenever all the others are busy."""

    def __init__(self, host, port):
        self._address = host, port
        self._idle = []

    async def send(self, prepared):
        """Return the decoded JSON of a successful response."""
        if self._idle:
            connection = self._idle.pop()
        else:
            loop = asyncio.get_running_loop()
            _, connection = await loop.create_connection(_Connection, *self._address)
        head, body = await connection.exchange(prepared)
        self._idle.append(connection)
        if not head.startswith(b"HTTP/1.1 2"):
            raise ConnectionError(f"the peer refused a request: {body[:500].decode()}")
        return msgspec.json.decode(body)

    def close(self):
        while self._idle:
            self._idle.pop().transport.close()


class _Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport
        self._loop = asyncio.get_running_loop()
        self._answer = None

    def exchange(self, prepared):
        self._received, self._head, self._length = bytearray(), None, 0
        self._answer = self._loop.create_future()
        self.transport.write(prepared)
        return self._answer

    def data_received(self, data):
        self._received += data
        if self._head is None:
            if (end := self._received.find(b"\r\n\r\n")) < 0:
                return
            self._head = self._received[:end]
            self._length = int(_LENGTH.search(self._head)[1])
            del self._received[: end + 4]
        if len(self._received) >= self._length and not self._answer.done():
            self._answer.set_result((self._head, self._received))

    def connection_lost(self, error):
        if self._answer and not self._answer.done():
            self._answer.set_exception(error or ConnectionError("the peer closed the connection"))
