"""The page in a real Chromium, against a real server. A test fails on any error in the browser's console."""

import shutil
from contextlib import ExitStack
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 60_000  # milliseconds; it only ends a test that would otherwise hang
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

expect.set_options(timeout=PATIENCE)


def pytest_itemcollected(item):
    """Chromium itself sometimes crashes on a busy machine. No other failure gets a second try."""
    item.add_marker(pytest.mark.flaky(reruns=1, only_rerun="TargetClosedError"))


@pytest.fixture(scope="module")
def launch():
    """For one module only: while Playwright runs, this thread can start no other event loop."""
    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("needs Chromium on the PATH: see .ci/run")
    with sync_playwright() as playwright:
        yield cache(lambda: playwright.chromium.launch(executable_path=program, args=[ONLY_LOOPBACK, "--disable-quic"]))


@pytest.fixture
def browser(launch):
    if not launch().is_connected():
        launch.cache_clear()
    return launch()


@pytest.fixture
def location(new_location):
    return new_location("sqlcipher")


class Visitor:
    def __init__(self, page, url):
        self.page, self.url, self.main = page, url, page.locator("main")

    def sign_in(self, key):
        self.page.goto(self.url)
        self.fill("Access key", key, "Enter")
        self.page.wait_for_selector(".frame h1")
        return self

    def open(self, *links):
        for name in links:
            link = self.page.get_by_role("navigation").get_by_role("link", name=name, exact=True)
            if link.get_attribute("aria-current"):
                self.page.reload()
            else:
                link.click()
            expect(link).to_have_attribute("aria-current", "page")

    def fill(self, label, text, key=None):
        field = self.page.get_by_label(label, exact=True)
        field.fill(text)
        if key:
            field.press(key)

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def agree(self, verb):
        self.press(verb, self.page.get_by_role("dialog"))

    def card(self, title):
        return self.page.locator("section").filter(has=self.page.get_by_role("heading", name=title))

    def item(self, text):
        return self.page.locator(".item").filter(has=self.page.locator(".line", has_text=text))

    def is_told(self, text):
        expect(self.page.locator("#toasts")).to_contain_text(text)

    def downloaded(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        return download.value.path().read_text("utf-8")


@pytest.fixture
def refusals():
    """The statuses that a test expects the server to answer with. Chromium logs each as an error."""
    return []


@pytest.fixture
def arrive(browser, store, serving, refusals):
    """Starts a server, and gives a browser of its own that has yet to go there."""
    errors = []

    def visitor(served=store, invitation=None, **looks):
        url = stack.enter_context(serving(served, rate=0, invitation=invitation))
        context = stack.enter_context(browser.new_context(locale="en-GB", timezone_id="UTC", **looks))
        context.set_default_timeout(PATIENCE)
        context.on("console", lambda line: line.type == "error" and errors.append(line.text))
        context.on("weberror", lambda error: errors.append(error.error.stack))
        context.on("request", lambda each: each.url.startswith((url, "blob:")) or errors.append(each.url))
        return Visitor(context.new_page(), url)

    with ExitStack() as stack:
        yield visitor
    assert [each for each in errors if not any(f"status of {status}" in each for status in refusals)] == []


@pytest.fixture
def visit(arrive, store):
    """Signs in with a new key, by default to the whole account."""
    return lambda served=store, **bounds: arrive(served).sign_in(served.create_key(**bounds))


@pytest.fixture
def history(memory):
    memory.add("I work at Alder.", at="2025-01-15", conversation="january", app="Chat")
    news = [{"role": "assistant", "content": "Any news?"}, "Big news, I've just started at Birch."]
    memory.add(news, at="2026-04-15", conversation="april", app="Chat")
    memory.add("I live in Leeds.", at="2026-04-20", conversation="home", app="Diary")
    memory.add("I was born in Lisbon.", at="2026-05-01", conversation="roots")
    memory.add("I was born in Braga.", at="2026-05-20", conversation="passport")
    memory.add("My driving test is on 30 May.", at="2026-05-25", conversation="driving")
    memory.settle()
    return memory
