import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ostraca_cli.readers.whole_files import read_text

RUSSIAN = "Поиск по тексту работает на нескольких серверах.\nОтвет всегда один и тот же.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1251"])
def test_text_is_one_document_in_any_encoding(read_file, tmp_path, encoding):
    outcome = read_file("a.md", RUSSIAN.replace("\n", "\r\n").encode(encoding))
    assert outcome.docs == [{"id": str(tmp_path / "a.md"), "text": RUSSIAN}]


@pytest.mark.parametrize(
    "text",
    ["", "\x1b[31mred\x1b(B\x1b[m", "GIF89a is a format", "C++ +AGE-", "a stray\0", "\ufffd" * 9],
)
def test_text_that_resembles_something_else(read_file, text):
    assert read_file("a.log", text).docs[0]["text"] == text


@given(
    st.sampled_from(["", "# coding: latin-1\n", '<meta charset="koi8-r">', '<meta charset="gbk">']),
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")),
)
def test_valid_utf8_is_never_misread(declaration, text):
    assert read_text(iter([(declaration + text).encode()]), None) == {"text": declaration + text}


@pytest.mark.parametrize(
    "content", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(500), random.Random(0).randbytes(5000)]
)
def test_a_binary_file_is_skipped_by_name(read_file, tmp_path, content):
    outcome = read_file("a.txt", content)
    assert [str(item) for item in outcome.skipped] == [f"{tmp_path / 'a.txt'}: a binary file"]
    assert not outcome.docs


def test_html_loses_its_markup(read_file):
    page = """<meta charset="windows-1252"><title> Café &amp;
        bar</title><style>p {}</style><h1>One</h1>two<p><b>Th</b>ree<br>four<!-- no --></p>
        <script>if (a < b) no()</script><table><tr><td>five<td>&lt;six&gt;</table>"""
    [doc] = read_file("a.HTM", page.encode("cp1252")).docs
    assert (doc["title"], doc["text"]) == ("Café & bar", "One\ntwo\nThree\nfour\nfive\n<six>")


def test_an_icon_does_not_title_its_page(read_file):
    [doc] = read_file("a.html", "<svg><title>icon</title></svg>text").docs
    assert ("title" in doc, doc["text"]) == (False, "text")


def pdf_showing(text):
    stream = f"BT /F 12 Tf ({text}) Tj ET"
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /Contents 4 0 R /Resources << /Font << /F {font} >> >> >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<< /Size 5 /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"


def test_pdf(read_file):
    assert read_file("a.pdf", pdf_showing("red fox")).docs[0]["text"] == "red fox"
    assert "without text" in read_file("a.pdf", pdf_showing("")).skipped[0].reason
    assert "cannot be read" in read_file("a.pdf", "not a PDF").skipped[0].reason


def test_pdf_without_the_extra_says_how_to_get_it(read_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    assert "ostraca[pdf]" in read_file("a.pdf", pdf_showing("red fox")).skipped[0].reason
