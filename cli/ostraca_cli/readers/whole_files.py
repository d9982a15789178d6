"""Reads the kinds of file that are one document each: text, HTML and PDF."""

import logging
import tempfile

from .blocks import HEAD_BYTES, Blocks, BoundedBuffer, peek
from .decoding import NOT_UTF8, as_utf8, detect_encoding
from .results import TOO_LARGE, BadFileError, Document, NoTextError

_UNSEEN_TAGS = ["script", "style", "template", "title"]
# A word runs on through these, as in <b>W</b>ord. Any other tag ends it.
_INLINE_TAGS = (
    "a, abbr, b, bdi, bdo, big, cite, code, data, del, dfn, em, font, i, ins, kbd, mark, nobr, "
    "q, s, samp, small, span, strike, strong, sub, sup, time, tt, u, var, wbr"
)


def read_text(blocks: Blocks, encoding: str | None) -> Document:
    head, blocks = peek(blocks)
    head_encoding = encoding or detect_encoding(head)
    if _is_binary(head.decode(head_encoding, "replace")):
        raise NoTextError("a binary file")
    content = _join(blocks)
    if len(content) > HEAD_BYTES:
        encoding = encoding or detect_encoding(content, is_whole=True)
    try:
        return {"text": _join(as_utf8(iter([content]), encoding or head_encoding)).decode()}
    except UnicodeDecodeError as error:
        raise NoTextError(f"a binary file, or {NOT_UTF8}") from error


def _is_binary(head: str) -> bool:
    """Logs and exports hold a stray NUL; binary files are full of NULs or undecodable bytes."""
    return head.count("\0") + head.count("\ufffd") > 1 + len(head) // 100 and "\0" in head


def _join(blocks: Blocks) -> bytes:
    buffer = BoundedBuffer()
    for block in blocks:
        buffer.add(block)
        if buffer.overflowed:
            break
    if (content := buffer.take()) is None:
        raise BadFileError(TOO_LARGE)
    return content


def read_html(blocks: Blocks, encoding: str | None) -> Document:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(read_text(blocks, encoding)["text"])
    title_element = page.css_first("title:not(svg title)")
    title = " ".join(title_element.text().split()) if title_element else ""
    page.strip_tags(_UNSEEN_TAGS)
    for element in page.css(f"body :not({_INLINE_TAGS})"):
        element.insert_before("\n")
        element.insert_after("\n")
    lines = page.body.text().splitlines() if page.body else []
    text = "\n".join(" ".join(words) for line in lines if (words := line.split()))
    return {"title": title, "text": text} if title else {"text": text}


def read_pdf(blocks: Blocks) -> Document:
    try:
        import pypdf
    except ImportError as error:
        raise NoTextError("PDF needs an extra: pip install 'ostraca[pdf]'") from error

    # It warns of every flaw that it repairs, without naming the file.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with tempfile.TemporaryFile() as seekable:  # a PDF is read from its end
        seekable.writelines(blocks)
        try:
            pages = pypdf.PdfReader(seekable).pages
            content = _join(f"{page.extract_text()}\n".encode(errors="replace") for page in pages)
        except BadFileError:
            raise
        except pypdf.errors.FileNotDecryptedError as error:
            raise NoTextError("a PDF that needs a password") from error
        except Exception as error:  # a malformed PDF makes pypdf raise almost anything
            raise NoTextError(f"a PDF that cannot be read: {error}") from error
    if not (text := content.decode().strip()):
        raise NoTextError("a PDF without text, such as a scan")
    return {"text": text}
