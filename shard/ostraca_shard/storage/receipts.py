"""The answers that recent writes got, so that a retry gets the same one and changes nothing."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from itertools import chain, zip_longest

from ostraca_protos.cluster_pb2 import Written
from ostraca_protos.storage_pb2 import Receipt

MOST_BYTES = 768 * 1024
_REASON_BYTES = 2048
_FORGOTTEN_REASON = "it was refused when first sent; add it alone to see why"


def receipt_for(request_id: bytes, part: Written.Part) -> Receipt:
    """Keep only the first few reasons, lest one bad batch crowd out every other receipt."""
    receipt = Receipt(request_id=request_id, part=part)
    room = _REASON_BYTES
    for failure in receipt.part.response.failures:
        if (room := room - len(failure.reason)) < 0:
            failure.reason = ""
    return receipt


def join_receipts(stored: Iterable[bytes]) -> bytes:
    """Those of several shards, interleaved so that the newest of each are the last to go."""
    newest_first = zip_longest(*(reversed(each.splitlines()) for each in stored))
    lines = dict.fromkeys(filter(None, chain.from_iterable(newest_first)))
    return b"\n".join([b"", *reversed(lines), b""])


class Receipts:
    """One line of text each, oldest first: 45 bytes, where a dict's entry would take 200."""

    def __init__(self, stored: bytes = b"") -> None:
        self._lines = bytearray(stored or b"\n")

    def __bytes__(self) -> bytes:
        return bytes(self._lines)

    def find(self, request_id: bytes) -> list[Written.Part]:
        """Newest first. There are several if shards that each had one were joined."""
        lines, key = self._lines, b"\n%b " % b64encode(request_id)
        parts, at = [], len(lines)
        while (at := lines.rfind(key, 0, at)) >= 0:
            start = at + len(key)
            part = Written.Part.FromString(b64decode(lines[start : lines.index(b"\n", start)]))
            for failure in part.response.failures:
                failure.reason = failure.reason or _FORGOTTEN_REASON
            parts.append(part)
        return parts

    def add(self, receipt: Receipt) -> None:
        """The oldest make room. The newest stays, whatever its size."""
        lines, newest = self._lines, len(self._lines) - 1
        part = receipt.part.SerializeToString()
        lines += b"%b %b\n" % (b64encode(receipt.request_id), b64encode(part))
        if (excess := len(lines) - MOST_BYTES) > 0:
            del lines[: lines.index(b"\n", min(excess, newest))]
