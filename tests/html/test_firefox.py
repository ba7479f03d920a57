"""The main paths of a reader, in Firefox."""

import pytest

from tests.html.models import attachment, large_run, run_of, scenario, step, written
from tests.html.test_printing import noise_png
from tests.support.firefox import eventually, firefox

DOWN, ENTER = "\ue015", "\ue006"  # WebDriver's names of these keys


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def tab(running):
    running.errors.clear()
    yield running
    assert not running.errors


def test_from_a_red_run_to_its_cause(tab, mishaps):
    tab.open(mishaps.as_uri())
    tab.shows(".way", "7 ×", "500 == 200", "404 == 200", "200 == 403")
    tab.shows(".cause .message", "assert 503 == 200")
    tab.click(".way[data-value='1.3']")
    tab.shows(".cause .values", "answer = 404")
    tab.value("history.back()")
    tab.shows(".way", "7 ×")  # back() returns before the page has gone back.
    tab.click(".entry[data-value='features/shop/']")
    tab.shows(".example.failed .cell", "37", "buyer 37")
    tab.shows(".description strong", "hot")
    tab.type("/cafe")
    tab.shows(".test[open] .name", "Café crème")


def test_the_other_views(tab, mishaps):
    tab.open(f"{mishaps.as_uri()}#view=tags")
    tab.shows(".figures td.main", "@api", "@SHOP-9")
    eventually(lambda: tab.value("document.querySelector('select').length > 1"))
    tab.value("document.querySelector('select').focus()")
    tab.type(DOWN + DOWN)
    assert tab.value("location.hash") == "#view=tags"
    tab.type(ENTER)
    tab.shows(".pill", "@flaky")
    tab.click(".views a[href*=slowest]")
    tab.shows(".slowest .name", "Slow, then lucky")
    tab.click(".views a[href*=timeline]")
    tab.click(".lane .mark.failed")
    tab.reload()
    tab.shows(".chosen .message", "warming up")


def test_an_image_and_a_packed_text(tab, tmp_path):
    files = attachment(noise_png(1), "image/png"), attachment(b"word " * 600, "text/plain")
    tab.open(written(run_of([scenario("One", step(attachments=files))]), tmp_path / "report.html").as_uri())
    tab.shows(".attachment pre", "word word")
    eventually(lambda: tab.value("document.querySelector('img').naturalWidth"), lambda width: width == 30)


def test_the_place_in_a_long_list_is_kept(tab, tmp_path):
    tab.open(written(large_run(1000), tmp_path / "report.html").as_uri())
    last = "[data-test='area9.feature::Order 999']"
    eventually(lambda: tab.value(f'scrollTo(0, 1e7), Boolean(document.querySelector("{last}"))'))
    tab.click(f"{last} summary")
    tab.shows(f"{last} .argument", "7992")
    tab.reload()
    tab.shows(f"{last} .argument", "7992")
    top = f'document.querySelector("{last}").getBoundingClientRect().top'
    eventually(lambda: tab.value(top), lambda found: 0 < found < 800)
