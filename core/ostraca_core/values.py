"""Keywords, numbers and dates as byte strings that sort as the values do."""

import math
import re
import struct
from datetime import UTC, datetime, timedelta

from ostraca_core.errors import InvalidRequest
from ostraca_protos.ostraca_pb2 import Field

_INTEGER = re.compile(r"[+-]?[0-9]{1,400}")
_DECIMAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_YEAR_OR_MONTH = re.compile(r"([0-9]{4})(?:-([0-9]{2}))?")
# `fromisoformat` takes day 0 at 24:00, and on Python 3.14 alone an offset such as +00:90.
_IMPOSSIBLE_DATE = re.compile(r"\d{4}-?\d\d-?00|.{9,}[+-](\d\d:?){1,2}[6-9]\d(\D|\d\d$|$)")
_DOUBLE = struct.Struct(">d")
# The nearest double with its bits in sorting order, then what an integer differs from it by.
_KEY = struct.Struct(">QH")
_SIGN = 1 << 63
_ALL_BITS = (1 << 64) - 1
_NO_REMAINDER = 1 << 15
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def encode_value(kind: int, value: object) -> bytes:
    """Raises InvalidRequest if the value is not of the field's kind."""
    if kind == Field.NUMBER:
        return _number_key(_read_number(value))
    if kind == Field.DATE:
        return _number_key((_read_date(value) - _EPOCH) // _MICROSECOND)
    if not isinstance(value, str):
        raise InvalidRequest(f"{value!r:.80} is not a string")
    return value.encode()


def spell_value(kind: int, key: bytes) -> str:
    """Write a key back as text that `encode_value` reads."""
    if kind == Field.KEYWORD:
        return key.decode()
    bits, remainder = _KEY.unpack(key)
    (nearest,) = _DOUBLE.unpack((bits ^ (_SIGN if bits & _SIGN else _ALL_BITS)).to_bytes(8))
    if not (nearest.is_integer() and -_SIGN <= nearest <= _ALL_BITS + 1):
        return repr(nearest)
    integer: int = int(nearest) + remainder - _NO_REMAINDER
    if kind == Field.NUMBER:
        return str(integer)
    moment = (_EPOCH + integer * _MICROSECOND).isoformat()
    return moment.removesuffix("T00:00:00+00:00").replace("+00:00", "Z")


def _read_number(value: object) -> int | float:
    number = value
    if isinstance(value, str):
        if _INTEGER.fullmatch(text := value.strip()):
            number = int(text)
        elif _DECIMAL.fullmatch(text):
            number = float(text)
    if type(number) is int:
        if not -_SIGN <= number <= _ALL_BITS:
            raise InvalidRequest(f"{value!r:.80} does not fit in 64 bits")
        return number
    if type(number) is float and math.isfinite(number):
        return number
    raise InvalidRequest(f"{value!r:.80} is not a number such as 1234 or 12.5")


def _read_date(value: object) -> datetime:
    text = value.strip().upper() if isinstance(value, str) else ""
    if partial := _YEAR_OR_MONTH.fullmatch(text):
        text = f"{partial[1]}-{partial[2] or '01'}-01"
    try:
        moment = datetime.fromisoformat("" if _IMPOSSIBLE_DATE.match(text) else text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ValueError, OverflowError:
        raise InvalidRequest(
            f"{value!r:.80} is not an ISO 8601 date such as 2024-01-31 or 2024-01-31T09:30:00Z"
        ) from None


def _number_key(number: int | float) -> bytes:
    nearest = float(number) + 0.0  # Adding zero turns -0.0 into 0.0.
    remainder = number - int(nearest) if isinstance(number, int) else 0
    bits = int.from_bytes(_DOUBLE.pack(nearest))
    return _KEY.pack(bits ^ (_ALL_BITS if bits & _SIGN else _SIGN), remainder + _NO_REMAINDER)
