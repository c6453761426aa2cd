"""The HTML report, used in Chromium as a reader would."""

# ruff: noqa: F811
import random
import re
from itertools import combinations

import pytest
from browser import chromium, new_page  # noqa: F401
from playwright.sync_api import expect
from samples import span, write_jsonl

from mrc_ere.apps.cli import main

# The picture is a canvas, so its boxes and lines are read from the library that draws them, in the page's pixels.
READ_PICTURE = """() => {
    const {network, canvas} = explorer.picture, corner = canvas.getBoundingClientRect();
    const onPage = (x, y) => (({x, y}) => [x + corner.x, y + corner.y])(network.canvasToDOM({x, y}));
    const boxes = network.body.data.nodes.map(({id}) => {
        const {left, top, right, bottom} = network.getBoundingBox(id), lines = network.body.nodes[id].labelModule.lines;
        const text = lines.map((line) => line.blocks.map((block) => block.text).join("")).join(" ");
        return [id, {text, sides: [...onPage(left, top), ...onPage(right, bottom)]}];
    });
    const lines = network.body.data.edges.map((edge) => [edge.from, edge.to]);
    return {boxes: Object.fromEntries(boxes), lines, scale: network.getScale()};
}"""


class Picture:
    def __init__(self, page):
        expect(page.locator(".mrc-canvas")).to_have_attribute("aria-busy", "false")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        drawn = page.evaluate(READ_PICTURE)
        self.page, self.lines, self.scale = page, drawn["lines"], drawn["scale"]
        self.sides = {key: box["sides"] for key, box in drawn["boxes"].items()}
        self.texts = {key: box["text"] for key, box in drawn["boxes"].items()}

    def arrows(self):
        tails = {label: tail for label, tail in self.lines if label.startswith("fact")}
        return {
            (self.texts[head], self.texts[label], self.texts[tails[label]])
            for head, label in self.lines
            if label in tails
        }

    def names(self):
        return {text for key, text in self.texts.items() if key.startswith("node")}

    def middle(self, key):
        left, top, right, bottom = self.sides[key]
        return (left + right) / 2, (top + bottom) / 2

    def find(self, start):
        return self.middle(next(key for key, text in self.texts.items() if text.startswith(start)))

    def overlaps(self):
        return [
            (one, other)
            for one, other in combinations(self.sides.values(), 2)
            if one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
        ]

    def crossed_boxes(self):
        crossed = set()
        for line in self.lines:
            (x, y), (to_x, to_y) = map(self.middle, line)
            points = [(x + (to_x - x) * step / 50, y + (to_y - y) * step / 50) for step in range(50)]
            for key, (left, top, right, bottom) in self.sides.items():
                if key not in line and any(left < x < right and top < y < bottom for x, y in points):
                    crossed.add(self.texts[key])
        return crossed

    def is_in_view(self):
        frame = self.page.locator(".mrc-canvas").bounding_box()
        most_x, most_y = (
            frame["x"] + frame["width"],
            min(frame["y"] + frame["height"], self.page.viewport_size["height"]),
        )
        return all(
            left >= frame["x"] and top >= frame["y"] and right <= most_x and bottom <= most_y
            for left, top, right, bottom in self.sides.values()
        )


TYPES = {"Norvane": "organization", "Altix": "organization", "Denver": "location", "CEO": "role", "1970": "date"}


def stating(*facts, types=TYPES, **fields):
    """A record with a sentence for each (head, relation, tail), which may be followed by the relation's fields."""
    text, entities, relations = "", [], []
    for head, label, tail, *more in facts:
        ends = []
        for name, after in (head, f" {label} "), (tail, ". "):
            ends.append({"text": name, "label": types.get(name, "person"), "start": len(text), "end": len(text + name)})
            text += name + after
        entities += ends
        relations.append({"head": ends[0], "label": label, "tail": ends[1], "score": 0.9, **dict(*more)})
    return {**fields, "text": text, "entities": entities, "relations": relations}


def made_up_name(draw):
    return " ".join("".join(draw.choices("bdfgklmnprstv", k=2)).title() + "aro" for _ in range(2))


def article(seed=0, people=70):
    draw = random.Random(seed)
    names = [made_up_name(draw) for _ in range(people)]
    return stating(*[(name, draw.choice(["met", "works with"]), draw.choice(names[:25])) for name in names[25:]])


