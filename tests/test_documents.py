import gzip
import io
import json
import socket
import subprocess
import sys
import zipfile

import docx
import pytest
from document_files import HEADER, MENU, SAVERS, STAFF, TITLE, as_pdf, as_word, markup, new_mail, plain, saved
from docx.oxml import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from reportlab.lib.pagesizes import A6
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from mrc_ere import InputError, read_documents
from mrc_ere.documents import formats, pdf
from mrc_ere.storage import office_files

MIRA = "Mira Holt works for Norvane."
STORY = [
    "# Norvane Appoints New CFO",
    "Norvane has named Mira Holt as chief financial officer. She joins from Brandt & Keller, a Seattle-based firm "
    "that Tomas Berg founded in 1999, and will report to the board in Oslo from the first of March.",
    "- Ana Ruiz lives in Lima",
    "- Ben Cole works for Altix",
    "Kestrel Airways, which Harbor Advisers bought last year, said that it would keep its office in Halifax.",
]
PROSE = markup([STORY[1], STORY[4]])


@pytest.fixture
def read_all(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(name, **options))

    return read


@pytest.fixture
def read(read_all):
    def read_one(*arguments, **options):
        (record,) = read_all(*arguments, **options)
        return record

    return read_one


def blocks(record):
    assert "error" not in record
    return [" ".join(block.split()) for block in record["text"].split("\n\n")]


def drawn(*pages):
    """A PDF. A page is a list of (left, top, text) or (left, top, text, size); None stands for a scan."""
    canvas = Canvas(file := io.BytesIO(), (600, 800))
    for lines in pages:
        for line in lines:
            if line is None:
                canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 600, 800)
            else:
                canvas.setFont("Helvetica", line[3] if len(line) > 3 else 10)
                canvas.drawString(line[0], 800 - line[1], line[2])
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def column(*lines, top=200):
    return [(70, top + 12 * number, line) for number, line in enumerate(lines)]


@pytest.mark.parametrize("suffix", SAVERS)
def test_every_format_gives_the_blocks_of_the_plain_text(read, suffix):
    content = SAVERS[suffix](STORY * 20)
    assert blocks(read(f"a{suffix}", content)) == plain(STORY * 20).split("\n\n")
    assert read(f"A{suffix.upper()}.gz", gzip.compress(content))["text"] == read(f"a{suffix}", content)["text"]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(STORY), min_size=25, max_size=45), st.booleans())
def test_any_page_break_leaves_sentences_whole_and_pages_right(paragraphs, justified):
    from pypdfium2 import PdfDocument

    paragraphs = [*paragraphs, STORY[1] * 4]
    content = as_pdf(paragraphs, columns=1, size=A6, justified=justified)
    record = pdf.read_pdf(content, "utf-8")
    text, starts = record["text"], record["pages"]
    assert text.split() == plain(paragraphs).split()
    assert text.count(STORY[4]) == paragraphs.count(STORY[4])
    for number, (page, start, end) in enumerate(zip(PdfDocument(content), starts, [*starts[1:], None], strict=True), 1):
        shown = page.get_textpage().get_text_range().replace(HEADER, "").replace(f"Page {number}", "")
        assert "".join(text[start:end].split()) == "".join(shown.replace("\x7f", "").replace("•", "").split())


def test_a_sentence_goes_on_past_a_footnote_and_a_header(read):
    header = (70, 40, "Annual report")
    first = [header, *column("The board met in Oslo and was told that Mira Holt", top=700), (70, 730, "1 A note.", 7)]
    second = [header, *column("works for Norvane.", top=90), (300, 770, "2")]
    record = read("a.pdf", drawn(first, [], second))
    assert blocks(record) == ["1 A note.", f"The board met in Oslo and was told that {MIRA}"]
    assert record["pages"] == [0, *[record["text"].index("works")] * 2]


def test_a_header_on_one_page_only_stays_out_of_the_sentence(read):
    pages = column("Mira Holt works for", top=740), [(70, 40, "Annual report"), *column("the firm Norvane.", top=90)]
    assert blocks(read("a.pdf", drawn(*pages))) == ["Mira Holt works for the firm Norvane.", "Annual report"]


