"""The page in Chromium, on the real server around a scripted pipeline."""

# ruff: noqa: F811

import csv
import json

import networkx
import pytest
from browser import chromium, new_page  # noqa: F401
from playwright.sync_api import expect
from served import ScriptedPipeline, serving, wait_until

# The relations score 0.9, 0.9, 0.6, 0.2, and the last is one on request.
TEXT = (
    "Mira Holt works for Norvane. Tomas Berg works for Norvane. Mira Holt was born in Denver. "
    "Tomas Berg died in Denver. Mira Holt visited Oslo."
)


@pytest.fixture
def pipeline():
    return ScriptedPipeline()


@pytest.fixture
def visit(new_page, pipeline):
    with serving(pipeline) as port:

        def visit(**screen):
            page = new_page(**screen)
            page.goto(f"http://127.0.0.1:{port}")
            expect(page.locator("#extract")).to_be_enabled()
            return page

        yield visit


def extract(page, text=TEXT):
    page.fill("#text", text)
    page.click("#extract")
    expect(page.locator("#extract")).to_be_enabled()


def facts(page):
    return page.locator(".mrc-fact")


def chip(page, label):
    return page.locator(".chips").get_by_role("button", name=label, exact=True)


def download(page, title):
    with page.expect_download() as started:
        page.locator("#downloads").get_by_role("button", name=title, exact=True).click()
    return started.value.path()


def add(page, field, typed):
    page.get_by_label(field).fill(typed)
    page.keyboard.press("Enter")


def last_schema(pipeline):
    return pipeline.calls[-1][1].get("schema")


def test_a_fact_opens_to_its_sentence_and_to_questions_that_a_person_would_ask(visit):
    page = visit()
    extract(page, TEXT + " <img src=x onerror=fail()>")
    expect(facts(page)).to_have_count(3)
    expect(page.locator(".mrc-text")).to_contain_text("<img src=x")
    fact = facts(page).filter(has_text="was born in")
    fact.locator("summary").first.press("Enter")
    expect(fact.locator(".mrc-sentence")).to_contain_text("Mira Holt was born in Denver.")
    fact.get_by_text("Questions asked").press("Enter")
    expect(fact).to_contain_text("Where was Mira Holt born?")
    expect(page.locator("body")).not_to_contain_text("Trace")


def test_the_picture_of_an_article_is_in_view_beside_its_controls(visit):
    page = visit()
    extract(page, " ".join(f"Person{n} works for Firm{n // 3}." for n in range(55)))
    for part in "#extract", "#downloads", ".mrc-score", "#explorer canvas":
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)


def test_labels_are_chosen_by_clicking(visit, pipeline):
    page = visit()
    chip(page, "works for").click()
    page.get_by_text("More relations").click()
    chip(page, "visited").click()
    extract(page)
    expect(facts(page)).to_have_count(2)
    expect(facts(page).filter(has_text="visited")).to_have_count(1)

    chip(page, "city").click()
    expect(page.locator("#outdated")).to_be_visible()
    expect(chip(page, "visited")).to_be_disabled()
    chip(page, "works for").click()
    extract(page)
    assert last_schema(pipeline) == {"entities": {"company": {}, "person": {}}, "relations": {"works for": {}}}

    page.click("#reset-labels")
    page.click("#extract-again")
    expect(facts(page)).to_have_count(3)
    assert last_schema(pipeline) is None


def test_a_relation_a_question_and_a_type_are_added_in_plain_words(visit, pipeline):
    page = visit()
    page.click("#no-relations")
    for typed, label in [
        ("supplier", "supplier"),
        ("Whom did {head} sue?", "Whom did X sue?"),
        ("whom did x hire", "whom did X hire"),
        ("Who is the CEO of Kestrel Airways?", "Who is the CEO of X?"),
        ("bought = What did X buy?", "bought"),
        ("Where did X go?", "visited"),
    ]:
        add(page, "Add a relation", typed)
        expect(chip(page, label)).to_have_attribute("aria-pressed", "true")
    for unclear in "Did Norvane sue Altix?", "Who won?":
        add(page, "Add a relation", unclear)
        expect(page.locator("#add-relation .problem")).to_contain_text("Write X in the name's place")
    add(page, "Add a type", "<b>drug</b>")
    expect(chip(page, "<b>drug</b>")).to_be_visible()
    extract(page)
    assert "<b>drug</b>" in last_schema(pipeline)["entities"]
    assert last_schema(pipeline)["relations"] == {
        "supplier": {},
        "Whom did X sue?": {"questions": ["Whom did {head} sue?"]},
        "whom did X hire": {"questions": ["whom did {head} hire"]},
        "Who is the CEO of X?": {"questions": ["Who is the CEO of {head}?"]},
        "bought": {"questions": ["What did {head} buy?"]},
        "visited": {},
    }

    written = last_schema(pipeline)
    page.get_by_text("The same as YAML").click()
    page.fill("#yaml", page.input_value("#yaml") + "\n")
    extract(page)
    assert last_schema(pipeline) == written