def career():
    text = "😀 Mira Holt left Norvane in 2019. She is now CEO of Altix. Altix plans to buy Norvane."
    holt, she = span(text, "Mira Holt", "person"), span(text, "She", "person")
    norvane, altix = ([span(text, name, "organization", n) for n in (0, 1)] for name in ("Norvane", "Altix"))
    until, role = {"until": span(text, "2019", "date")}, {"role": span(text, "CEO", "role")}
    now = {
        "head_reference": she,
        "qualifiers": role,
        "questions": [
            {"question": "Who employs her?", "answer": "Altix"},
            {"question": "Trace works for back from Altix.", "answer": "She"},
        ],
    }
    return {
        **{"title": "Holt moves", "url": "https://news.test/holt", "date": "2024-03-01", "pages": [0, 34]},
        **{"text": text, "entities": [holt, *norvane, *altix], "references": [she]},
        "relations": [
            {
                "head": holt,
                "label": "works for",
                "tail": norvane[0],
                "score": 0.6,
                "status": "former",
                "qualifiers": until,
            },
            {"head": holt, "label": "works for", "tail": altix[0], "score": 0.8, **now},
            {"head": altix[1], "label": "acquired", "tail": norvane[1], "score": 0.95, "status": "planned"},
        ],
    }


FOUR = [
    ("Mira Holt", "works for", "Norvane"),
    ("Tomas Berg", "works for", "Norvane"),
    ("Mira Holt", "born in", "Denver"),
    ("Tomas Berg", "died in", "Denver"),
]


@pytest.fixture
def report(new_page, tmp_path):
    def report(*records, **screen):
        main(["convert", write_jsonl(tmp_path / "records.jsonl", records), "-o", str(tmp_path / "report.html")])
        page = new_page(**screen)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    return report


def triples_listed(page):
    return page.locator(".mrc-triple")


def test_four_facts_are_four_readable_arrows(report):
    picture = Picture(report(stating(*FOUR)))
    assert picture.arrows() == set(FOUR) and picture.scale >= 1
    assert not picture.overlaps() and not picture.crossed_boxes()


def test_an_article_is_in_view_whole_beside_its_controls_and_zooms(report):
    record = article()
    page = report(record)
    picture = Picture(page)
    assert picture.arrows() == {(r["head"]["text"], r["label"], r["tail"]["text"]) for r in record["relations"]}
    assert picture.is_in_view() and not picture.overlaps()
    for control in page.get_by_role("searchbox"), page.get_by_role("slider"), page.locator(".mrc-text"):
        expect(control).to_be_in_viewport(ratio=1)
    page.get_by_label("Zoom in").click(click_count=2)
    assert not Picture(page).is_in_view()
    page.get_by_label("Fit the picture").click()
    assert Picture(page).is_in_view()


def test_a_name_dropped_on_another_makes_room(report):
    page = report(stating(*FOUR))
    before = Picture(page)
    page.mouse.move(*before.find("Denver"))
    page.mouse.down()
    page.mouse.move(*before.find("Norvane"), steps=5)
    page.mouse.up()
    after = Picture(page)
    assert after.find("Denver") != before.find("Denver") and not after.overlaps()


@pytest.mark.parametrize("way", ["click", "tap", "keyboard"])
def test_an_arrow_leads_to_all_its_sentences(report, way):
    first, second = (stating(FOUR[0], FOUR[0], title=title, id=title) for title in ("Monday", "Tuesday"))
    page = report(first, second, touch=way == "tap", width=390 if way == "tap" else 1280)
    label = Picture(page).find("works for")
    if way == "keyboard":
        for _ in range(12):
            if not page.locator(".mrc-fact > summary:focus").count():
                page.keyboard.press("Tab")
        assert page.evaluate("explorer.picture.network.getSelectedEdges().length") == 2
        page.keyboard.press("Enter")
    else:
        (page.touchscreen.tap if way == "tap" else page.mouse.click)(*label)
    expect(page.locator(".mrc-sentence")).to_have_text(["Mira Holt works for Norvane."] * 4)
    expect(page.locator(".mrc-sentence").first).to_be_in_viewport()
    assert sorted(page.locator("figcaption button").all_inner_texts()) == ["Monday"] * 2 + ["Tuesday"] * 2


def test_a_sentence_has_its_reference_page_address_and_questions_and_opens_its_document(report):
    page = report(career(), stating(FOUR[3]))
    fact = page.locator(".mrc-fact", has_text="works for Altix")
    fact.locator("summary").click()
    expect(fact.locator(".mrc-sentence mark")).to_have_text(["She", "Altix"])
    expect(fact.locator("figcaption")).to_contain_text("page 2 · 2024-03-01 · role: CEO · 0.80")
    expect(fact.get_by_role("link")).to_have_attribute("href", "https://news.test/holt")
    fact.get_by_text("Questions asked").click()
    expect(fact.get_by_role("listitem")).to_have_text("Who employs her? Altix")
    fact.get_by_role("button", name="Holt moves").click()
    expect(page.locator(".mrc-text")).to_have_text(career()["text"])
    expect(page.locator(".mrc-cited")).to_have_text("She is now CEO of Altix.")
    page.get_by_role("button", name="Back").click()
    expect(page.locator(".mrc-count")).to_have_text("4 facts")


