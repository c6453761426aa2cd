"""Saves one text in each format, as programs do: wrapped, in columns, under a running header, among menus.

A text is a list of paragraphs. One that starts with "# " is a heading, and one that starts with "- " a list item.
"""

import io
import textwrap
from email.message import EmailMessage
from html import escape

import docx
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph

TITLE = "Shipping & Trade"
HEADER = "Kestrel Review, edited by Nora Quill"
MENU = "".join(f'<li><a href="/{name}">{name}</a></li>' for name in ("Home", "World", "Business", "Sport"))
STAFF = "<li>Nora Quill, editor of the Kestrel Review</li><li>Piet Maas, reporter at the Kestrel Review</li>"


def bare(paragraph):
    return paragraph.removeprefix("# ").removeprefix("- ")


def plain(paragraphs):
    return "\n\n".join(map(bare, paragraphs))


def as_text(paragraphs):
    return plain(paragraphs).encode()


def as_markdown(paragraphs):
    return "\n\n".join(textwrap.fill(each, 72, break_on_hyphens=False) for each in paragraphs).encode()


def markup(paragraphs):
    tags = {"# ": "<h2>{}</h2>", "- ": "<ul><li>{}</li></ul>"}
    return "".join(tags.get(each[:2], "<p>{}</p>").format(escape(bare(each))) for each in paragraphs)


def as_web_page(paragraphs):
    return (
        f"<!doctype html><html><head><title>{escape(TITLE)}</title><script>var by = 'Hugo Lind';</script></head><body>"
        f"<div class='menu'><ul>{MENU}</ul></div><article>{markup(paragraphs)}</article>"
        f"<aside><h3>Staff</h3><ul>{STAFF}</ul></aside><footer>{HEADER}</footer></body></html>"
    ).encode()


def as_word(paragraphs):
    document = docx.Document()
    document.core_properties.title = TITLE
    document.sections[0].header.paragraphs[0].text = HEADER
    for each in paragraphs:
        document.add_paragraph(bare(each), {"# ": "Heading 2", "- ": "List Bullet"}.get(each[:2]))
    return saved(document)


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def new_mail(subject=None):
    mail = EmailMessage()
    mail["From"], mail["Date"] = "Nora Quill <nora@example.org>", "Tue, 05 Mar 2024 09:30:00 +0100"
    if subject:
        mail["Subject"] = subject
    return mail


def as_mail(paragraphs):
    mail = new_mail()
    mail.set_content(as_markdown(map(bare, paragraphs)).decode(), cte="base64")
    return mail.as_bytes()


def as_pdf(paragraphs, columns=2, size=A4, justified=True, **options):
    """Paragraphs are told apart only by an indent, as in a journal."""

    def draw_margins(canvas, document):
        canvas.setFont("Times-Roman", 10)
        canvas.drawString(60, size[1] - 32, HEADER)
        canvas.drawCentredString(size[0] / 2, 25, f"Page {document.page}")

    width = (size[0] - 120) / columns
    frames = [Frame(60 + column * width, 45, width, size[1] - 90) for column in range(columns)]
    body = ParagraphStyle("body", fontName="Times-Roman", fontSize=10, leading=12, alignment=4 * justified)
    styles = {
        "# ": ParagraphStyle("heading", fontName="Times-Bold", fontSize=12, leading=14, spaceBefore=8),
        "- ": body.clone("item", leftIndent=12, bulletText="•"),
    }
    indented = body.clone("indented", firstLineIndent=12)
    document = BaseDocTemplate(file := io.BytesIO(), pagesize=size, title=TITLE, **options)
    document.addPageTemplates([PageTemplate(frames=frames, onPage=draw_margins)])
    document.build([Paragraph(escape(bare(each)), styles.get(each[:2], indented)) for each in paragraphs])
    return file.getvalue()


SAVERS = {
    ".txt": as_text,
    ".md": as_markdown,
    ".html": as_web_page,
    ".docx": as_word,
    ".eml": as_mail,
    ".pdf": as_pdf,
}
