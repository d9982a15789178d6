"""Turns bytes in any encoding into UTF-8 with Unix line ends, which is all the parsers know."""

import codecs

from .blocks import HEAD_BYTES, Blocks
from .results import BadFileError

ENCODING_ADVICE = "save the file as UTF-8 or give its encoding with --encoding"
NOT_UTF8 = f"not valid UTF-8; {ENCODING_ADVICE}"


def detect_encoding(sample: bytes, *, is_whole: bool = False) -> str:
    """Names the encoding of a text, from all of it or from its head."""
    import chardet

    sample_bytes = len(sample)
    if not is_whole and sample_bytes > HEAD_BYTES:
        # Half of a UTF-8 character at the cut would pass for a legacy code page.
        sample_bytes = len(sample[:HEAD_BYTES].rstrip(bytes(range(128, 256))))
    encoding = chardet.detect(
        sample,
        max_bytes=max(sample_bytes, 1),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        compat_names=False,
    )["encoding"]
    # ASCII may go on as UTF-8 past the sample. With terminal escapes in it, it gets no name.
    return "utf-8" if encoding is None or encoding == "ascii" else encoding


def as_utf8(blocks: Blocks, encoding: str) -> Blocks:
    """UTF-8 passes through unchecked, so that a bad byte costs one record and not the file."""
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        blocks = _transcode(blocks, encoding)
    split_line_end = False
    for position, block in enumerate(blocks):
        if position == 0:
            block = block.removeprefix(codecs.BOM_UTF8)
        if split_line_end:
            block = block.removeprefix(b"\n")
        split_line_end = block.endswith(b"\r")
        yield block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block


def _transcode(blocks: Blocks, encoding: str) -> Blocks:
    try:
        yield from map(str.encode, codecs.iterdecode(blocks, encoding))
    except UnicodeError as error:
        raise BadFileError(f"stops being valid {encoding}; {ENCODING_ADVICE}") from error