def test_former_and_planned_facts_say_so_and_can_be_filtered(report):
    page = report(career())
    current = ("Mira Holt", "works for role: CEO", "Altix")
    former = ("Mira Holt", "works for (former) until: 2019", "Norvane")
    assert Picture(page).arrows() == {current, former, ("Altix", "acquired (planned)", "Norvane")}
    expect(page.locator(".mrc-status")).to_have_text(["former", "planned"])
    page.get_by_label("Relation").select_option("works for")
    assert Picture(page).arrows() == {current, former}
    page.get_by_label("Status").select_option("current")
    assert Picture(page).arrows() == {current}
    expect(page.locator(".mrc-count")).to_have_text("1 fact (the filters hide 2)")


def test_titles_and_dates_are_written_on_their_owners(report):
    former = {"status": "former"}
    facts = (
        ("Mira Holt", "has role", "CEO"),
        ("Tomas Berg", "has role", "CEO", former),
        ("Mira Holt", "born on", "1970"),
    )
    picture = Picture(report(stating(*facts)))
    assert {frozenset(re.split(r" (?=has|born)", name)) for name in picture.names()} == {
        frozenset({"Mira Holt", "has role: CEO", "born on: 1970"}),
        frozenset({"Tomas Berg", "has role (former): CEO"}),
    }
    assert not picture.lines


def test_the_threshold_typed_or_dragged_agrees_with_list_and_picture(report):
    page = report(career())
    page.evaluate("document.querySelector('main').addEventListener('thresholdchange', (e) => self.told = e.detail)")
    field = page.get_by_role("spinbutton")
    field.clear()
    field.press_sequentially("0.8")
    expect(field).to_have_value("0.8")
    assert triples_listed(page).count() == len(Picture(page).arrows()) == 2
    slider = page.get_by_role("slider").bounding_box()
    page.mouse.move(slider["x"] + slider["width"] / 2, middle := slider["y"] + slider["height"] / 2)
    page.mouse.down()
    for share in 1, 0, 1, 0, 0.83:
        page.mouse.move(slider["x"] + slider["width"] * share, middle, steps=2)
    page.mouse.up()
    assert 0.8 < page.evaluate("told.threshold") == float(field.input_value()) < 0.95
    assert triples_listed(page).count() == len(Picture(page).arrows()) == 1


def test_a_qualifier_goes_with_the_statement_that_the_threshold_cuts(report):
    record = stating((*FOUR[0], {"score": 0.5}), FOUR[0], ("Tomas Berg", "has role", "CEO", {"score": 0.1}))
    record["relations"][0]["qualifiers"] = {"role": record["entities"][-1]}
    page = report(record)
    expect(triples_listed(page).first).to_contain_text("role: CEO")
    page.evaluate("explorer.threshold = 0.6")
    expect(triples_listed(page)).to_have_text(["Mira Holt works for Norvane"])
    assert Picture(page).arrows() == {FOUR[0]}


def test_among_thirty_documents_a_name_is_found_in_full_and_expanded(report):
    firm = "Société Générale des Chemins de Fer et des Voies Navigables du Nord"
    chain = stating(("Mira Holt", "works for", firm), ("Mira Holt", "born in", "Denver"), types={**TYPES, firm: "org"})
    page = report(chain, *(article(seed, people=30) for seed in range(29)))
    expect(page.locator(".mrc-legend")).to_contain_text("The picture has 30 of 147 facts")
    page.get_by_role("button", name="Draw more").click()
    assert len(Picture(page).arrows()) == 60 and page.evaluate("document.body.scrollHeight") == 800
    page.get_by_role("searchbox").fill("generale societe")
    page.keyboard.press("Enter")
    expect(triples_listed(page)).to_have_text([f"Mira Holt works for {firm}"])
    picture = Picture(page)
    assert picture.names() == {firm, "Mira Holt (+1)"}
    page.mouse.click(*picture.find("Mira Holt"))
    expect(page.get_by_role("heading")).to_have_text("Mira Holt")
    assert Picture(page).names() == {firm, "Mira Holt", "Denver"}
    page.get_by_role("searchbox").fill("nobody at all")
    expect(page.locator(".mrc-results")).to_have_text("No name or document has these words.")
    page.get_by_role("button", name="Start").click()
    page.get_by_text("30 documents").click()
    expect(page.locator(".mrc-index p")).to_have_count(30)


def test_a_sentence_deep_in_a_book_is_shown_in_its_place(report):
    text = "Nothing happened. " * 10_000 + "Mira Holt works for Norvane. " + "All was quiet. " * 10_000
    head, tail = span(text, "Mira Holt", "person"), span(text, "Norvane", "organization")
    page = report({"text": text, "entities": [head, tail], "relations": [{"head": head, "label": "r", "tail": tail}]})
    parts = [page.locator(".mrc-text").text_content()]
    while (later := page.get_by_role("button", name="Later text")).count():
        later.click()
        parts.append(page.locator(".mrc-text").text_content())
    assert "".join(parts) == text
    page.locator(".mrc-fact summary").click()
    page.get_by_role("button", name="The text").click()
    expect(page.locator(".mrc-cited")).to_be_in_viewport()