def test_yaml_changes_the_labels_only_by_what_it_says(visit, pipeline):
    page = visit()
    page.get_by_text("The same as YAML").click()
    page.fill("#yaml", page.input_value("#yaml") + " ")
    extract(page)
    expect(facts(page)).to_have_count(3)
    assert last_schema(pipeline) is None

    page.fill("#yaml", "relation: [works for]")
    extract(page)
    expect(page.locator("#yaml-problem")).to_contain_text("Did you mean 'relations'")
    page.fill("#yaml", "relations: [works for]  # jobs")
    extract(page)
    expect(facts(page)).to_have_count(2)
    expect(chip(page, "died in")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#yaml")).to_have_value("relations: [works for]  # jobs")


def test_the_result_and_the_downloads_always_agree_with_the_threshold(visit, pipeline):
    page = visit()
    number = page.locator(".mrc-score input[type=number]")

    def agree_on(count):
        expect(facts(page)).to_have_count(count)
        assert len(json.loads(download(page, "JSON Lines").read_text())["relations"]) == count
        assert len(list(csv.DictReader(download(page, "CSV").read_text("utf-8-sig").splitlines()))) == count

    page.fill("#text", f"slow. {TEXT}")
    page.click("#extract")
    expect(page.locator("#progress")).to_have_js_property("value", 0.25)
    number.fill("0.1")
    pipeline.hurry.set()
    agree_on(4)

    number.fill("")
    number.press_sequentially("0.8")
    agree_on(2)

    slider = page.locator(".mrc-score input[type=range]").bounding_box()
    page.mouse.move(slider["x"] + 5, slider["y"] + slider["height"] / 2)
    page.mouse.down()
    for share in 1, 0, 0.9, 0.1, 0.35:
        page.mouse.move(slider["x"] + share * slider["width"], slider["y"] + slider["height"] / 2, steps=3)
    page.mouse.up()
    agree_on(3)
    assert networkx.read_graphml(download(page, "GraphML")).number_of_edges() == 3
    assert "died in" not in download(page, "Report").read_text().replace(TEXT, "")
    assert len(pipeline.calls) == 1


def test_stop_ends_the_work(visit, pipeline):
    page = visit()
    page.fill("#text", "slow")
    page.click("#extract")
    expect(page.locator("#progress")).to_have_js_property("value", 0.25)
    page.click("#stop")
    expect(page.locator("#extract")).to_be_enabled()
    wait_until(lambda: pipeline.open_calls == 0)


def test_dropped_files_are_read_and_one_that_cannot_be_says_why(visit):
    page = visit()
    files = {
        "note.txt": "Ana works for Altix.",
        "posts.jsonl": '{"id": 1234567890123456789, "text": "Li Wen works for Altix."}\n',
        "broken.jsonl": "{\n{",
    }
    dropped = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const [name, content] of Object.entries(files)) transfer.items.add(new File([content], name));
            return transfer;
        }""",
        files,
    )
    page.dispatch_event("#result", "drop", {"dataTransfer": dropped})
    page.click("#extract")
    expect(facts(page)).to_have_count(2)
    expect(page.locator("#files .problem").last).to_contain_text("broken.jsonl, line")
    ids = [json.loads(line).get("id") for line in download(page, "JSON Lines").read_text().splitlines()]
    assert ids[:2] == ["note.txt", 1234567890123456789]

    page.get_by_role("button", name="Remove note.txt").click()
    page.click("#extract")
    expect(facts(page)).to_have_count(1)


def test_everything_survives_a_reload_and_a_restart_of_the_server(new_page, pipeline):
    page = new_page()
    with serving(pipeline) as port:
        page.goto(f"http://127.0.0.1:{port}")
        chip(page, "was born in").click()
        page.fill(".mrc-score input[type=number]", "0.1")
        extract(page)
        page.reload()
        expect(page.locator("#text")).to_have_value(TEXT)
        expect(chip(page, "was born in")).to_have_attribute("aria-pressed", "false")
        expect(facts(page)).to_have_count(3)
        expect(page.locator("#outdated")).to_be_hidden()
    expect(page.locator("#offline")).to_be_visible()
    page.click("#extract")
    expect(page.locator("#problem")).to_contain_text("connection to the server")
    expect(facts(page)).to_have_count(3)
    with serving(pipeline, port):
        expect(page.locator("#offline")).to_be_hidden()
        assert "Norvane" in download(page, "Turtle").read_text()


@pytest.mark.parametrize("width", [320, 390])
def test_on_a_phone_the_result_comes_into_view_and_nothing_is_cut_off(visit, width):
    page = visit(width=width, height=700, touch=True)
    extract(page)
    expect(page.locator("#explorer canvas").first).to_be_in_viewport(ratio=0.5)
    for button in page.locator("#downloads button").all():
        expect(button).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == width


LOWEST_CONTRAST = """() => {
    const light = (colour) => {
        const [r, g, b] = colour.match(/[\\d.]+/g).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (element) => {
        const colour = getComputedStyle(element).backgroundColor;
        return colour.startsWith("rgba") ? behind(element.parentElement) : colour;
    };
    const contrast = (element, part) => {
        const ratio = light(getComputedStyle(element, part).color) / light(behind(element));
        return Math.max(ratio, 1 / ratio);
    };
    const all = (selector) => [...document.querySelectorAll(selector)];
    return Math.min(
        ...all("#offline, #inputs *, #downloads *, #outdated").map((element) => contrast(element)),
        ...all("#inputs [placeholder]").map((element) => contrast(element, "::placeholder")),
    );
}"""


@pytest.mark.parametrize("dark", [False, True])
def test_text_is_readable_and_the_focus_shows(visit, dark):
    page = visit(dark=dark)
    extract(page)
    assert page.evaluate(LOWEST_CONTRAST) >= 4.5
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 29)" if dark else "rgb(255, 255, 255)")
    page.locator("#text").press("Tab")
    expect(page.locator("#extract")).to_have_css("outline-style", "solid")


def test_a_page_of_another_site_cannot_use_the_server(visit, pipeline):
    page = visit()
    with serving(ScriptedPipeline()) as other_port:
        address = page.url
        page.goto(f"http://127.0.0.1:{other_port}/health")
        with page.expect_response(f"{address}extract") as answered:
            page.evaluate(
                """address => fetch(address + "extract", {method: "POST", mode: "no-cors", body: '{"text": "a"}'})
                    .catch(() => null)""",
                address,
            )
    assert answered.value.status == 403 and not pipeline.calls
