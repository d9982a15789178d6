"""The answers that recent writes got, so that a retry gets the same one and changes nothing."""

from base64 import b64decode, b64encode

from ostraca_protos.ostraca_pb2 import WriteResponse
from ostraca_protos.storage_pb2 import Receipt

MOST_BYTES = 512 * 1024
_REASON_BYTES = 2048
_FORGOTTEN_REASON = "it was refused when first sent; add it alone to see why"


def receipt_for(request_id: bytes, response: WriteResponse) -> Receipt:
    """Keep only the first few reasons, lest one bad batch crowd out every other receipt."""
    receipt = Receipt(request_id=request_id, response=response)
    room = _REASON_BYTES
    for failure in receipt.response.failures:
        if (room := room - len(failure.reason)) < 0:
            failure.reason = ""
    return receipt


class Receipts:
    """One line of text each, oldest first: 30 bytes, where a dict's entry would take 200."""

    def __init__(self, stored: bytes = b"") -> None:
        self._lines = bytearray(stored or b"\n")

    def __bytes__(self) -> bytes:
        return bytes(self._lines)

    def find(self, request_id: bytes) -> WriteResponse | None:
        key = b"\n%b " % b64encode(request_id)
        if (at := self._lines.rfind(key)) < 0:
            return None
        start = at + len(key)
        response = WriteResponse.FromString(
            b64decode(self._lines[start : self._lines.index(b"\n", start)])
        )
        for failure in response.failures:
            failure.reason = failure.reason or _FORGOTTEN_REASON
        return response

    def add(self, receipt: Receipt) -> None:
        """The oldest make room. The newest stays, whatever its size."""
        lines, newest = self._lines, len(self._lines) - 1
        response = receipt.response.SerializeToString()
        lines += b"%b %b\n" % (b64encode(receipt.request_id), b64encode(response))
        if (excess := len(lines) - MOST_BYTES) > 0:
            del lines[: lines.index(b"\n", min(excess, newest))]
