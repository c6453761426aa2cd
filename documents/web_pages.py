"""Reads a saved web page: the article, if it is one, and else all of it."""

import re
import warnings
from copy import deepcopy
from typing import Any

from lxml import html

from mrc_ere.records_mrc_ere import InputError, Record
from mrc_ere.storage.streams import decode_bytes

from .document import SENTENCE_END, make_document, tidy, web_encoding
from .html_blocks import blocks_of, parse_html, remove, remove_unseen

with warnings.catch_warnings():
    # It imports its downloader, which is never used here, and that warns of a missing package for proxies.
    warnings.filterwarnings("ignore", "SOCKS support")
    from trafilatura import bare_extraction
    from trafilatura.settings import Extractor

_CHARSET = re.compile(rb"<(?:meta[^<>]{1,200}?charset|\?xml[^<>]{1,100}?encoding)\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_SAVED_FROM = re.compile(r"<!--\s*saved from url=\(\d+\)(\S+)")
_ARTICLE_TYPE = re.compile(r'(?:"@type"\s*:[\s\[]*"|schema\.org/)(?:\w*Article|BlogPosting)\b')
_DATE_PUBLISHED = re.compile(r'"datePublished"\s*:\s*"([^"]*)')
_DATE_IN_ADDRESS = re.compile(r"/(\d{4}/\d\d/\d\d)/")
_DATE_NAMES = ("article:published_time", "datepublished", "citation_publication_date", "dc.date", "pubdate", "date")
# On these pages the short lines of names and titles are the content, though they look like an article's margins.
_ABOUT_PEOPLE = re.compile(
    r"\W*(?:(?:meet|our|the|about|executive|senior|and|of)\W+)*"
    r"(?:about|us|board|directors|faculty|leadership|management|people|staff|team|who we are)\b"
    r"(?:\W+(?:and|of|board|directors|team|members|directory))*\W*",
    re.IGNORECASE,
)
_BESIDE = re.compile(r"(?<!\S)(?:site-)?(?:comments|footer|masthead|menu|related|sidebar)", re.IGNORECASE)
_MENUS = "//*[self::nav or @role='navigation']"
_LINKS_AWAY = "//a[@href][not(starts-with(@href, '#'))]"
_TAGS_OF_TRAFILATURA = {"head": "h2", "list": "ul", "item": "li", "row": "tr", "cell": "td", "lb": "br", "quote": "div"}

# The shares of characters that tell an article from other pages.
_MIN_PROSE_IN_ARTICLE = 0.5
_MIN_ARTICLE_IN_PAGE = 0.5
_MIN_LINKS_IN_SITE = 0.02


def read_web_page(content: bytes, encoding: str) -> Record:
    markup = _decode(content, encoding)
    page = parse_html(markup)
    meta = _meta_fields(page)
    linked_data = " ".join(page.xpath("//script[@type='application/ld+json']/text() | //@itemtype"))
    title = meta.get("og:title") or page.findtext(".//title")
    url = page.xpath("string(//link[@rel='canonical']/@href)") or meta.get("og:url") or _first(_SAVED_FROM, markup)
    date = (
        next(filter(None, map(meta.get, _DATE_NAMES)), None)
        or _first(_DATE_PUBLISHED, linked_data)
        or page.xpath("string((//article//time/@datetime)[1])")
        or _first(_DATE_IN_ADDRESS, url or "")
    )
    says_article = "article:published_time" in meta or bool(_ARTICLE_TYPE.search(linked_data))

    remove_unseen(page)
    headline = tidy(page.xpath("string((//article//h1 | //main//h1)[1])") or page.xpath("string((//h1)[1])"))
    is_site = _has_menus(page)
    remove(page.xpath(_MENUS))
    blocks = blocks_of(page)
    if not blocks:
        raise InputError(
            "the page has no text. If a script writes it, save the page from a browser, or print it to PDF."
        )
    title_parts = [] if says_article else re.split(r" [-|–—·] ", title or "")
    about_people = any(_ABOUT_PEOPLE.fullmatch(name[:100]) for name in (headline, *title_parts))
    if (says_article or is_site) and not about_people:
        article = _find_article(page)
        if _is_prose(article) and (says_article or _size(article) >= _MIN_ARTICLE_IN_PAGE * _own_size(page)):
            blocks = article if headline in article else [headline, *article]
    return make_document(blocks, title or headline, date, url)


def _decode(content: bytes, encoding: str) -> str:
    """A page names its own encoding. Programs that save it as UTF-8 leave that name as it was, so UTF-8 goes first."""
    try:
        return decode_bytes(content, "utf-8")
    except InputError:
        declared = _CHARSET.search(content, 0, 10_000)
        return decode_bytes(
            content, web_encoding(declared[1].decode()) if declared and encoding == "utf-8" else encoding
        )


def _first(pattern: re.Pattern[str], text: str) -> str | None:
    return match[1] if (match := pattern.search(text)) else None


def _meta_fields(page: html.HtmlElement) -> dict[str, str]:
    fields: dict[str, str] = {}
    for element in page.xpath("//meta[@content] | //*[@itemprop][@datetime or @content]"):
        name = element.get("property") or element.get("name") or element.get("itemprop") or ""
        fields.setdefault(name.lower(), element.get("content") or element.get("datetime"))
    return fields


def _has_menus(page: html.HtmlElement) -> bool:
    """Whether the page belongs to a site. A filing, or a report saved as HTML, has nothing around it to cut away."""
    in_links = sum(len(link.text_content().strip()) for link in page.xpath(_LINKS_AWAY))
    has_parts = any(map(page.xpath, (_MENUS, "//article", "//aside")))
    return has_parts or in_links > _MIN_LINKS_IN_SITE * len(tidy(page.text_content()))


def _find_article(page: html.HtmlElement) -> list[str]:
    options = Extractor(fast=True, comments=False)
    # Below this size it would fall back on the whole page, though a news flash is an article too.
    options.min_extracted_size = 1
    found: Any = bare_extraction(deepcopy(page), options=options)
    if found is None:
        return []
    for element in found.body.iter():
        element.tag = _TAGS_OF_TRAFILATURA.get(element.tag, element.tag)
    return blocks_of(found.body)


def _is_prose(blocks: list[str]) -> bool:
    sentences = [block for block in blocks if len(block) > 200 or SENTENCE_END.search(block)]
    return _size(sentences) > _MIN_PROSE_IN_ARTICLE * _size(blocks)


def _size(blocks: list[str]) -> int:
    return sum(map(len, blocks))


def _own_size(page: html.HtmlElement) -> int:
    """The size of the page without its links, and without what its markup puts beside the point."""
    headed = page.xpath("//article[.//h1]")
    own = deepcopy(headed[0] if len(headed) == 1 else page)
    remove(
        element
        for element in own.iterdescendants()
        if element.tag in ("a", "aside", "footer") or _BESIDE.search(f"{element.get('id')} {element.get('class')}")
    )
    return _size(blocks_of(own))