def test_a_sentence_that_every_page_repeats_is_no_header(read):
    pages = [[(70, 72, MIRA), (70, 300, f"Order {number} is late.")] for number in range(3)]
    assert read("a.pdf", drawn(*pages))["text"].count(MIRA) == 3


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ("Nor-", "vane", "Norvane"),
        ("ef-", "ficient", "efficient"),
        ("Seattle-", "based", "Seattle-based"),
        ("co-", "founder", "co-founder"),
        ("Hewlett-", "Packard", "Hewlett-Packard"),
        ("COVID-", "19", "COVID-19"),
        ("U.S.-", "listed", "U.S.-listed"),
        ("far-", "off", "far-off"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line_stays_only_in_a_compound(read, first, second, whole):
    lines = column(f"In a far-off town they spoke of the {first}", f"{second} affair.")
    assert blocks(read("a.pdf", drawn(lines))) == [f"In a far-off town they spoke of the {whole} affair."]


def test_rows_of_a_pdf_are_blocks_and_raised_numbers_go(read):
    rows = [(70, 200, "Mira Holt"), (250, 200, "Norvane"), (70, 212, "Ben Cole"), (250, 212, "Altix")]
    note = [(70, 300, "Altix"), (90, 296, "12", 6), (100, 300, "is in Oslo.")]
    assert blocks(read("a.pdf", drawn(rows + note))) == ["Mira Holt | Norvane", "Ben Cole | Altix", "Altix is in Oslo."]


def test_a_page_that_lies_on_its_side_is_read(read):
    canvas = Canvas(file := io.BytesIO(), (600, 800))
    canvas.rotate(90)
    for number, line in enumerate(["News", "", "Mira Holt works for", "Norvane."]):
        canvas.drawString(70, -200 - 14 * number, line)
    canvas.save()
    assert blocks(read("a.pdf", file.getvalue())) == ["News", MIRA]


def test_a_numbered_clause_is_no_row(read):
    lines = [(70, 200, "1.1"), (120, 200, "The parties to this contract agree that Mira"), (120, 212, "Holt is paid.")]
    assert blocks(read("a.pdf", drawn(lines))) == ["1.1 The parties to this contract agree that Mira Holt is paid."]


def test_scanned_pages_among_others_are_named(read):
    with pytest.warns(UserWarning, match="a.pdf: skipped pages that are pictures.*: 2"):
        record = read("a.pdf", drawn(column(MIRA), [None]))
    assert (record["text"], record["pages"], record["unread_pages"]) == (MIRA, [0, len(MIRA)], [2])


def test_a_web_page_gives_its_article_and_says_where_it_is_from(read):
    page = (
        '<meta charset="iso-8859-1"><title>News</title><link rel="canonical" href="https://example.org/a">'
        '<meta property="article:published_time" content="2024-03-05T09:00:00Z">'
        f"<ul>{MENU}</ul><h1>Caf\xe9 sold</h1><div class='post-content'><p>\x93AT&amp;T\x94 bought <a href='/n'>Nor"
        f"<b>vane</b></a>.<sup><a href='#n'>[1]</a></sup></p>{PROSE}</div><div class='sidebar'><ul>{STAFF}</ul></div>"
    )
    record = read("a.html", page.encode("latin-1"))
    assert blocks(record) == ["Café sold", "“AT&T” bought Norvane.", STORY[1], STORY[4]]
    assert (record["title"], record["date"], record["url"]) == ("News", "2024-03-05", "https://example.org/a")


@pytest.mark.parametrize(
    "layout",
    [
        "<article>{0}</article><div><ul>{1}</ul></div>",
        "<div id='content'>{0}</div><div class='sidebar'><ul>{1}</ul></div>",
        "<main>{0}</main><footer><ul>{1}</ul></footer>",
    ],
)
def test_a_news_flash_is_not_outweighed_by_the_staff_list(read, layout):
    page = f"<nav>{MENU}</nav>" + layout.format(f"<h1>New CFO</h1><p>{MIRA} She lives in Oslo.</p>", STAFF * 8)
    assert blocks(read("a.html", page)) == ["New CFO", f"{MIRA} She lives in Oslo."]


@pytest.mark.parametrize("heading", ["Our team", "The minds behind Norvane"])
def test_a_page_of_people_is_read_whole(read, heading):
    cards = "".join(f"<div class='author'><h3>Person {n}</h3><span>Director of Altix</span></div>" for n in range(12))
    page = f"<nav>{MENU}</nav><main><h1>{heading}</h1><article>{PROSE}</article>{cards}</main>"
    found = blocks(read("a.html", page))
    assert found[:4] == [heading, STORY[1], STORY[4], "Person 0"] and found.count("Director of Altix") == 12


def test_a_filing_is_read_whole_without_what_is_hidden(read):
    page = (
        "<html><body><div style='display: none'>0001 false</div><table><tr><td><p>Mira Holt</p></td><td></td>"
        f"<td><p>CEO</p></td></tr><tr><td>{PROSE}</td><td>Beside</td></tr></table>One<br>line<br><br>Two"
        "</body></html>Signed"
    )
    assert blocks(read("a.htm", page)) == ["Mira Holt | CEO", STORY[1], STORY[4], "Beside", "One line", "TwoSigned"]
    assert blocks(read("saved", page))[0] == "Mira Holt | CEO"


def test_markdown_is_read_as_it_is_shown(read):
    source = (
        "\ufeff---\r\ntitle: Notes\r\ndate: 2024-03-05\r\n---\r\n[Mira Holt](https://example.org/Ben_Cole) works for "
        "~~Altix~~ **AT&amp;T**.[^1]\n\n| Name | Firm |\n|---|---|\n| Ana | Altix |\n"
        "| Ben | Norvane |\n\n[^1]: Since 2019."
    )
    record = read("a.md", source)
    assert blocks(record) == ["Mira Holt works for AT&T.", "Name | Firm", "Ana | Altix", "Ben | Norvane", "Since 2019."]
    assert (record["title"], record["date"]) == ("Notes", "2024-03-05")
    assert blocks(read("b.md", f"---\n{MIRA}\n\n---\nEnd")) == [MIRA, "End"]


def test_word_gives_tables_and_accepts_tracked_changes(read):
    document = docx.Document(io.BytesIO(as_word([])))
    paragraph = document.add_paragraph("Mira Holt works for ")
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    paragraph._p.append(parse_xml(f"<w:del {namespace}><w:r><w:delText>Altix.</w:delText></w:r></w:del>"))
    paragraph._p.append(parse_xml(f"<w:ins {namespace}><w:r><w:t>Norvane.</w:t></w:r></w:ins>"))
    box = "<w:txbxContent><w:p><w:r><w:t>A box</w:t></w:r></w:p></w:txbxContent>"
    paragraph._p.insert(1, parse_xml(f"<w:r {namespace}><w:pict>{box}</w:pict></w:r>"))
    paragraph.add_run("Hidden").font.hidden = True
    for cell, text in zip(document.add_table(2, 2)._cells, ["Ana", "Altix", "Ben", "Kestrel"], strict=True):
        cell.text = text
    record = read("a.docx", saved(document))
    assert blocks(record) == [MIRA, "A box", "Ana | Altix", "Ben | Kestrel"] and record["title"] == TITLE


def test_a_mail_gives_its_subject_body_and_attachments(read_all):
    forwarded = new_mail("Earlier")
    forwarded.set_content("Zoë wrote:\n> Mira Holt <mailto:m@example.org> works\n> for Norvane.", charset="latin-1")
    mail = new_mail("Café")
    mail.set_content("View this in a browser")
    mail.add_alternative(f"<p>{MIRA}</p>", subtype="html")
    for name, content in [("../a.pdf", drawn(column(MIRA))), ("a.pdf", b"cut"), ("logo.png", b"\x89PNG")]:
        mail.add_attachment(content, "application", "octet-stream", filename=name)
    mail.add_attachment(forwarded)
    with pytest.warns(UserWarning, match="logo.png"):
        body, good, bad, inner = read_all("m.eml", mail.as_bytes())
    fields = {"title": "Café", "date": "2024-03-05", "unread_attachments": ["logo.png"]}
    assert body == {"id": "m.eml", "text": f"Café\n\n{MIRA}", **fields}
    assert (good["id"], good["text"], good["pages"]) == ("m.eml/a.pdf", MIRA, [0])
    assert bad == {"id": "m.eml/a.pdf (2)", "error": "m.eml, a.pdf (2): the file is damaged, or is no PDF", "text": ""}
    assert blocks(inner) == ["Earlier", "Zoë wrote:", MIRA]


def test_a_space_after_a_header_changes_nothing(read):
    assert read("a.eml", SAVERS[".eml"]([MIRA]).replace(b"base64", b"base64 "))["text"] == MIRA


def cut_mail():
    mail = new_mail("Cut")
    mail.set_content(MIRA)
    mail.add_attachment(MIRA * 20, filename="a.txt")
    return mail.as_bytes()[:-200]


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.pdf", lambda: drawn([None]), "scanned"),
        ("a.pdf", lambda: drawn([None, (70, 780, "CASE-0001")]), "scanned"),
        ("a.pdf", lambda: as_pdf(STORY, encrypt="secret"), "has a password"),
        ("a.pdf", lambda: as_pdf(STORY)[:900], "damaged"),
        ("a.pdf", lambda: b"", "damaged"),
        ("a.docx", lambda: as_word(STORY)[:9000], "damaged"),
        ("a.docx", lambda: as_word([]), "no text"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "has a password"),
        ("a.xlsx", lambda: as_word(STORY), "is no .xlsx file"),
        ("a.html", lambda: "<div id='app'></div><script>start()</script>", "no text"),
        ("a.html", lambda: "<div>" * 5000 + MIRA, "nested"),
        ("a.html", lambda: as_pdf(STORY), "it is a PDF"),
        ("a.md", lambda: b"Hi\n\ncaf\xe9", "line 3: not UTF-8"),
        ("a.md", lambda: ">" * 500 + MIRA, "nested"),
        ("a.eml", lambda: MIRA, "not an e-mail"),
        ("a.eml", lambda: "Subject: " + "a " * 10**6, "limit of 100,000"),
        ("a.eml", cut_mail, "cut off"),
        ("a.rtf", lambda: "{\\rtf1 Hi}", "Save it as .docx"),
        ("a.pptx", lambda: b"PK\x03\x04", ".pptx files are not read"),
    ],
)
def test_what_cannot_be_read_says_why(read, name, make, cause):
    record = read(name, make())
    assert record == {"id": name, "error": record["error"], "text": ""}
    assert record["error"].startswith(name) and cause in record["error"]


