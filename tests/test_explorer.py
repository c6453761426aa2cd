from html.parser import HTMLParser

from test_graph import TRICKY, convert, document  # noqa: F401


def test_html_shows_text_as_text_and_needs_no_other_file(convert):  # noqa: F811
    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            assert not {"src", "href"} & dict(attributes).keys()

        def handle_data(self, data):
            shown.append(data)

    tags, shown = [], []
    nested = document(
        "Lima Labs Inc",
        ("Lima", "Loc"),
        ("Lima Labs", "Org"),
        ("Labs Inc", "Org"),
        relations=[(0, "r", 1), (1, "r", 0), (1, "r", 2), (2, "r", 0)],
    )
    Page().feed(convert("html", TRICKY, nested).read_bytes().decode())
    assert not {"script", "i"} & set(tags) and tags.count("mark") == 5 and tags.count("rect") == 10
    assert TRICKY["text"] in "".join(shown) and "Lima Labs Inc" in "".join(shown)