@pytest.mark.parametrize("width", [320, 390])
def test_a_phone_shows_the_whole_picture_at_once_and_nothing_runs_off_its_side(report, width):
    record = {**career(), "url": "https://news.test/" + "long" * 50, "title": "Long" * 30}
    page = report(record, width=width, height=640, touch=True)
    picture = Picture(page)
    assert picture.is_in_view() and picture.scale > 0.7
    page.locator(".mrc-fact summary").first.tap()
    page.get_by_role("searchbox").tap()
    assert page.evaluate("document.documentElement.scrollWidth") == width


READ_COLOURS = """() => [...document.querySelectorAll("main *")]
    .filter((each) => each.checkVisibility() && [...each.childNodes].some((child) => child.data?.trim()))
    .map((each) => {
        let behind = each;
        while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
        return [each.className, getComputedStyle(each).color, getComputedStyle(behind).backgroundColor];
    })"""


def channels(colour):
    return [int(number) for number in re.findall(r"\d+", colour)]


def luminance(colour):
    linear = [c / 3294.6 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in channels(colour)]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("dark", [False, True])
def test_text_has_contrast_types_differ_and_focus_shows(report, dark):
    types = {f"Name {letter}": f"type {letter}" for letter in "abcdefg"}
    page = report(career(), stating(*[(name, "met", "Mira Holt") for name in types], types=types), dark=dark)
    page.locator(".mrc-fact summary", has_text="former").click()
    expect(page.locator(".mrc-sentence")).to_be_visible()
    colours = page.evaluate(READ_COLOURS)
    for _, *pair in colours:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5 and (luminance(pair[1]) < 0.2) == dark
    fills = {name: channels(fill) for name, _, fill in colours if name.startswith("mrc-type")}
    assert len(fills) == 8
    assert all(sum(abs(a - b) for a, b in zip(*pair, strict=True)) > 45 for pair in combinations(fills.values(), 2))
    # The ninth type has no colour, so its node says it.
    assert "Name g type g" in Picture(page).names()
    page.get_by_role("spinbutton").press("Shift+Tab")
    expect(page.get_by_role("slider")).to_have_css("outline-style", "solid")


def test_users_text_stays_text(report):
    name, label = "</script><!--<script><img src=x> &lt; <b>a</b>", "<i>{script}</i>"
    question = {"questions": [{"question": name, "answer": name}], "status": label}
    record = stating((name, label, "Altix", question), types={name: label}, title=name, url="javascript:alert(1)")
    page = report(record)
    # A box breaks its lines anywhere, and has invisible characters.
    ((head, relation, _),) = (tuple(re.sub("[ \u2060]", "", text) for text in each) for each in Picture(page).arrows())
    assert (head, relation) == (name.replace(" ", ""), f"{label}({label})")
    page.locator(".mrc-fact summary").click()
    page.get_by_role("searchbox").click()
    expect(page.locator(".mrc-sentence mark").first).to_have_text(name)
    expect(page.get_by_role("heading")).to_have_text(name)
    assert page.locator("img, i, a").count() == 0 and page.locator("script").count() == 2


def test_nested_and_crossing_entities_keep_the_text_whole(report):
    text = "Lima Labs Inc"
    entities = [span(text, "Lima", "Loc"), span(text, "Lima Labs", "Org"), span(text, "Labs Inc", "Org")]
    page = report({"text": text, "entities": entities, "relations": []})
    expect(page.locator(".mrc-text")).to_have_text(text)
    expect(page.locator("mark")).to_have_text(["Lima Labs", "Lima", "Labs"])
    expect(page.locator(".mrc-count")).to_have_text("No facts")


def test_an_unread_document_shows_its_error(report):
    page = report(stating(*FOUR), {"id": "scan.pdf", "text": "", "entities": [], "relations": [], "error": "no text"})
    page.get_by_text("2 documents · 1 with an error").click()
    page.get_by_role("button", name="scan.pdf").click()
    expect(page.locator(".mrc-error")).to_have_text("no text")


def test_data_that_is_replaced_during_a_layout_leaves_nothing_behind(report):
    page = report(article())
    page.evaluate("""() => {
        const data = JSON.parse(document.getElementById("data").textContent);
        for (const facts of [data.facts, [], data.facts.slice(0, 2)]) explorer.setData({...data, facts});
    }""")
    picture = Picture(page)
    assert len(picture.arrows()) == triples_listed(page).count() == 2 and picture.is_in_view()