def test_limits_of_pages_and_size(read, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 2)
    assert "3 pages; the limit is 2" in read("a.pdf", drawn([], [], []))["error"]
    assert "limit of 50 MB" in read("a.html.gz", gzip.compress(b" " * 10**6) * 4000)["error"]
    monkeypatch.setattr(office_files, "MAX_UNPACKED_SIZE", 2_000_000)
    with zipfile.ZipFile(file := io.BytesIO(as_word(STORY)), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/footnotes.xml", " " * 3_000_000)
    assert "limit of 2 MB" in read("a.docx", file.getvalue())["error"]


def test_mails_within_mails_have_a_limit(read_all):
    mail = new_mail("First")
    for _ in range(formats.MAX_MAIL_DEPTH):
        inner, mail = mail, new_mail("Forwarded")
        mail.add_attachment(inner)
    *read, last = read_all("a.eml", mail.as_bytes())
    assert len(read) == formats.MAX_MAIL_DEPTH and "levels deep" in last["error"]


def test_a_page_fetches_nothing_that_it_points_to(read, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("Hugo Lind")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        page = (
            f'<!DOCTYPE html SYSTEM "{url}" [<!ENTITY a SYSTEM "{secret.as_uri()}">]>'
            f'<link rel="canonical" href="{url}">'
            f'<article>{PROSE}<p>&a;</p><img src="{url}"><iframe src="{url}"></iframe></article>'
        )
        text = read("a.xhtml", page)["text"]
        assert STORY[1] in text and "Hugo Lind" not in text
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_folder_gives_its_documents_in_order(tmp_path):
    (tmp_path / "sub").mkdir()
    files = {"a.md": MIRA, "b.png": "", "sub/c.jsonl": '{"id": 1, "text": null}\n"Hi"', "sub/~$d.docx": ""}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    with pytest.warns(UserWarning, match="skipped"):
        first, bad, last = read_documents(tmp_path)
    assert (first, last, bad["id"]) == ({"id": "a.md", "text": MIRA}, {"text": "Hi"}, 1) and "line 1" in bad["error"]
    with pytest.raises(InputError, match="no such file"):
        read_documents(tmp_path / "missing")


def test_plain_text_loads_no_parser(tmp_path):
    (tmp_path / "a.txt").write_text(MIRA)
    code = "import sys, json, mrc_ere; list(mrc_ere.read_documents(sys.argv[1])); print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code, tmp_path]))
    assert not {"torch", "lxml", "trafilatura", "pypdfium2", "mammoth", "openpyxl"} & set(loaded)
