"""How long each view of the page takes to appear: python -m bench.page DATA [--size 50000]

With --pictures FOLDER, it takes the README's screenshots of the example history instead.
"""

import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

import langsyne
from bench import growing, histories
from langsyne.importers import import_files
from langsyne.server import application

EXAMPLE = Path(__file__).parents[1] / "examples" / "history.jsonl"
VIEWS = "home profile history timeline timeline?of=2023-05 messages workstream companion privacy".split()
DRAWN = """(view) => new Promise((done) => {
  const main = document.querySelector("main"), began = performance.now();
  const check = () => main.ariaBusy || requestAnimationFrame(() => done(performance.now() - began));
  new MutationObserver(check).observe(main, { attributeFilter: ["aria-busy"] });
  location.hash = `#/${view}`;
})"""


@contextmanager
def signed_in(store: langsyne.Store, **looks: object) -> Iterator[Page]:
    server = application.server(application.application(store))
    with application.listen("127.0.0.1", 0) as listener, sync_playwright() as playwright:
        (thread := threading.Thread(target=server.run, args=([listener],))).start()
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(**looks)
            page.goto(f"http://127.0.0.1:{listener.getsockname()[1]}/#/chat")
            page.get_by_label("Access key").fill(store.create_key())
            page.keyboard.press("Enter")
            page.wait_for_selector(".frame h1")
            yield page
        finally:
            server.should_exit = True
            thread.join()


def ask(page: Page, question: str) -> float:
    page.get_by_label("Your question").fill(question)
    began = time.perf_counter()
    page.keyboard.press("Enter")
    page.wait_for_selector("form:not([aria-busy]) ~ div .verdict")
    return 1_000 * (time.perf_counter() - began)


def measure(store: langsyne.Store) -> None:
    print("| View | The first time | After that |\n|---|---|---|")
    with signed_in(store) as page:
        laps = [[page.evaluate(DRAWN, view) for view in VIEWS] for _ in range(6)]
        page.evaluate(DRAWN, "ask")
        asked = [ask(page, question) for question in growing.PLANTED.values()]
        for view, (first, *later) in zip([*VIEWS, "a question"], [*zip(*laps, strict=True), asked], strict=True):
            print(f"| {view} | {first:.0f} ms | {median(later):.0f} ms |")
        memory = store.memory(histories.PERSON)
        correction = memory.correct(memory.facts()[0].id, "That is wrong")
        print(f"| profile, just after a correction | {page.evaluate(DRAWN, 'profile'):.0f} ms | |")
        memory.forget(correction)
        memory.settle()  # or the next run would do it, and start with the claims loaded


def take_pictures(folder: Path) -> None:
    looks = {"viewport": {"width": 1180, "height": 860}, "locale": "en-GB"}
    today = datetime(2025, 9, 1, tzinfo=UTC)
    with tempfile.TemporaryDirectory() as place, langsyne.open(place, llm=False, clock=lambda: today) as store:
        import_files(store.memory("dana"), EXAMPLE)
        store.settle()
        with signed_in(store, **looks) as page:
            page.clock.set_fixed_time(today)
            page.evaluate(DRAWN, "history")
            page.screenshot(path=folder / "history.png")
            page.emulate_media(color_scheme="dark")
            page.evaluate(DRAWN, "ask")
            ask(page, "Where do I work?")
            page.screenshot(path=folder / "ask.png")


def main() -> None:
    parser = histories.arguments(__doc__)
    parser.add_argument("--size", type=int, default=50_000)
    parser.add_argument("--pictures", type=Path, metavar="FOLDER")
    given = parser.parse_args()
    if given.pictures:
        take_pictures(given.pictures)
        return
    with histories.remembered(growing.grown(given.data, given.size), given.cache) as (store, _):
        measure(store)


if __name__ == "__main__":
    main()
