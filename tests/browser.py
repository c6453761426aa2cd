"""Chromium for tests. `from browser import chromium, new_page` gives a test module the fixtures."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


def launch(playwright):
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture(scope="module")
def chromium():
    """One for each module, since no other test can run an event loop while Playwright runs its own."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield launch(playwright)


def is_foreign(url):
    return urlsplit(url).scheme not in ("file", "data", "blob") and urlsplit(url).hostname != "127.0.0.1"


@pytest.fixture
def new_page(chromium):
    """Opens pages. A script error or a request to another host fails the test."""
    pages, faults = [], []

    def new_page(width=1280, height=800, dark=False, touch=False):
        page = chromium.new_page(
            viewport={"width": width, "height": height},
            color_scheme="dark" if dark else "light",
            has_touch=touch,
            is_mobile=touch,
        )
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.route(is_foreign, lambda route: (faults.append(route.request.url), route.abort()))
        pages.append(page)
        return page

    yield new_page
    for page in pages:
        page.close()
    assert not faults
