"""Measures our HTML page beside Cucumber's own, made from the same run.

Needs Playwright for Python, Chromium on PATH, and `npm ci` in tests/node.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

NODE_FOLDER = Path(__file__).parents[1] / "node"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]

STEPS = [
    ("Given", 'a customer named "customer-{}"'),
    ("And", "a cart with {} items"),
    ("And", "a voucher worth {} cents"),
    ("When", 'the customer adds the product "sku-{}"'),
    ("And", "the customer pays by card {}"),
    ("Then", "the order has the number {}"),
    ("And", "an invoice goes to account {}"),
    ("And", "the stock of shelf {} is right"),
]
CONFTEST = """
from pytest_bdd import parsers, step

for text in {texts}:
    @step(parsers.parse(text.format("{{number:d}}")))
    def check(number, last="stock" in text):
        if last and {fail_every}:
            assert number % {fail_every}
"""
CUCUMBER_PAGE = """
import { createReadStream, createWriteStream } from "node:fs";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { CucumberHtmlStream } from "@cucumber/html-formatter";

const [messages, page] = process.argv.slice(1);
async function* envelopes() {
  for await (const line of createInterface({ input: createReadStream(messages) })) yield JSON.parse(line);
}
await pipeline(envelopes(), new CucumberHtmlStream(), createWriteStream(page));
"""

# Both give milliseconds until the frame that shows the change has been painted.
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
WATCH_FIRST_SCREEN = f"""
window.firstScreen = new Promise((done) => new MutationObserver((_, observer) => {{
  if (!document.querySelector("SELECTOR")) return;
  observer.disconnect();
  done({PAINTED});
}}).observe(document, {{childList: true, subtree: true}}));
"""
TIME_FILTER = f"""async (fragment) => {{
  const stage = document.querySelector(".stage");
  const changed = new Promise((done) => new MutationObserver(done).observe(stage, {{childList: true}}));
  const start = performance.now();
  location.hash = fragment;
  await changed;
  return await {PAINTED} - start;
}}"""
FILTERS = ["status=failed", "status=passed", "class=assertion", "tag=smoke", "q=invoice", "q=sku-1234"]


def write_suite(folder, options):
    def steps(value):
        return [f"    {keyword} {text.format(value)}" for keyword, text in STEPS]

    if options.one_outline:
        head = [
            "@smoke",
            "Feature: Orders",
            "  Scenario Outline: Order",
            *steps("<n>"),
            "  Examples:",
            "| n |",
        ]
        files = [head + [f"| {number} |" for number in range(options.scenarios)]]
    else:
        files = [[f"Feature: Area {first // 100}"] for first in range(0, options.scenarios, 100)]
        for number in range(options.scenarios):
            tag = "  @smoke" if number % 10 == 0 else "  @full"
            files[number // 100] += [tag, f"  Scenario: Order {number} is paid and shipped", *steps(number)]
    for index, lines in enumerate(files):
        (folder / f"area{index:03}.feature").write_text("\n".join(lines), encoding="utf-8")
    conftest = CONFTEST.format(fail_every=options.fail_every, texts=[text for _, text in STEPS])
    (folder / "conftest.py").write_text(conftest, encoding="utf-8")
    (folder / "pytest.ini").write_text("[pytest]\n", encoding="utf-8")


def write_pages(folder, ours_only):
    plugins = ["--disable-plugin-autoload", "-p", "pytest-bdd", "-p", "gherkinreports", "--tb=no"]
    reports = ["--gherkin-html=ours.html", "--gherkin-messages=run.ndjson"]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *plugins, *reports], cwd=folder, capture_output=True
    )
    if run.returncode > 1:
        sys.exit((run.stdout + run.stderr).decode())
    print("pytest:", run.stdout.decode().strip().splitlines()[-3].strip("= "))
    if not ours_only:
        script = ["node", "--input-type=module", "-e", CUCUMBER_PAGE]
        subprocess.run(
            [*script, folder / "run.ndjson", folder / "cucumber.html"], cwd=NODE_FOLDER, check=True
        )


def measure(browser, path, first_screen, filters=()):
    """Milliseconds to the first screen, and for each filter, in a fresh browser context."""
    with browser.new_page(viewport={"width": 1360, "height": 900}) as page:
        page.add_init_script(WATCH_FIRST_SCREEN.replace("SELECTOR", first_screen))
        page.goto(path.as_uri(), timeout=0)
        times = {"first screen": page.evaluate("window.firstScreen")}
        page.wait_for_timeout(1000)  # A reader looks before filtering.
        return times | {f"filter {each}": page.evaluate(TIME_FILTER, each) for each in filters}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--scenarios", type=int, default=20_000)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--fail-every", type=int, default=2000, help="1 fails every scenario, 0 none")
    parser.add_argument("--one-outline", action="store_true", help="make the scenarios rows of one outline")
    parser.add_argument("--ours-only", action="store_true")
    options = parser.parse_args()
    # The first screen has come when the list of results has an entry.
    pages = {"ours": (".stage .test", FILTERS)}
    if not options.ours_only:
        pages["cucumber"] = ("#content [data-status]", ())

    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        write_suite(folder, options)
        write_pages(folder, options.ours_only)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        print(f"{options.scenarios:,} scenarios of 8 steps, Chromium {browser.version}")
        rounds = [
            {each: measure(browser, folder / f"{each}.html", *how) for each, how in pages.items()}
            for _ in range(options.repeat)
        ]
        for each in pages:
            print(f"{each}: {(folder / f'{each}.html').stat().st_size / 1e6:.1f} MB")
            for what in rounds[0][each]:
                times = [one[each][what] for one in rounds]
                print(
                    f"  {what}: {statistics.median(times):,.0f} ms ({min(times):,.0f} to {max(times):,.0f})"
                )


if __name__ == "__main__":
    main()
